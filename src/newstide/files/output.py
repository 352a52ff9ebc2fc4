"""A table as the bytes of a file, or as aligned text for a terminal.

`newstide --help` loads this module, so Polars is imported only when there is a table.
"""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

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
_LINES_AT_ONCE = 10_000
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


def write_batches(batches: "Iterable[pl.DataFrame]", format: Format, file: IO[bytes]) -> None:
    """Write one batch of rows or more as one table. Only .xlsx and aligned text hold them all."""
    import polars as pl
    from polars.io.plugins import register_io_source

    from newstide.files.spreadsheet import to_csv, to_xlsx

    first = next(rest := iter(batches))
    batches = chain([first], rest)
    match format:
        case Format.PARQUET:
            source = register_io_source(lambda *_: iter(batches), schema=first.schema)
            source.sink_parquet(file, row_group_size=max(len(first), 1))
        case Format.XLSX:
            file.write(to_xlsx(pl.concat(batches)))
        case Format.JSON:
            file.write(b"[")
            for number, batch in enumerate(filter(len, batches)):
                file.write(f"{',' if number else ''}{batch.write_json()[1:-1]}".encode())
            file.write(b"]\n")
        case Format.JSONL:
            file.writelines(batch.write_ndjson().encode() for batch in batches)
        case Format.CSV | Format.TSV:
            separator = "," if format is Format.CSV else "\t"
            for number, batch in enumerate(batches):
                file.write(to_csv(batch, separator, header=not number).encode())
        case Format.TABLE:
            file.writelines(_aligned(pl.concat(batches)))


def _aligned(table: "pl.DataFrame") -> Iterator[bytes]:
    """Each row takes one line, so that `grep` works."""
    import polars as pl

    # The columns are numbered, as Polars would take a name such as "^a$" for a pattern.
    cells = pl.DataFrame(
        [
            pl.Series(str(at), [own.name]).append(_cells(own.alias("")))
            for at, own in enumerate(table)
        ]
    )
    widths = cells.select(pl.all().str.len_chars().max()).row(0)
    padded = [pl.nth(at).str.pad_end(width) for at, width in enumerate(widths)]
    line = pl.concat_str(padded, separator="  ").str.strip_chars_end(" ") + "\n"
    for part in cells.iter_slices(_LINES_AT_ONCE):
        yield part.select(line.str.join().cast(pl.Binary)).item()


def _cells(column: "pl.Series") -> "pl.Series":
    import polars as pl

    if not (column.dtype in (pl.String, pl.Date) or column.dtype.is_integer()):
        column = pl.Series(list(map(_spelled, column.to_list())), dtype=pl.String)
    text = column.cast(pl.String).fill_null("")
    return text.str.replace_all(r"[\s\p{Cc}]{2,}|[\s\p{Cc}--[ ]]", " ").str.strip_chars()


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelled, value))
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
