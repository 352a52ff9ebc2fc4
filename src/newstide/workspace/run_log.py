"""How the study's last run went, for `status` and `rerun`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from newstide.errors import NewstideError, refuse_newer
from newstide.files.options import ImportOptions
from newstide.stores.files import write_atomically
from newstide.workspace.folder import Workspace

FORMAT = 1


class RunRequest(BaseModel):
    """What a run was asked to do."""

    command: Literal["run", "refresh", "resume", "backfill", "crawl", "fit", "rerun"]
    files: list[str] = Field(default_factory=list)
    options: ImportOptions = ImportOptions()
    span: tuple[date, date] | None = None
    extend: int | None = None  # how many topics a fit adds to those of `model`
    model: str | None = None
    force: str | None = None  # a stage to do again although its result exists


class RunRecord(BaseModel):
    id: str
    request: RunRequest = Field(
        validation_alias=AliasChoices("request", "order"), serialization_alias="order"
    )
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
        log = RunLog.model_validate_json(stored)
    except (FileNotFoundError, ValidationError):
        return RunLog()  # it only informs: every stage knows by itself whether it is done
    if log.last and log.last.state == "running":
        with suppress(Timeout), _running_lock(workspace).acquire(timeout=0):
            log.last.state, log.last_failure = "interrupted", log.last
    return log


@contextmanager
def logged_run(workspace: Workspace, run: RunRecord) -> Iterator[Callable[[str], None]]:
    """Record how the run ends. Gives the function to call as each stage begins.

    Hold the study's lock to call this.
    """
    log = read_run_log(workspace)
    log.last = run
    if run.request.files:
        log.last_import = run.request

    def write() -> None:
        write_atomically(
            workspace.data / "journal.json", log.model_dump_json(indent=2, by_alias=True).encode()
        )

    def note_stage(stage: str) -> None:
        run.stage = stage
        write()

    with _running_lock(workspace):
        write()
        try:
            yield note_stage
        except BaseException as error:
            run.state, log.last_failure = "interrupted", run
            if isinstance(error, Exception):
                kind = "" if isinstance(error, NewstideError) else f"{type(error).__name__}: "
                run.state, run.error = "failed", f"{kind}{error}"
            with suppress(OSError):  # a full disk, which the failure itself will name
                write()
            raise
        if run.state == "running":
            run.state = "completed"
        write()


def _running_lock(workspace: Workspace) -> FileLock:
    """Held while a run lives, so that `status` can tell without taking the study's own lock."""
    return FileLock(workspace.data / "journal.lock")
