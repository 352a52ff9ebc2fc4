"""The bundled example study."""

from pathlib import Path

from newstide.demo.speeches import state_of_the_union
from newstide.errors import NewstideError
from newstide.files.articles import articles_of
from newstide.files.options import ImportOptions
from newstide.files.tables import Table
from newstide.stages.importing import store_incoming
from newstide.workspace.folder import Workspace
from newstide.workspace.templates import ensure_study


def prepare_demo(folder: Path) -> None:
    speeches = state_of_the_union()
    ensure_study(folder, "demo")
    workspace = Workspace(folder)
    if len(workspace.articles.read().join(speeches, "id", "anti")):
        raise NewstideError(f"{folder} holds another study. Give the demo a folder of its own.")
    incoming = articles_of(Table(speeches, speeches["id"].to_list()), "sotu", ImportOptions())
    store_incoming(workspace, {"sotu": incoming}, "replace")
