"""The [label] table, and what one run of `newstide label` is asked to do."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from newstide.settings.section import Section

OTHER = "other"
EMBED_MODEL = "Xenova/all-MiniLM-L6-v2"
FOLDER, CLASSIFIER_FILE, LABELS_FILE = "newstide-labels", "classifier.npz", "labels.parquet"

File = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Label(Section):
    categories: str = "categories.toml"
    other: bool = True
    embed: bool = False
    embed_model: str = EMBED_MODEL  # a name on the Hugging Face hub, or a folder


class LabelOptions(Section):
    urls: File | None = None  # without a list, the study's own articles are labelled
    categories: File | None = None
    classifier: File | None = None
    labels: list[File] = Field(default_factory=list)
    review: int = Field(0, ge=0)
    columns: dict[str, str] = Field(default_factory=dict)  # url, text or label -> its header
    encoding: str | None = None
    embed: bool | None = None
    allow_hosts: list[str] = Field(default_factory=list)
    retry: bool = False
