"""Writing to disk without harming what is already there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from filelock import FileLock, Timeout

from newstide.errors import NewstideError

MARKER = ".newstide"


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_exclusively(path: Path, content: bytes) -> None:
    """As `write_atomically`, without its costly lock, for a folder that has no other writer."""
    with _synced_and_renamed(path.with_name(f".{path.name}.draft"), path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place at the end. A crash or a full disk leaves the old whole."""
    path = path.resolve()
    path.parent.stat()  # a missing folder is an error; taking the lock would create it
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.draft")
    with locked_draft(draft), _synced_and_renamed(draft, path) as file:
        yield file


@contextmanager
def _synced_and_renamed(draft: Path, path: Path) -> Iterator[BinaryIO]:
    with draft.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked_draft(draft: Path) -> Iterator[Path]:
    """Mark a file or folder as being written, and afterwards delete what is left of it."""
    lock = draft.with_name(f"{draft.name}.lock")
    held = FileLock(lock, timeout=0).acquire()
    try:
        with held:
            yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)


def remove_dead_draft(draft: Path) -> None:
    """Delete a draft unless it is being written. The system frees a dead writer's lock."""
    with suppress(Timeout), locked_draft(draft):
        pass


def remove_drafts(folder: Path) -> None:
    """Delete what a crash in `write_atomically` left behind."""
    for draft in folder.glob(".*.????????.draft"):
        remove_dead_draft(draft)


def refuse_foreign(folder: Path) -> None:
    if not folder.exists() or (folder / MARKER).exists():
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise NewstideError(
            f"{folder} was not made by newstide, which will not write there. "
            "Move it away, or give the study a folder of its own with --study DIR."
        )


def claim(folder: Path) -> Path:
    """Make `folder` newstide's own, unless it holds someone else's files."""
    refuse_foreign(folder)
    if not (folder / MARKER).exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MARKER).write_text("newstide writes and deletes files in this folder.\n")
    return folder
