"""Read some days again."""

from datetime import date

from prefect import flow

from newstide.flows.pipeline import carry_out
from newstide.flows.reporting import run_name
from newstide.workspace.run_log import RunRequest


@flow(name="backfill", flow_run_name=run_name)
def backfill(study: str, first: date, last: date) -> str | None:
    """Collect the days from `first` to `last` again, score what is new, rebuild and publish."""
    return carry_out(study, RunRequest(command="backfill", span=(first, last))).page
