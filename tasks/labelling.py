"""Sort a list's pages, or a study's articles, into categories."""

from pathlib import Path

from newstide.labelling.job import LabelJob, import_list
from newstide.labelling.label import label
from newstide.labelling.options import LabelOptions
from newstide.site_update import update_site
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace


@stage_task("import")
def import_list_task(study: str, options: LabelOptions) -> int:
    return import_list(LabelJob(Path(study), options))


@stage_task("label")
def label_task(study: str, options: LabelOptions) -> str:
    return str(label(LabelJob(Path(study), options)))


@stage_task("build")
def redraw_task(study: str) -> str:
    return str(update_site(Workspace(study)))
