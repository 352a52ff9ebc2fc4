"""Tell whether a run's process is alive, by a lock that the system releases when it is not."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


class RunMarker:
    """A file that a run holds while it lives, and that stays until its end has been reported.

    It holds its own inode's number. A copy of it, in a backup or on another machine, has another
    inode and is never locked, so it says nothing about the run.
    """

    def __init__(self, study: Path, run_id: object) -> None:
        self.run_id = str(run_id)
        self._file = _folder(study) / f"{run_id}.run"
        self._lock = FileLock(self._file.with_suffix(".lock"))

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._file.touch()
            self._file.write_text(str(self._file.stat().st_ino))
            yield

    @property
    def is_held(self) -> bool:
        if not self._file.exists():
            return False
        with suppress(Timeout), self._lock.acquire(timeout=0):
            return False
        return True

    @property
    def is_abandoned(self) -> bool:
        with suppress(FileNotFoundError):  # its run has ended
            return not self.is_held and self._file.read_bytes() == b"%d" % self._file.stat().st_ino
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
