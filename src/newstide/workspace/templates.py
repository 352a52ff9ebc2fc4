"""Start a study from a template."""

import shutil
from collections.abc import Callable
from pathlib import Path

from newstide.errors import NewstideError
from newstide.layout import ROOT
from newstide.settings.reading import read_toml
from newstide.settings.schema import Settings
from newstide.stores.files import refuse_foreign
from newstide.workspace.folder import SETTINGS_FILE

_TEMPLATES = ROOT / "curation"


def template_names() -> list[str]:
    return sorted(path.parent.name for path in _TEMPLATES.glob(f"*/{SETTINGS_FILE}"))


def create_study(
    folder: Path, template: str = "blank", edit: Callable[[str], str] = lambda text: text
) -> Settings:
    """`edit` may change the text of study.toml. If it fails, nothing is written."""
    if template not in template_names():
        raise NewstideError(
            f"There is no template {template!r}. Choose one of: {', '.join(template_names())}."
        )
    sources = sorted((_TEMPLATES / template).iterdir())
    for source in sources:
        if (folder / source.name).exists():
            raise NewstideError(f"{folder / source.name} already exists. Choose another folder.")
    refuse_foreign(folder / "site")
    refuse_foreign(folder / "data")
    settings = edit((_TEMPLATES / template / SETTINGS_FILE).read_text("utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    (folder / SETTINGS_FILE).write_text(settings, "utf-8")
    return read_toml(folder / SETTINGS_FILE, Settings)


def ensure_study(folder: Path, template: str = "blank") -> None:
    if not (folder / SETTINGS_FILE).exists():
        create_study(folder, template)
