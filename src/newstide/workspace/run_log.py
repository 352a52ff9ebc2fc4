"""How the study's last run went, for `status` and `rerun`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from newstide import progress
from newstide.crawl.days import Span
from newstide.errors import NewstideError, refuse_newer
from newstide.files.options import ImportOptions
from newstide.stores.files import write_atomically
from newstide.workspace.folder import Workspace

FORMAT = 1
STAGES = (
    *("import", "crawl", "fetch", "select", "vectorize", "fit"),
    *("score", "timeseries", "build", "publish"),
)


class RunRequest(BaseModel):
    """What a run was asked to do."""

    command: Literal["run", "refresh", "resume", "backfill", "crawl", "fit", "rerun"]
    files: list[str] = Field(default_factory=list)
    options: ImportOptions = ImportOptions()
    span: Span | None = None
    force: str | None = None  # a stage to do again although its result exists


class RunRecord(BaseModel):
    id: str
    order: RunRequest
    started: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    state: Literal["running", "completed", "paused", "failed", "interrupted"] = "running"
    stage: str | None = None
    error: str | None = None

    @property
    def broke_off(self) -> bool:
        return self.state in ("failed", "interrupted")


class _Versioned(BaseModel):
    format: int = FORMAT


class RunLog(_Versioned):
    last: RunRecord | None = None
    last_failure: RunRecord | None = None
    last_import: RunRequest | None = None


def read_run_log(workspace: Workspace) -> RunLog:
    path = workspace.data / "journal.json"
    try:
        stored = path.read_bytes()
        refuse_newer(path, _Versioned.model_validate_json(stored).format, FORMAT)
        journal = RunLog.model_validate_json(stored)
    except (FileNotFoundError, ValidationError):
        return RunLog()  # it only informs: every stage knows by itself whether it is done
    if journal.last and journal.last.state == "running":
        with suppress(Timeout), _presence(workspace).acquire(timeout=0):
            journal.last.state, journal.last_failure = "interrupted", journal.last
    return journal


@contextmanager
def logged_run(workspace: Workspace, run: RunRecord) -> Iterator[None]:
    """Record each stage as it begins, and the end. Hold the study's lock to call this."""
    journal = read_run_log(workspace)
    journal.last = run
    if run.order.files:
        journal.last_import = run.order

    def write() -> None:
        write_atomically(
            workspace.data / "journal.json", journal.model_dump_json(indent=2).encode()
        )

    def note_stage(stage: str, _done: float, _total: float | None) -> None:
        if stage in STAGES and stage != run.stage:
            run.stage = stage
            write()

    with _presence(workspace), progress.listening(note_stage):
        write()
        try:
            yield
        except BaseException as error:
            run.state, journal.last_failure = "interrupted", run
            if isinstance(error, Exception):
                kind = "" if isinstance(error, NewstideError) else f"{type(error).__name__}: "
                run.state, run.error = "failed", f"{kind}{error}"
            with suppress(OSError):  # a full disk, which the failure itself will name
                write()
            raise
        if run.state == "running":
            run.state = "completed"
        write()


def _presence(workspace: Workspace) -> FileLock:
    """Held while a run lives. Looking at the study's own lock could turn a starting run away."""
    return FileLock(workspace.data / "journal.lock")
