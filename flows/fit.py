"""Fit again."""

from prefect import flow

from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest


@flow(name="fit", flow_run_name=run_name)
def fit(study: str) -> str | None:
    """Fit on the articles as they are now, carry the names across, and rebuild the site."""
    return carry_out(study, RunRequest(command="fit")).page
