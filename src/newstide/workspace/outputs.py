"""Write the file that --output names, without ever replacing a file that a person needs."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.output import file_kind, format_of, render
from newstide.files.packed import read_bytes
from newstide.files.spreadsheet import unmark_formulas
from newstide.files.tables import read_table
from newstide.stores.articles import digest
from newstide.stores.files import write_atomically
from newstide.stores.imports import read_imports
from newstide.workspace.folder import CHECKS_FILE, SETTINGS_FILE, Workspace
from newstide.workspace.sheet import TOPICS_FILE, UNMATCHED_FILE

_WRITTEN = "outputs"  # notes: the digest of what was last written to each path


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


def write_table(workspace: Workspace, table: pl.DataFrame, path: Path, format: str | None) -> None:
    """Replace a file only if it is an earlier output. Call `check_output` before this.

    A list of imports would not do: files move, and version 0.1 kept none.
    """
    store, key = workspace.articles, str(path.resolve())
    if path.exists() and path.stat().st_size:
        _check_replaceable(path, table, store.notes(_WRITTEN).get(key))
    content = render(table, format_of(path, format))
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, mtime=0)
    write_atomically(path, content)
    store.write_notes(_WRITTEN, {key: digest(content)})


def _check_replaceable(path: Path, table: pl.DataFrame, written: str | None) -> None:
    """`written` is the digest of what the study last wrote there, if that is recorded."""
    columns = _columns(path)
    if written and written != digest(path.read_bytes()):
        fault = "has changed since newstide wrote it"
    elif not written and columns not in ([], table.columns):
        fault = "exists and is not an earlier export of this table"
    elif "text" in (columns or ()) and "text" not in table.columns:
        fault = "has texts, and this table has none"
    else:
        return
    raise NewstideError(
        f"{path} {fault}, so it was left alone. Name another file, or delete that one first."
    )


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
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = read_bytes(path)
        if content.startswith(b"PAR1"):
            return list(pl.read_parquet_schema(io.BytesIO(content)))
        if content.startswith(b"PK") and file_kind(path) == ".xlsx":
            return read_table(path, ()).rows.columns
        line = content.partition(b"\n")[0].decode("utf-8-sig").rstrip()
        if line.startswith(("[", "{")):
            first = json.loads(line)
            return list(first[0] if first and isinstance(first, list) else first)
        cells = next(csv.reader([line], delimiter="\t" if "\t" in line else ","))
        header = pl.DataFrame({"name": cells if len(cells) > 1 else re.split("  +", line)})
        return unmark_formulas(header)["name"].to_list()
    except (NewstideError, ValueError, TypeError, csv.Error, pl.exceptions.PolarsError):
        return None
