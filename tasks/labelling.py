"""Sort a list's pages, or a study's articles, into categories."""

from pathlib import Path

from newstide.settings.labelling import LabelOptions
from newstide.stages.label_job import Job, import_list
from newstide.stages.labelling import label
from newstide.stages.updating import update_site
from newstide.stages.workspace import Workspace
from newstide.tasks.stage import stage_task


@stage_task("import")
def import_list_task(study: str, options: LabelOptions) -> int:
    return import_list(Job(Path(study), options))


@stage_task("label")
def label_task(study: str, options: LabelOptions) -> str:
    return str(label(Job(Path(study), options)))


@stage_task("build")
def redraw_task(study: str) -> str:
    return str(update_site(Workspace(study)))
