"""Go on after a failure, or do one stage again."""

import logging

from prefect import flow

from newstide.flows.backfill import backfill
from newstide.flows.fit import fit
from newstide.flows.pipeline import pipeline_run
from newstide.flows.poll import poll
from newstide.flows.refresh import refresh
from newstide.flows.reporting import run_name
from newstide.flows.rerun_request import rerun_request
from newstide.flows.resume import resume
from newstide.flows.run import run
from newstide.flows.steps import build_and_publish, score_articles
from newstide.refit import Refit
from newstide.stages import STAGES
from newstide.tasks.crawling import crawl_task
from newstide.tasks.pipeline import (
    fetch_task,
    import_task,
)
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRequest

log = logging.getLogger(__name__)


@flow(name="rerun", flow_run_name=run_name)
def rerun(study: str, stage: str | None = None) -> str | None:
    """Resume the last run where it stopped, or force `stage` and bring the rest up to date."""
    request, start = rerun_request(Workspace(study), stage)
    if request == RunRequest(command="rerun"):
        log.info("The last run did not fail. `newstide rerun STAGE` does one stage again.")
    match request:
        case RunRequest(command="run"):
            return run.fn(study, request.files, request.options, start)
        case RunRequest(command="refresh"):
            return refresh.fn(study, start)
        case RunRequest(command="resume"):
            return resume.fn(study, start)
        case RunRequest(command="poll"):
            return poll.fn(study)
        case RunRequest(command="backfill", span=(first, last)):
            return backfill.fn(study, first, last, start)
        case RunRequest(command="fit"):
            return fit.fn(study, request.extend, request.model)
        case RunRequest(command="crawl"):
            with pipeline_run(study, request) as this:
                crawl_task(study, "new")
            return this.ending(None)
    return _force(study, request, start)


def _force(study: str, request: RunRequest, start: str) -> str | None:
    """Later stages' artifacts count again wherever the forced one gives the same result."""
    with pipeline_run(study, request, start) as this:
        forced = request.force if request.force in this.ahead else None
        if forced:
            this.workspace.artifacts.delete_kinds(STAGES[forced].artifacts)
        if request.files:
            import_task(study, request.files, request.options)
        fetch_task(study, retry=forced == "fetch")
        refit: Refit = "always" if forced == "fit" else "if needed"
        if scores := score_articles(study, refit, vectorize=forced == "vectorize"):
            build_and_publish(study, scores)
    return this.ending(this.summary.page)
