"""Unpack gzip and zip files, within limits."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path

from newstide.errors import NewstideError

MAX_UNPACKED_BYTES = 2**30
MAX_MEMBER_BYTES = 256 * 2**20
MAX_MEMBERS = 200_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError)


def read_bytes(path: Path, limit: int = MAX_UNPACKED_BYTES) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    data = path.read_bytes()
    return gunzip(data, path, limit) if path.suffix.lower() == ".gz" else data


def gunzip(data: bytes, name: object, limit: int = MAX_UNPACKED_BYTES) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            refuse_unpacking(name, file.seek(limit + 1), limit)  # measures without keeping
            file.seek(0)
            return file.read()
    except _DAMAGE as error:
        raise NewstideError(f"{name} is not a whole gzip file: {error}. Copy it again.") from None


def refuse_unpacking(name: object, size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise NewstideError(
            f"{name} unpacks to more than the limit of {limit >> 20:,} MiB. "
            "Split it, or import it unpacked."
        )


def open_zip(data: bytes, name: object) -> zipfile.ZipFile:
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:  # counted first, since listing them takes memory
        raise NewstideError(
            f"{name} holds more than the limit of {MAX_MEMBERS:,} files. Unpack it, or split it."
        )
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, NotImplementedError) as error:
        raise NewstideError(f"{name} is damaged or cut short: {error}. Copy it again.") from None
    refuse_unpacking(name, sum(member.file_size for member in archive.infolist()))
    return archive


def read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: object, limit: int | None = None
) -> bytes:
    refuse_unpacking(name, member.file_size, limit or MAX_MEMBER_BYTES)
    if member.flag_bits & 1:
        raise NewstideError(f"{name} needs a password. Unpack it, and import the folder.")
    # Python bounds what one read unpacks for these two methods alone.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NewstideError(f"{name} is packed in an unusual way. Unpack it, and import that.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (*_DAMAGE, NotImplementedError) as error:
        raise NewstideError(f"{name} is damaged: {error}. Copy it again.") from None
