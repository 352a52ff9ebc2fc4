"""Tell whether a run's process is alive, by a lock that the system releases when it is not."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


class RunMarker:
    """A file that a run holds while it lives, and that stays until its end has been reported."""

    def __init__(self, study: Path, run_id: object) -> None:
        self.run_id = str(run_id)
        self._file = _folder(study) / f"{run_id}.run"
        self._lock = FileLock(self._file.with_suffix(".lock"))

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._file.touch()
            yield

    @property
    def exists(self) -> bool:
        return self._file.exists()

    @property
    def is_abandoned(self) -> bool:
        if self.exists:
            with suppress(Timeout), self._lock.acquire(timeout=0):
                return self.exists
        return False

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)
        with suppress(OSError):  # Windows deletes a lock's file itself, as it is released
            Path(self._lock.lock_file).unlink()


def abandoned_runs(study: Path) -> list[str]:
    markers = (RunMarker(study, file.stem) for file in _folder(study).glob("*.run"))
    return [marker.run_id for marker in markers if marker.is_abandoned]


def _folder(study: Path) -> Path:
    return study / "data" / "runs"
