"""The stages in order. Every flow is some part of this.

Tasks are called, not submitted, so one that fails fails the flow.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from prefect.runtime import deployment, flow_run
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError
from newstide.flows.reporting import Summary, reporting
from newstide.reports.novelty import report_novelty
from newstide.stages.crawl import Reach
from newstide.stages.forcing import forget_results
from newstide.tasks import cloud, collecting, modelling
from newstide.workspace.folder import Workspace
from newstide.workspace.model import standing_model
from newstide.workspace.run_log import STAGES, RunRecord, RunRequest, logged_run, read_run_log

log = logging.getLogger(__name__)

_PATIENCE_OF_A_DEPLOYMENT = timedelta(hours=6)
_REACH: dict[str, Reach] = {"refresh": "late", "resume": "open"}
_HALF_CRAWLED = "The topics are fitted once the training window has been crawled in full."


def carry_out(study: str, order: RunRequest, start: str | None = None) -> Summary:
    """Do what the order asks. Articles are not collected again by the stages before `start`."""
    with turn(study) as workspace, reporting():
        run, last = RunRecord(id=str(flow_run.id), order=order), read_run_log(workspace).last
        if last and last.id == run.id and last.broke_off:  # Prefect's own retry
            start = last.stage
        ahead, summary = STAGES[STAGES.index(start or "import") :], Summary()
        with logged_run(workspace, run):
            if order.force in ahead:
                forget_results(workspace, order.force)
            if order.command != "fit":
                _collect(workspace, order, ahead, summary)
            if order.command != "crawl":
                summary.page = _model(workspace, order, ahead, summary)
            if summary.page and order.command != "fit":
                summary.address = cloud.publish_if_configured(study)
            if summary.pause or not (summary.page or order.command == "crawl"):
                run.state = "paused"
        summary.show(workspace)
        return summary


@contextmanager
def turn(study: str) -> Iterator[Workspace]:
    """A person is told who holds the study. A scheduled run has nobody to tell, so it waits."""
    workspace = Workspace(study)
    patience = _PATIENCE_OF_A_DEPLOYMENT if deployment.id else 0
    waiting = Retrying(
        retry=retry_if_exception_type(NewstideError),
        stop=stop_after_delay(patience),
        wait=wait_fixed(5),
        reraise=True,
    )
    with ExitStack() as held:
        waiting(lambda: held.enter_context(workspace.lock()))
        yield Workspace(study)  # its settings may have been edited during the wait


def _collect(
    workspace: Workspace, order: RunRequest, ahead: tuple[str, ...], summary: Summary
) -> None:
    study = str(workspace.folder)
    if order.files and "import" in ahead:
        summary.added += modelling.import_task(study, order.files, order.options)
    asked = order.command in ("crawl", "backfill")
    if "crawl" in ahead and (asked or (workspace.settings.sources and not order.force)):
        crawled = collecting.crawl_task(study, _REACH.get(order.command, "new"), order.span)
        summary.added, summary.pause = summary.added + crawled.added, crawled.pause
    if "fetch" in ahead and order.command != "crawl":
        summary.fetched = collecting.fetch_task(study, retry=order.force == "fetch")


def _model(
    workspace: Workspace, order: RunRequest, ahead: tuple[str, ...], summary: Summary
) -> str | None:
    """The site's entry page, or None if the fit must wait for the crawl."""
    study, stands = str(workspace.folder), standing_model(workspace) is not None
    refit = order.command == "fit" or (order.force == "fit" and "fit" in ahead)
    if half_crawled := CrawlPlan(workspace).training_window_incomplete:
        if refit:
            raise NewstideError(f"{_HALF_CRAWLED} Run `newstide run` to go on with the crawl.")
        if not stands:
            log.info(_HALF_CRAWLED + ("" if summary.pause else " `newstide run` goes on with it."))
            summary.notes.append(_HALF_CRAWLED)
            return None
    selection = modelling.select_task(study, refit)
    # However much the corpus has grown, only `run` may take that as a reason to fit again.
    keeps_model = stands and not refit and (half_crawled or order.command != "run")
    if order.force == "vectorize" and keeps_model:
        modelling.vectorize_task(study, selection, True)
    vectors = None
    if not keeps_model:
        cloud.offload_fit(study, selection, refit)
        vectors = modelling.vectorize_task(study, selection, refit)
    model = modelling.fit_task(study, vectors)
    cloud.offload_scores(study, selection, model)
    scored = modelling.score_task(study, selection, model)
    if order.command in ("refresh", "resume") and (novelty := report_novelty(workspace, scored)):
        summary.notes.append(novelty)
    page = modelling.build_task(study, modelling.timeseries_task(study, scored))
    workspace.prune()
    return page
