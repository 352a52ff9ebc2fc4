"""From files to the site. Tasks pass the study's folder and artifact keys, never data."""

from pathlib import Path

from newstide.files.options import ImportOptions
from newstide.stages.build import build
from newstide.stages.fit import fit
from newstide.stages.importing import import_files
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stages.timeseries import timeseries
from newstide.stages.vectorize import vectorize
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace


@stage_task("import")
def import_task(study: str, files: list[str], options: ImportOptions) -> int:
    return import_files(Workspace(study), [Path(file) for file in files], options)


@stage_task("select")
def select_task(study: str, refit: bool) -> str:
    return select(Workspace(study), refit)


@stage_task("vectorize")
def vectorize_task(study: str, selection: str, refit: bool) -> str | None:
    return vectorize(Workspace(study), selection, refit)


@stage_task("fit")
def fit_task(study: str, vectors: str | None) -> str:
    return fit(Workspace(study), vectors)


@stage_task("score")
def score_task(study: str, selection: str, model: str) -> str:
    return score(Workspace(study), selection, model)


@stage_task("timeseries")
def timeseries_task(study: str, scored: str) -> str:
    return timeseries(Workspace(study), scored)


@stage_task("build")
def build_task(study: str, series: str) -> str:
    return str(build(Workspace(study), series))
