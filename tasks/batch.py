"""The task that waits for a fit on AWS Batch."""

import logging
from contextlib import suppress

import httpx
from prefect.client.orchestration import get_client
from prefect.runtime import flow_run

from newstide.cloud.batch import BatchQueue
from newstide.errors import NewstideError
from newstide.remote.batch_fit import fit_remotely, open_batch
from newstide.stores.artifact_urls import shared
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)


def fit_on_batch(study: str, selection: str) -> None:
    """A retry attaches to the job that is running. If the task fails for good, the job ends."""
    workspace = Workspace(study)
    shared(workspace.artifacts, "fit")
    batch = open_batch(workspace)

    @stage_task("vectorize", "aws-batch")
    def wait_for_fit(study: str, selection: str) -> None:
        fit_remotely(Workspace(study), batch, selection, _stop_if_cancelled)

    try:
        wait_for_fit(study, selection)
    except BaseException:  # cancellation and Ctrl-C are not Exceptions
        _end_jobs(batch, workspace.settings.compute.deadline_minutes)
        raise


def _stop_if_cancelled() -> None:
    """Prefect sends no signal to a flow that was started from the command line."""
    state = None
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        state = client.read_flow_run(flow_run.id).state
    if state and (state.is_cancelling() or state.is_cancelled()):
        raise NewstideError("The run was cancelled. Run the command again to start a new fit.")


def _end_jobs(batch: BatchQueue, deadline_minutes: int) -> None:
    try:
        batch.end_all("The run stopped.")
    except NewstideError:
        if batch.has_followed_a_job:
            log.warning(
                "The AWS Batch job could not be ended from here. The next run attaches to it, and "
                f"AWS stops it after {deadline_minutes} minutes in any case."
            )
