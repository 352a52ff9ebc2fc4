"""Go on after a failure, or do one stage again."""

import logging

from prefect import flow

from newstide.crawl.plan import CrawlPlan
from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.stages.forcing import check_stage
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRequest, read_run_log

log = logging.getLogger(__name__)


@flow(name="rerun", flow_run_name=run_name)
def rerun(study: str, stage: str | None = None) -> str | None:
    """Resume the last run where it stopped, or force `stage` and bring the rest up to date."""
    workspace = Workspace(study)
    journal = read_run_log(workspace)
    if stage:
        check_stage(workspace, stage)
        order = RunRequest(command="rerun", force=stage)
        if stage == "import" and journal.last_import:
            order = journal.last_import.model_copy(update={"command": "rerun", "force": stage})
        if stage == "crawl":
            spans = CrawlPlan(workspace).sought.spans()
            order = RunRequest(command="backfill", span=(spans[0][0], spans[-1][1]))
        return carry_out(study, order, start=stage).page
    last = journal.last
    if last is None:
        return carry_out(study, RunRequest(command="run")).page
    if last.state == "completed":
        log.info("The last run did not fail. `newstide rerun STAGE` does one stage again.")
        return carry_out(study, RunRequest(command="rerun"), start="select").page
    return carry_out(study, last.order, start=last.stage if last.broke_off else "crawl").page
