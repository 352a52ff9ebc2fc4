"""A study's id, which keeps it apart from others in a shared bucket, database or job queue."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from newstide.errors import refuse_newer
from newstide.stores.files import write_atomically

FORMAT = 1
_ORIGINALS = 3


class Identity(BaseModel):
    format: int = FORMAT
    id: str
    copied_from: list[str]  # nearest first
    inode: int  # of the data folder; a move keeps it, and a copy does not


def identity(data: Path) -> Identity:
    """A study keeps its id when it is renamed or moved on its disk. A copy gets its own."""
    path, inode, known = data / "identity.json", data.stat().st_ino, None
    with FileLock(data / "identity.lock"):
        with suppress(FileNotFoundError, ValidationError):
            known = Identity.model_validate_json(path.read_bytes())
            refuse_newer(path, known.format, FORMAT)
        if known and known.inode == inode:
            return known
        originals = [known.id, *known.copied_from][:_ORIGINALS] if known else []
        new = Identity(id=uuid4().hex[:16], copied_from=originals, inode=inode)
        write_atomically(path, new.model_dump_json(indent=2).encode())
        return new
