"""Only the crawl."""

from prefect import flow

from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest


@flow(name="crawl", flow_run_name=run_name)
def crawl(study: str) -> int:
    """Collect articles until the sources or the quota run out. Returns how many are new."""
    return carry_out(study, RunRequest(command="crawl")).added
