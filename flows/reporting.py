"""What the Prefect UI shows of a run: its name, log and progress."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from prefect import get_client, get_run_logger
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from newstide import progress
from newstide.flows.abandoned import artifacts_of, close_abandoned, close_tasks, marked_alive
from newstide.flows.progress_bar import ProgressBar
from newstide.workspace.folder import Workspace


def run_name() -> str:
    """Such as "backfill s11 2001-09-01 to 2001-09-30" or "refresh s11 2027-01-01"."""
    given = flow_run.parameters
    span = "first" in given and f"{given['first']} to {given['last']}"
    detail = span or given.get("stage") or date.today()
    return f"{flow_run.flow_name} {Path(given['study']).name} {detail}"


class _RunLogHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._run_log = get_run_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._run_log.log(record.levelno, record.getMessage())


@contextmanager
def reporting(workspace: Workspace) -> Iterator[ProgressBar]:
    """Carry the stages' messages and progress to the current flow run."""
    context = FlowRunContext.get()
    assert context
    assert context.flow_run
    run = context.flow_run
    with marked_alive(workspace, run), _sending_messages(run):
        close_abandoned(workspace.folder)
        if run.run_count > 1:
            _clear_earlier_try(run)
        bar = ProgressBar()
        try:
            with progress.listening(bar.show):
                yield bar
        except BaseException as error:
            bar.close(error)
            raise
        bar.close()


def _clear_earlier_try(run: FlowRun) -> None:
    """Its bar, summary and unfinished tasks would stand beside this one's, and contradict them."""
    with get_client(sync_client=True) as client:
        close_tasks(client, run)
        for artifact in artifacts_of(client, run, "progress", "markdown"):
            client.delete_artifact(artifact.id)


@contextmanager
def _sending_messages(run: FlowRun) -> Iterator[None]:
    log, handler = logging.getLogger("newstide"), _RunLogHandler()
    level, propagate = log.level, log.propagate
    log.propagate &= not run.deployment_id  # a worker already prints the run's log
    log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
