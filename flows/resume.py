"""The daily run."""

from prefect import flow, get_run_logger

from newstide.crawl.plan import Scope
from newstide.flows.pipeline import carry_out, turn
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import Order, read_journal


@flow(name="resume", flow_run_name=run_name)
def resume(study: str) -> str | None:
    """Carry a paused crawl or a failed run through to the site. Otherwise, do nothing."""
    with turn(study) as workspace:
        last = read_journal(workspace).last
        built = last and last.state == "completed" and last.order.command != "crawl"
        if built and not Scope(workspace).is_open:
            get_run_logger().info("Nothing is waiting: the crawl is whole and the site is built.")
            return None
        # Whatever a person had asked for, an unattended run never replaces a standing model.
        return carry_out(study, Order(command="resume")).page
