"""A table as the bytes of a file, or as aligned text for a terminal.

`newstide --help` loads this module, so Polars is imported only when there is a table.
"""

import io
import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def printable(text: str) -> str:
    """Blank out control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


def render(table: "pl.DataFrame", format: Format) -> bytes:
    from newstide.files.spreadsheet import to_csv

    if format is Format.PARQUET:
        table.write_parquet(buffer := io.BytesIO())
        return buffer.getvalue()
    if format is Format.JSON:
        return f"{table.write_json()}\n".encode()
    return (to_csv(table) if format is Format.CSV else _aligned(table)).encode()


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


def write_table(table: "pl.DataFrame", path: Path, format: Format) -> None:
    from newstide.stores.files import write_atomically

    write_atomically(path, render(table, format))
