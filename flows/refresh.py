"""The monthly run."""

from prefect import flow

from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest


@flow(name="refresh", flow_run_name=run_name)
def refresh(study: str) -> str | None:
    """Collect new and late articles, score them with the current model, rebuild and publish."""
    return carry_out(study, RunRequest(command="refresh")).page
