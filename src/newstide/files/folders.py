"""Read a file, a folder or a zip into batches: tables of rows that have the same columns."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from zipfile import ZipFile

import polars as pl

from newstide.errors import NewstideError
from newstide.files.contents import (
    Content,
    ContentReader,
    Document,
    may_be_readable,
    unknown_kind,
)
from newstide.files.databases.download import Download, Fields
from newstide.files.headers import usual_field
from newstide.files.options import ImportOptions
from newstide.files.output import file_kind
from newstide.files.packed import read_member, refuse_unpacking
from newstide.files.patterns import PathPattern
from newstide.files.plurals import counted
from newstide.files.tables.json_files import Record, from_records
from newstide.files.tables.table import Table, joined_tables
from newstide.stores.exclusions import Reason, Rejection

MAX_ZIP_NESTING = 2
_DAY = re.compile(r"(?<!\d)((?:1[6-9]|20)\d\d)[-_/.]?(0[1-9]|1[0-2])[-_/.]?([0-3]\d)(?!\d)")
_HIDDEN = re.compile(r"(?:^|/)(?:\.|__MACOSX/|~\$|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True)
class Batch:
    kind: Literal["table", "documents", "download"]
    table: Table
    files: list[str]  # within the folder or zip; [""] for a file that stands alone
    from_paths: pl.DataFrame | None = None  # what --pattern read for each row
    database: str | None = None


@dataclass
class Gathered:
    batches: list[Batch] = field(default_factory=list)
    unreadable: list[Rejection] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    encodings: dict[str, list[Path]] = field(default_factory=dict)


@dataclass(frozen=True)
class _File:
    place: str
    content: Any
    from_path: dict[str, str]


def gather(path: Path, options: ImportOptions, only: Sequence[str] | None = None) -> Gathered:
    """An unreadable file is listed if it lies in a folder or zip, and is an error if not.

    `only` names some of `files_in` a folder.
    """
    walk = _Walk(path, options)
    if path.is_dir():
        walk.folder(only or walk.places())
    else:
        walk.add("", path.read_bytes(), path.resolve().as_posix(), 0)
    return walk.gathered()


def files_in(folder: Path) -> list[str]:
    """List the paths, within the folder, of the files that an import of it would try."""
    return list(_Walk(folder, ImportOptions()).places())


class _Walk:
    def __init__(self, root: Path, options: ImportOptions) -> None:
        self._root, self._name = root, root.resolve().name
        self._chosen = {column.partition(".")[0] for column in options.columns.values()}
        self._reader = ContentReader(options)
        self._pattern = PathPattern(options.pattern) if options.pattern else None
        self._groups: dict[Hashable, list[_File]] = defaultdict(list)
        self._unreadable: list[Rejection] = []
        self._unmatched: list[str] = []
        self._unpacked = 0

    def folder(self, places: Iterable[str]) -> None:
        root = self._root.resolve().as_posix()
        for place in sorted(places, key=lambda place: place.split("/")):
            self._try(place, partial(_file_bytes, self._root / place), f"{root}/{place}", 0)

    def places(self) -> Iterator[str]:
        def refuse(error: OSError) -> None:
            raise NewstideError(f"{error.filename} cannot be listed: {error.strerror}.")

        for folder, inner, names in os.walk(self._root, onerror=refuse):
            inner[:] = [name for name in inner if not _HIDDEN.match(f"{name}/")]
            within = Path(folder).relative_to(self._root).as_posix()
            prefix = "" if within == "." else f"{within}/"
            yield from (prefix + name for name in names if not _HIDDEN.match(name))
            for link in (name for name in inner if Path(folder, name).is_symlink()):
                reason = Reason("unreadable", "it is a link to a folder. Import that by its name.")
                self._unreadable.append((prefix + link, reason))

    def _try(self, place: str, read: Callable[[], bytes], full_path: str, depth: int) -> None:
        place = place.encode(errors="replace").decode()  # a file's name may be any bytes
        try:
            self.add(place, read(), full_path.encode(errors="replace").decode(), depth)
        except NewstideError as error:
            detail = str(error).replace(str(self._root / place), "it")
            self._unreadable.append((place, Reason("unreadable", detail)))

    def add(self, place: str, data: bytes, full_path: str, depth: int) -> None:
        content = self._reader.read(data, self._root / place, alone=not place)
        if isinstance(content, ZipFile):
            self._archive(content, place, full_path, depth + 1)
            return
        from_path = self._pattern.fields(full_path) if self._pattern else {}
        if from_path is None:
            self._unmatched.append(place or self._name)
        self._groups[self._group_of(content)].append(_File(place, content, from_path or {}))

    def _archive(self, archive: ZipFile, place: str, full_path: str, depth: int) -> None:
        path = self._root / place
        if depth > MAX_ZIP_NESTING:
            raise NewstideError(f"{path} lies deeper than the limit of {MAX_ZIP_NESTING} zips.")
        members = {
            member.filename.replace("\\", "/").lstrip("/"): member for member in archive.infolist()
        }
        # Zips within a zip share its limit.
        if depth == 1:
            self._unpacked = 0
        self._unpacked += sum(member.file_size for member in members.values())
        refuse_unpacking(path, self._unpacked)
        names = [name for name in members if name and not name.endswith("/")]
        names = [
            name for name in names if not _HIDDEN.search(re.sub(r"(?:^|(?<=/))\.\.?/", "", name))
        ]
        # A zip of a folder gives the ids that the folder gives.
        own = f"{path.stem}/" if all(name.startswith(f"{path.stem}/") for name in names) else ""
        for name in sorted(names, key=lambda name: name.split("/")):
            inner = f"{place}/{name.removeprefix(own)}".lstrip("/")
            read = partial(read_member, archive, members[name], self._root / inner)
            self._try(
                inner, read, f"{full_path.rpartition('.')[0]}/{name.removeprefix(own)}", depth
            )

    def _group_of(self, content: Content) -> Hashable:
        """Files that are read together settle the order of their dates, and are far quicker."""
        match content:
            case Table():
                return "table", tuple(content.rows.schema.items())
            case Download():
                return "download", content.database
            case list():
                keys = {k for _, r in content[:50] if isinstance(r, dict) for k in r}
                return "records", frozenset(k for k in keys if usual_field(k) or k in self._chosen)
        return "documents"

    def gathered(self) -> Gathered:
        found = Gathered(unreadable=self._unreadable, encodings=self._reader.encodings)
        for files in self._groups.values():
            found.batches.append(self._batch(files))
            if isinstance(files[0].content, Download):
                found.warnings += _shortfalls(files, self._name)
        if self._pattern and self._unmatched:
            unmatched = f"--pattern {self._pattern.pattern} does not match"
            if len(self._unmatched) == sum(map(len, self._groups.values())):
                raise NewstideError(f"{unmatched} any file, such as {self._unmatched[0]}. Mend it.")
            files_ = counted(len(self._unmatched), "file")
            found.warnings.append(f"{unmatched} {files_}, such as {self._unmatched[0]}.")
        return found

    def _batch(self, files: list[_File]) -> Batch:
        first, names = files[0].content, [file.place for file in files]
        if isinstance(first, Document):
            fields = [_document_fields(file, self._name) for file in files]
            places = [file.place or "the whole file" for file in files]
            return Batch("documents", Table(_frame(fields), places), names)
        if isinstance(first, Table):
            table = joined_tables([_placed(file.content, file.place) for file in files])
            counts = [len(file.content.rows) for file in files]
        elif isinstance(first, Download):
            articles = [(_at(f.place, at), a) for f in files for at, a in f.content.articles]
            rejected = [(_at(f.place, at), why) for f in files for at, why in f.content.rejected]
            table = Table(_frame([a for _, a in articles]), [at for at, _ in articles], rejected)
            counts = [len(file.content.articles) for file in files]
        else:
            table = from_records(record for file in files for record in _records(file))
            counts = [sum(isinstance(record, dict) for _, record in file.content) for file in files]
        paths = [file.from_path for file, n in zip(files, counts, strict=True) for _ in range(n)]
        from_paths = _frame(paths) if any(paths) else None
        if isinstance(first, Download):
            return Batch("download", table, names, from_paths, first.database)
        return Batch("table", table, names, from_paths)


def _file_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise NewstideError(f"{path} is a broken link, or no ordinary file.")
        with path.open("rb") as file:
            if not may_be_readable(path, head := file.read(1024)):
                raise unknown_kind(path)
            return head + file.read()
    except OSError as error:
        raise NewstideError(f"{path} cannot be read: {error.strerror}.") from None


def _at(file: str, place: str) -> str:
    return f"{file}, {place}" if file else place


def _records(file: _File) -> list[Record]:
    if file.place and len(file.content) == 1:
        return [(file.place, file.content[0][1])]
    return [(_at(file.place, place), record) for place, record in file.content]


def _placed(table: Table, file: str) -> Table:
    if not file:
        return table
    return replace(
        table,
        places=[_at(file, place) for place in table.places],
        rejected=[(_at(file, place), reason) for place, reason in table.rejected],
        notes=[f"{file}: {note}" for note in table.notes],
        quoted=table.quoted and frozenset((_at(file, at), column) for at, column in table.quoted),
    )


def _frame(rows: list[Fields] | list[dict[str, str]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        [pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names]
    )


def _document_fields(file: _File, root_name: str) -> Fields:
    """A file's path is its id, and gives the date and title that its content does not."""
    document: Document = file.content
    place = file.place or root_name
    day = _DAY.search(place)
    name = PurePosixPath(place).name
    stem = _DAY.sub("", name[: name.lower().rfind(file_kind(Path(name)))])
    # A name without a space, such as doc0042, is no headline, and nor is one that holds fields.
    is_title = document.is_titled_by_name and " " in stem and not file.from_path
    named: Fields = {"id": place, "date": day and "-".join(day.groups())}
    if is_title and (document.fields.get("text") or "").strip():
        named["title"] = stem.strip(" -_")
    fields: Fields = {"date": None, "text": None}
    for better in (document.guesses, named, file.from_path, document.fields):
        fields |= {name: value for name, value in better.items() if value}
    return fields


def _shortfalls(files: list[_File], root_name: str) -> list[str]:
    """Compare what each download holds with its own count."""
    messages = []
    searches: dict[int, list[_File]] = defaultdict(list)
    for file in files:
        download: Download = file.content
        if download.stated and download.states_search:
            searches[download.stated].append(file)
        elif download.stated and len(download.articles) < download.stated:
            messages.append(
                f"{file.place or root_name} counts {download.stated:,} documents, but holds "
                f"{len(download.articles):,}. Download the rest again."
            )
    for stated, parts in searches.items():
        held = {
            (place, fields.get("id"))
            for file in files
            if not file.content.stated or (file.content.stated == stated)
            for place, fields in file.content.articles
        }
        if len(held) < stated:
            name = parts[0].place or root_name
            others = f" and {counted(len(parts) - 1, 'other file')}" if len(parts) > 1 else ""
            messages.append(
                f"The search behind {name}{others} found {stated:,} documents, and {len(held):,} "
                "of them are here. Import or download the rest too."
            )
    return messages
