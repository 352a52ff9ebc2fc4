"""How the study's runs went, for `status`, `rerun` and Prefect's Retry."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from newstide import progress
from newstide.errors import NewstideError, refuse_newer
from newstide.files.options import ImportOptions
from newstide.stores.files import write_atomically
from newstide.workspace.folder import Workspace

FORMAT = 1
_RUNS_KEPT = 50  # of each command, so that frequent ones do not push out the monthly ones


class RunRequest(BaseModel):
    """What a run was asked to do."""

    command: Literal["run", "refresh", "resume", "poll", "backfill", "crawl", "fit", "rerun"]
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
    # These two are carried from one try of a run to the next.
    counts: dict[str, int] = Field(default_factory=dict)  # what it has stored, by name
    pause: str | None = None  # why its crawl stopped short

    @property
    def broke_off(self) -> bool:
        return self.state in ("failed", "interrupted")


class _Versioned(BaseModel):
    format: int = FORMAT


class RunLog(_Versioned):
    last: RunRecord | None = None
    last_failure: RunRecord | None = None
    last_import: RunRequest | None = None
    earlier: list[RunRecord] = Field(default_factory=list)  # before the last, the newest first

    def find(self, run_id: str) -> RunRecord | None:
        return next((run for run in [self.last, *self.earlier] if run and run.id == run_id), None)

    def next_try(self, run_id: str, request: RunRequest) -> RunRecord:
        """A record for the run. If an earlier try broke off, `stage` is where to go on."""
        run = RunRecord(id=run_id, request=request)
        if tried := self.find(run_id):
            run.counts, run.pause = tried.counts, tried.pause
            run.stage = tried.stage if tried.broke_off else None
        return run

    def begin(self, run: RunRecord) -> None:
        others = [other for other in [self.last, *self.earlier] if other and other.id != run.id]
        alike = [other.id for other in others if other.request.command == run.request.command]
        self.earlier = [other for other in others if other.id not in alike[_RUNS_KEPT:]]
        self.last = run
        if run.request.files:
            self.last_import = run.request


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
    log.begin(run)

    def write() -> None:
        write_atomically(
            workspace.data / "journal.json", log.model_dump_json(indent=2, by_alias=True).encode()
        )

    def note_stage(stage: str) -> None:
        run.stage = stage
        write()

    def note_counts(amounts: Mapping[str, int]) -> None:
        if news := {name: n for name, n in amounts.items() if n and name != progress.RESULTS_MADE}:
            run.counts = run.counts | {
                name: run.counts.get(name, 0) + n for name, n in news.items()
            }
            write()

    with _running_lock(workspace), progress.counting(note_counts):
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
