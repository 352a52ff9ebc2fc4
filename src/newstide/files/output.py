"""A table as the bytes of a file, or as aligned text for a terminal.

`newstide --help` loads this module, so Polars is imported only when there is a table.
"""

import io
import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from newstide.errors import NewstideError

if TYPE_CHECKING:
    import polars as pl


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    PARQUET = "parquet"
    XLSX = "xlsx"


_BY_EXTENSION = {f".{format}": format for format in Format if format is not Format.TABLE} | {
    ".tab": Format.TSV,
    ".ndjson": Format.JSONL,
    ".pq": Format.PARQUET,
}
_NOT_WRITTEN = (
    ".xls",
    ".xlsm",
    ".xlsb",
    ".ods",
    ".zip",
    ".bz2",
    ".xz",
    ".zst",
    ".feather",
    ".arrow",
    ".dta",
    ".sav",
    ".rds",
    ".pdf",
    ".docx",
    ".html",
    ".xml",
    ".sqlite",
)


def file_kind(path: Path) -> str:
    """Returns the extension in lower case, or the one before it if that is .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path, asked: str | None) -> Format:
    """The extension decides. If it names no format, the one `asked` for does, or else CSV."""
    if asked is not None and asked not in list(Format):
        raise NewstideError(f"There is no format {asked!r}. Choose one of: {', '.join(Format)}.")
    if (kind := file_kind(path)) in _NOT_WRITTEN:
        raise NewstideError(
            f"newstide writes no {kind} files. End the name in .csv, .tsv, .xlsx, .json, .jsonl or "
            ".parquet."
        )
    named = _BY_EXTENSION.get(kind)
    if named and asked and named != asked:
        raise NewstideError(
            f"--format {asked} contradicts the name {path.name}. Leave --format out, or change the "
            "extension."
        )
    return named or Format(asked or Format.CSV)


def printable(text: str) -> str:
    """Blank out control characters, which a terminal would obey."""
    return text if text.isprintable() else re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


def render(table: "pl.DataFrame", format: Format) -> bytes:
    from newstide.files.spreadsheet import to_csv, to_xlsx

    match format:
        case Format.PARQUET:
            table.write_parquet(buffer := io.BytesIO())
            return buffer.getvalue()
        case Format.XLSX:
            return to_xlsx(table)
        case Format.JSON:
            return f"{table.write_json()}\n".encode()
        case Format.JSONL:
            return table.write_ndjson().encode()
        case Format.CSV | Format.TSV:
            return to_csv(table, "," if format is Format.CSV else "\t").encode()
    return _aligned(table).encode()


def _aligned(table: "pl.DataFrame") -> str:
    """Each row takes one line, so that `grep` works."""
    rows = [table.columns, *([_cell(value) for value in row] for row in table.iter_rows())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "".join(f"{line}\n" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return " ".join(printable(text).split())
