"""The daily run."""

from prefect import flow, get_run_logger

from newstide.crawl.plan import CrawlPlan
from newstide.flows.pipeline import carry_out, turn
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest, read_run_log


@flow(name="resume", flow_run_name=run_name)
def resume(study: str) -> str | None:
    """Carry a paused crawl or a failed run through to the site. Otherwise, do nothing."""
    with turn(study) as workspace:
        last = read_run_log(workspace).last
        built = last and last.state == "completed" and last.order.command != "crawl"
        if built and not CrawlPlan(workspace).is_open:
            get_run_logger().info("Nothing is waiting: the crawl is whole and the site is built.")
            return None
        # Whatever a person had asked for, an unattended run never replaces a standing model.
        return carry_out(study, RunRequest(command="resume")).page
