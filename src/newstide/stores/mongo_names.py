"""The name under which a study keeps its collections, so that studies can share a database."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel

from newstide.errors import NewstideError, refuse_newer
from newstide.stores.files import write_atomically
from newstide.stores.identity import Identity, identity

FORMAT = 2
FILE = "mongodb.json"


class _NameRecord(BaseModel):
    format: int = FORMAT
    name: str  # a person may change this, to take over another study's collections
    study: str | None  # the id of the study that last used the name
    home: Path  # where this file was then


def study_name(data: Path, start: Callable[[str, str | None], None]) -> str:
    """A moved study keeps its name; a new study and a copy each get their own.

    `start(name, original)` is called before a new name is recorded.
    """
    path, study = (data / FILE).resolve(), identity(data)
    with FileLock(data / "mongodb.lock"):
        record = _read(path, study)
        if record and _keeps_name(record, path, study):
            name = record.name
        else:
            stem = re.sub(r"[^a-z0-9]+", "_", path.parents[1].name.lower())[:24]
            name = f"{stem}_{uuid4().hex[:10]}"
            start(name, record.name if record else None)
        if (now := _NameRecord(name=name, study=study.id, home=path)) != record:
            write_atomically(path, now.model_dump_json(indent=2).encode())
    return name


def _keeps_name(record: _NameRecord, path: Path, study: Identity) -> bool:
    """The name stays with whichever study is at the recorded path, such as a restored backup.

    It follows a moved study only if that path is empty, so that two never share one name.
    """
    return path.samefile(record.home) if record.home.exists() else record.study == study.id


def _read(path: Path, study: Identity) -> _NameRecord | None:
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored["format"], FORMAT)
        if stored["format"] == 1:  # it recorded the study's folder, and not its id
            stored["study"] = study.id if stored["inode"] == study.inode else None
        return _NameRecord.model_validate(stored)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise NewstideError(
            f"{path} is damaged. Restore it, or delete it and run the command again, which lists "
            "the studies that the database holds."
        ) from None
