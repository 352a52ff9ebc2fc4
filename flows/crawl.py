"""Only the crawl."""

from prefect import flow

from newstide.flows.pipeline import pipeline_run
from newstide.flows.reporting import run_name
from newstide.tasks.crawling import crawl_task
from newstide.workspace.run_log import RunRequest


@flow(name="crawl", flow_run_name=run_name)
def crawl(study: str) -> int:
    """Collect articles until the sources or the quota run out. Returns how many are new."""
    with pipeline_run(study, RunRequest(command="crawl")) as this:
        crawl_task(study, "new")
    return this.ending(this.summary.added)
