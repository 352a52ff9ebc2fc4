"""End the runs that Prefect shows as running, though their process has gone.

A run holds a lock on a marker in its study's folder, and deletes the marker when it can report its
own end. So a marker that nobody holds is that of a run which was killed, or lost its server.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import State, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
from prefect.client.schemas.objects import Artifact, FlowRun, StateType
from prefect.states import Completed, Crashed, Failed

from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRecord, read_run_log
from newstide.workspace.run_markers import RunMarker, abandoned_runs

_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
# Whatever is typed into the UI's form must not stop `serve`. "~studies" raises RuntimeError.
_NO_STUDY = NewstideError, OSError, RuntimeError


@contextmanager
def marked_alive(workspace: Workspace, run: FlowRun) -> Iterator[None]:
    marker = RunMarker(workspace.folder, run.id)

    def delete_if_server_answers() -> None:
        with get_client(sync_client=True) as client:
            if not client.api_healthcheck():
                marker.delete()

    with marker.held():
        try:
            yield
        except Exception:
            delete_if_server_answers()
            raise
        delete_if_server_answers()


def close_abandoned(study: Path) -> None:
    """End this study's abandoned runs. Usually it has none, and the server is not asked."""
    if ids := abandoned_runs(study):
        with get_client(sync_client=True) as client:
            for run in _read_runs(client, id={"any_": ids}):
                if run.state_type is not StateType.PENDING:  # or it is being tried again
                    _close(client, study, run)


def close_all_abandoned(served: Path, idle_deployments: Collection[UUID] = ()) -> None:
    """End those of every study, on a server whose runs are all on this machine.

    Nothing is starting the runs of `idle_deployments`, so only a marker shows one to be alive.
    """
    with suppress(*_NO_STUDY):
        close_abandoned(served)  # the runner may have ended a run, but not its tasks
    with get_client(sync_client=True) as client:
        for run in _read_runs(client, state={"type": {"any_": _UNDER_WAY}}):
            if isinstance(folder := run.parameters.get("study"), str):
                with suppress(*_NO_STUDY):
                    study = Path(folder).expanduser().resolve()
                    close_abandoned(study)
                    is_idle = run.deployment_id in idle_deployments
                    if is_idle and not RunMarker(study, run.id).is_held:
                        _close(client, study, client.read_flow_run(run.id))


def artifacts_of(client: SyncPrefectClient, run: FlowRun, *types: str) -> list[Artifact]:
    wanted = {"flow_run_id": {"any_": [run.id]}, "type": {"any_": types}}
    return client.read_artifacts(artifact_filter=ArtifactFilter.model_validate(wanted))


def close_tasks(client: SyncPrefectClient, run: FlowRun) -> None:
    """End the tasks that a stopped try of the run left under way."""
    of_run = FlowRunFilter.model_validate({"id": {"any_": [run.id]}})
    for task in client.read_task_runs(flow_run_filter=of_run):
        if task.state and not task.state.is_final():
            lost: State[Any] = Crashed(message="The run stopped before this task had reported.")
            client.set_task_run_state(task.id, lost, force=True)


def _close(client: SyncPrefectClient, study: Path, run: FlowRun) -> None:
    """End the run, and its tasks and bar, which Prefect leaves as they were even if it noticed."""
    state, description = _ending(run, read_run_log(Workspace(study)).find(str(run.id)))
    close_tasks(client, run)
    for bar in artifacts_of(client, run, "progress"):
        percent = 100 if description == "finished" else bar.data
        client.update_artifact(bar.id, ArtifactUpdate(data=percent, description=description))
    if run.state_type in _UNDER_WAY:
        client.set_flow_run_state(run.id, state, force=True)
    RunMarker(study, run.id).delete()


def _ending(run: FlowRun, record: RunRecord | None) -> tuple[State[Any], str]:
    """The run's state, and its bar's description. It may have outlived its server, and ended."""
    # The run log has no record of labelling, nor of a poll's collecting.
    where = f" in {record.stage}" if record and record.stage else ""
    match record and record.state:
        case "completed":
            return Completed(), "finished"
        case "paused":
            return Completed(name="Paused"), "paused"
        case "failed":
            return Failed(message=record and record.error), f"failed{where}"
    again = "Retry" if run.deployment_id else "Repeating the command"
    message = f"The run's process was stopped{where}. {again} goes on from there."
    return Crashed(message=message), f"interrupted{where}"


def _read_runs(client: SyncPrefectClient, **wanted: object) -> list[FlowRun]:
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))
