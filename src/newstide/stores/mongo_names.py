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
    home: Path  # where this file was last opened, which tells a copy from a move


def study_name(data: Path, start: Callable[[str, str | None], None]) -> str:
    """A moved study keeps its name; a new study and a copy each get their own.

    `start(name, original)` is called before a new name is recorded.
    """
    path = (data / FILE).resolve()
    with FileLock(data / "mongodb.lock"):
        record = _read(path)
        if record and record.home == path:
            return record.name
        if record and not _is_copy(record, path):
            name = record.name
        else:
            stem = re.sub(r"[^a-z0-9]+", "_", path.parents[1].name.lower())[:24]
            name = f"{stem}_{uuid4().hex[:10]}"
            start(name, record.name if record else None)
        write_atomically(path, _Record(name=name, home=path).model_dump_json(indent=2).encode())
    return name


def _is_copy(record: _Record, path: Path) -> bool:
    original = _read(record.home)
    return bool(original and original.name == record.name and not path.samefile(record.home))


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
