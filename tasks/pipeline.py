"""A task for each stage but the crawl, in their order."""

from pathlib import Path

from newstide import progress
from newstide.extend import extend
from newstide.files.options import ImportOptions
from newstide.refit import FitDecision, Refit, decide_fit
from newstide.reports.novelty import report_novelty
from newstide.site_update import build_site
from newstide.stages.fetch import fetch
from newstide.stages.fit import fit
from newstide.stages.importing import import_files
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stages.timeseries import timeseries
from newstide.stages.vectorize import vectorize
from newstide.tasks.dask import score_on_cluster, shard_extractor
from newstide.tasks.stage import skipped, stage_task
from newstide.workspace.folder import Workspace


@stage_task("import")
def import_task(study: str, files: list[str], options: ImportOptions) -> int:
    added = import_files(Workspace(study), [Path(file) for file in files], options)
    progress.count({progress.ARTICLES_ADDED: added})
    return added


@stage_task("fetch")
def fetch_task(study: str, retry: bool = False) -> dict[str, int]:
    workspace = Workspace(study)
    outcomes = fetch(workspace, shard_extractor(workspace), retry)
    why = "No page was due." if workspace.settings.fetch.enabled else "[fetch] is not enabled."
    return outcomes or skipped(outcomes, why)


@stage_task("select", "decide")
def decide_task(study: str, refit: Refit) -> FitDecision:
    return decide_fit(Workspace(study), refit)


@stage_task("select")
def select_task(study: str, model: str | None) -> str:
    return select(Workspace(study), model)


@stage_task("vectorize")
def vectorize_task(study: str, selection: str) -> str:
    return vectorize(Workspace(study), selection)


@stage_task("fit")
def fit_task(study: str, vectors: str) -> str:
    return fit(Workspace(study), vectors)


@stage_task("fit", "extend")
def extend_task(study: str, selection: str, model: str, more: int) -> str:
    return extend(Workspace(study), selection, model, more)


@stage_task("score", "dask")
def dask_task(study: str, selection: str, model: str) -> None:
    score_on_cluster(Workspace(study), selection, model)


@stage_task("score")
def score_task(study: str, selection: str, model: str) -> str:
    return score(Workspace(study), selection, model)


@stage_task("score", "novelty")
def novelty_task(study: str, scores: str) -> str | None:
    return report_novelty(Workspace(study), scores)


@stage_task("timeseries")
def timeseries_task(study: str, scores: str) -> str:
    return timeseries(Workspace(study), scores)


@stage_task("build")
def build_task(study: str, series: str) -> str:
    return str(build_site(Workspace(study), series))


@stage_task("publish")
def publish_task(study: str) -> str:
    from newstide.stages.publish import publish  # boto3 is slow to import

    published = publish(Workspace(study))
    if published.changes.uploads or published.changes.removals:
        return published.address
    return skipped(published.address, "The published site was up to date.")
