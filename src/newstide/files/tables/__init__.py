"""Read a table as people save it, and find its columns. Each format has a module."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from newstide.decoding import decode
from newstide.errors import NewstideError
from newstide.files.headers import plain_name
from newstide.files.output import file_kind
from newstide.files.packed import read_bytes
from newstide.files.tables.delimited import delimited_table
from newstide.files.tables.grid import is_data
from newstide.files.tables.json_files import from_records, json_records
from newstide.files.tables.parquet import parquet_table
from newstide.files.tables.table import Table
from newstide.files.tables.workbooks import workbook_table

__all__ = ["Table", "is_data", "name_columns", "read_table", "read_text"]


def name_columns(
    columns: Sequence[str], usual: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, str]:
    """The column that holds each field: the one chosen, or else one with a usual header."""
    by_name = {plain_name(column): column for column in reversed(columns)}
    named = {}
    for name, column in chosen.items():
        if plain_name(column) not in by_name:
            raise NewstideError(
                f"There is no column {column!r}. Give --{name}-column one of: {', '.join(columns)}."
            )
        named[name] = column if column in columns else by_name[plain_name(column)]
    for name, headers in usual.items():
        found = (by_name.get(plain_name(header)) for header in headers)
        if free := [column for column in found if column and column not in named.values()]:
            named.setdefault(name, free[0])
    return named


def read_table(
    path: Path, expected: Collection[str], encoding: str | None = None, *, options: bool = True
) -> Table:
    """The header is the first row with two of the `expected` column names, or else with one.

    `options` says whether the command that reads this file has --encoding.
    """
    names = {plain_name(name) for name in expected}
    match file_kind(path):
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return delimited_table(read_text(path, encoding, options), names, path)
        case ".jsonl" | ".ndjson" | ".json":
            return from_records(json_records(read_text(path, encoding, options), path))
        case ".xlsx":
            return workbook_table(path.read_bytes(), names, path)
        case ".parquet" | ".pq":
            return parquet_table(read_bytes(path), path)
    raise NewstideError(
        f"{path} is not a kind of file that newstide reads. "
        "Save it as .csv, .tsv, .xlsx, .json, .jsonl or .parquet."
    )


def read_text(path: Path, encoding: str | None = None, options: bool = True) -> str:
    return decode(read_bytes(path), path, encoding, has_option=options).text
