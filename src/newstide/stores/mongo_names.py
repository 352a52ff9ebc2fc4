"""The name under which a study keeps its collections, so that studies can share a database."""

import re
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from newstide.errors import NewstideError, refuse_newer
from newstide.stores.files import write_atomically

FORMAT = 1
FILE = "mongodb.json"


class _Record(BaseModel):
    format: int = FORMAT
    name: str
    # Where this file was last opened, and its folder's inode: they tell a move from a copy.
    home: Path
    inode: int | None = None


def study_name(data: Path, start: Callable[[str, str | None], None]) -> str:
    """A moved study keeps its name; a new study and a copy each get their own.

    `start(name, original)` is called before a new name is recorded.
    """
    path = (data / FILE).resolve()
    with FileLock(data / "mongodb.lock"):
        record, inode = _read(path), data.stat().st_ino
        if record and (record.home == path or _has_moved(record, path, inode)):
            name = record.name
        else:
            stem = re.sub(r"[^a-z0-9]+", "_", path.parents[1].name.lower())[:24]
            name = f"{stem}_{uuid4().hex[:10]}"
            start(name, record.name if record else None)
        if (now := _Record(name=name, home=path, inode=inode)) != record:
            write_atomically(path, now.model_dump_json(indent=2).encode())
    return name


def _has_moved(record: _Record, path: Path, inode: int) -> bool:
    """In doubt it is a copy, which costs space; two studies under one name would lose articles."""
    if record.inode not in (None, inode):
        return False
    return not record.home.exists() or path.samefile(record.home)


def _read(path: Path) -> _Record | None:
    try:
        record = _Record.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise NewstideError(
            f"{path} is damaged. Restore it, or delete it and run the command again, which lists "
            "the studies that the database holds."
        ) from None
    refuse_newer(path, record.format, FORMAT)
    return record
