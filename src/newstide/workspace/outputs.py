"""Write the file that --output names, without ever replacing a file that a person needs."""

import csv
import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from newstide.errors import NewstideError
from newstide.files.output import file_kind, format_of, write_batches
from newstide.files.spreadsheet import unmark_formulas
from newstide.files.tables import read_table
from newstide.stores.files import replacing, write_atomically
from newstide.stores.imports import read_imports
from newstide.workspace.events import EVENTS_FILE
from newstide.workspace.folder import CHECKS_FILE, SETTINGS_FILE, Workspace
from newstide.workspace.sheet import TOPICS_FILE, UNMATCHED_FILE

if TYPE_CHECKING:
    from newstide.files.figures import PrintFigure

_WRITTEN = "outputs"  # notes: the digest of what was last written to each path
_GZIP_LEVEL = 6  # as the gzip command has it; Python's 9 takes several times as long
_LONGEST_FIRST_ROW = 1 << 24  # bytes; a JSON file is one line
_UNREADABLE = (
    *(ValueError, TypeError, EOFError, csv.Error, gzip.BadGzipFile, zlib.error),
    pl.exceptions.PolarsError,
)


def check_output(workspace: Workspace, path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse the study's own files, those that it imported, and the command's other `inputs`."""
    if path.exists() and not path.is_file():
        raise NewstideError(f"{path} is not a file. Name a file to write.")
    if not path.resolve().parent.is_dir():
        raise NewstideError(f"The folder {path.parent} does not exist. Make it, or name another.")
    settings, records = workspace.settings, read_imports(workspace.articles, with_ids=False)
    own = (
        SETTINGS_FILE,
        TOPICS_FILE,
        CHECKS_FILE,
        EVENTS_FILE,
        UNMATCHED_FILE,
        settings.label.categories,
        settings.timeline.totals,
    )
    protected = {
        "is one of the inputs": [file for file in inputs if file],
        "is one of the study's own files": [workspace.folder / name for name in own if name],
        "was imported into the study": [
            Path(r.file) for r in records if Path(r.file).is_absolute()
        ],
    }
    for what, files in protected.items():
        if any(_is_same_file(path, file) for file in files):
            raise NewstideError(f"{path} {what}, so it was left alone. Name another file.")


def write_table(
    workspace: Workspace, batches: Iterable[pl.DataFrame], path: Path, format: str | None
) -> None:
    """Write a table's batches of rows. Call `check_output` before this."""
    first = next(rest := iter(batches))
    if _has_content(path):
        columns = _columns(path)
        _require_own(workspace, path, columns in ([], first.columns), "export of this table")
        if "text" in (columns or ()) and "text" not in first.columns:
            raise _left_alone(path, "has texts, and this table has none")
    with replacing(path) as file, ExitStack() as stack:
        sink: Any = file
        if path.suffix.lower() == ".gz":
            sink = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0))
        write_batches(chain([first], rest), format_of(path, format), sink)
    _note_written(workspace, path)


def check_figure(workspace: Workspace, path: Path) -> None:
    """Refuse now, before any work is done, a file that a figure may not be written to."""
    from newstide.files.figures import figure_format, is_own_figure

    figure_format(path)
    check_output(workspace, path)
    if _has_content(path) and path.resolve().parent != workspace.data:
        _require_own(workspace, path, is_own_figure(path), "figure of newstide's")


def write_figure(workspace: Workspace, figure: "PrintFigure", path: Path, **options: Any) -> None:
    """The options are those of `savefig`."""
    from newstide.files.figures import figure_format

    content = figure.to_bytes(figure_format(path), **options)
    check_figure(workspace, path)
    write_atomically(path, content)
    _note_written(workspace, path)


def _require_own(workspace: Workspace, path: Path, looks_own: bool, what: str) -> None:
    """A file may be replaced only if it is an earlier output, and has not been edited.

    Where the study has no record of it, its looks decide. A list of imports would not do: files
    move, and version 0.1 kept none.
    """
    written = workspace.articles.notes(_WRITTEN).get(str(path.resolve()))
    if written and written != _digest(path):
        raise _left_alone(path, "has changed since newstide wrote it")
    if not (written or looks_own):
        raise _left_alone(path, f"exists and is not an earlier {what}")


def _left_alone(path: Path, fault: str) -> NewstideError:
    return NewstideError(
        f"{path} {fault}, so it was left alone. Name another file, or delete that one first."
    )


def _note_written(workspace: Workspace, path: Path) -> None:
    workspace.articles.write_notes(_WRITTEN, {str(path.resolve()): _digest(path)})


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _is_same_file(one: Path, other: Path) -> bool:
    """Links count, and so does another spelling on a disk that ignores case."""
    try:
        return one.samefile(other)
    except OSError:
        return one.resolve() == other.resolve()


def _columns(path: Path) -> list[str] | None:
    """Returns the header of a table as newstide writes one, or None for any other file.

    The content decides, since version 0.1 wrote any format under any name.
    """
    try:
        with path.open("rb") as packed:
            is_packed = packed.peek(2).startswith(b"\x1f\x8b")
            file: Any = gzip.GzipFile(fileobj=packed) if is_packed else packed
            if file.peek(4).startswith(b"PAR1"):
                return list(pl.read_parquet_schema(file))
            start = file.readline(_LONGEST_FIRST_ROW)
        if start.startswith(b"PK") and file_kind(path) == ".xlsx":
            return read_table(path, ()).rows.columns
        line = start.decode("utf-8-sig", "replace").rstrip()
        if line.startswith(("[", "{")):
            row = line.removeprefix("[").lstrip()
            return [] if row == "]" else list(json.JSONDecoder().raw_decode(row)[0])
        cells = next(csv.reader([line], delimiter="\t" if "\t" in line else ","))
        header = pl.DataFrame({"name": cells if len(cells) > 1 else re.split("  +", line)})
        return unmark_formulas(header)["name"].to_list()
    except (NewstideError, *_UNREADABLE):
        return None
