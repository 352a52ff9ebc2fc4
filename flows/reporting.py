"""What the Prefect UI shows of a run: its name, log and progress."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import httpx
from prefect import get_run_logger
from prefect.artifacts import (
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.runtime import deployment, flow_run

from newstide import progress
from newstide.stages import STAGES

_SECONDS_BETWEEN_UPDATES = 2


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
def reporting() -> Iterator[None]:
    """Carry the stages' messages and progress to the current flow run."""
    artifact = create_progress_artifact(0, description="starting")
    updated = time.monotonic()

    def update(percent: float, description: str) -> None:
        with suppress(httpx.HTTPError):  # a bar is not worth a failed stage
            update_progress_artifact(artifact, percent, description)  # type: ignore[arg-type]

    def show(stage: str, done: float, total: float | None) -> None:
        nonlocal updated
        if stage in STAGES and time.monotonic() - updated > _SECONDS_BETWEEN_UPDATES:
            share = min(done / total, 1) if total else 0
            within = f" {share:.0%}" if total else ""
            update(100 * ([*STAGES].index(stage) + share) / len(STAGES), f"{stage}{within}")
            updated = time.monotonic()

    log, handler = logging.getLogger("newstide"), _RunLogHandler()
    level, propagate = log.level, log.propagate
    log.propagate &= not deployment.id  # a worker already prints the run's log
    log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
    log.addHandler(handler)
    try:
        with progress.listening(show):
            yield
        update(100, "finished")
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
