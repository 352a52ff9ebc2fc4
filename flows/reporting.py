"""What the Prefect UI shows of a run: its name, log, progress and summary."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import httpx
from prefect import get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.runtime import deployment, flow_run

from newstide import progress
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import STAGES

_SECONDS_BETWEEN_UPDATES = 2


def run_name() -> str:
    """Such as "backfill s11 2001-09-01 to 2001-09-30" or "refresh s11 2027-01-01"."""
    given = flow_run.parameters
    span = "first" in given and f"{given['first']} to {given['last']}"
    detail = span or given.get("stage") or date.today()
    return f"{flow_run.flow_name} {Path(given['study']).name} {detail}"


@dataclass
class Summary:
    added: int = 0
    fetched: dict[str, int] = field(default_factory=dict)
    pause: str | None = None
    page: str | None = None
    address: str | None = None
    notes: list[str] = field(default_factory=list)

    def show(self, workspace: Workspace) -> None:
        rows = {"Articles added": f"{self.added:,}"}
        rows |= {f"Pages: {outcome}": f"{count:,}" for outcome, count in self.fetched.items()}
        if self.page and (model := workspace.state.model):
            selected = workspace.artifacts.facts(workspace.latest("select"))
            fitted = workspace.artifacts.facts(model)
            rows["Articles modelled"] = f"{selected['selected']:,} of {selected['stored']:,}"
            rows |= {f"Excluded: {why}": f"{n:,}" for why, n in selected["excluded"].items()}
            measure = "Perplexity" if fitted["kind"] == "lda" else "Fit error"
            rows |= {"Topics": str(fitted["topics"]), measure: f"{fitted['error']:.4f}"}
            rows["Site"] = self.address or self.page
        table = [f"| {_as_text(name)} | {_as_code(value)} |" for name, value in rows.items()]
        notes = map(_as_text, filter(None, [self.pause, *self.notes]))
        parts = ["\n".join(["| Summary | |", "|---|---|", *table]), *notes]
        name = re.sub(r"[^a-z0-9]+", "-", f"summary {workspace.folder.name}".lower()).strip("-")
        create_markdown_artifact("\n\n".join(parts), key=name, description="Summary")


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", " ".join(text.split()))


def _as_code(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").replace("|", r"\|").split()) + "`"


class _ToRun(logging.Handler):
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
            update(100 * (STAGES.index(stage) + share) / len(STAGES), f"{stage}{within}")
            updated = time.monotonic()

    log, handler = logging.getLogger("newstide"), _ToRun()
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
