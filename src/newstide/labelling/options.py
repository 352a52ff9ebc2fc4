"""The options of one run of `newstide label`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from newstide.settings.schema import Section

OTHER = "other"
FOLDER, CLASSIFIER_FILE, LABELS_FILE = "newstide-labels", "classifier.npz", "labels.parquet"

File = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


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
