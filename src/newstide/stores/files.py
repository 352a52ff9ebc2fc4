"""Writing to disk without harming what is already there."""

import os
from pathlib import Path
from uuid import uuid4

from newstide.errors import NewstideError

MARKER = ".newstide"


def write_atomically(path: Path, content: bytes) -> None:
    """A crash or a full disk leaves the old file whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Delete what a crash in `write_atomically` left behind."""
    for draft in folder.glob(".*.????????.draft"):
        draft.unlink(missing_ok=True)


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
