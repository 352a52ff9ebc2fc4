"""Read a table as people save it: find its header, and account for every row."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from newstide.decoding import decode
from newstide.errors import NewstideError
from newstide.files.output import file_kind
from newstide.files.spreadsheet import unmark_formulas
from newstide.stores.exclusions import Reason, Rejection

MAX_UNPACKED_BYTES = 2**30
_HEADER_WITHIN_LINES = 50
_MAIN_KEYS = ("value", "main", "text", "rendered", "$date", "$oid", "name")  # of a nested object
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """`rows` has the file's own columns. `places` says where each row is, such as "line 7"."""

    rows: pl.DataFrame
    places: list[str]
    rejected: list[Rejection] = field(default_factory=list)


def plain_name(header: str) -> str:
    """ "Pub Date", "pubDate" and "pub_date" are one name."""
    return re.sub(r"[\W_]+", "", header).lower()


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
            return _delimited(read_text(path, encoding, options), names, path)
        case ".jsonl" | ".ndjson" | ".json":
            return _json(read_text(path, encoding), path)
        case ".xlsx":
            return _workbook(path, names)
        case ".parquet" | ".pq":
            return _parquet(path)
    raise NewstideError(
        f"{path} is not a kind of file that newstide reads. "
        "Save it as .csv, .tsv, .xlsx, .json, .jsonl or .parquet."
    )


def read_bytes(path: Path, limit: int = MAX_UNPACKED_BYTES) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            _refuse_unpacking(path, file.seek(limit + 1), limit)  # measures without keeping
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise NewstideError(f"{path} is not a whole gzip file: {error}. Copy it again.") from None


def read_text(
    path: Path, encoding: str | None = None, options: bool = True, limit: int = MAX_UNPACKED_BYTES
) -> str:
    return decode(read_bytes(path, limit), path, encoding, has_option=options).text


def _refuse_unpacking(path: Path, size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise NewstideError(
            f"{path} unpacks to more than the limit of {limit >> 20:,} MiB. "
            "Split it, or import it as plain CSV or Parquet."
        )


def _header_position(rows: Iterable[Sequence[str]], names: set[str]) -> int:
    scores = [
        (min(len(names & set(map(plain_name, cells))), 2), any(cells))
        for cells in islice(rows, _HEADER_WITHIN_LINES)
    ]
    return scores.index(max(scores)) if scores else 0


def _delimited(text: str, names: set[str], path: Path) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    skipped = _header_position((re.split(f"[{_DELIMITERS}]", line[:9999]) for line in lines), names)
    lines = lines[skipped:]
    header = lines[0] if lines else ""
    delimiter = max(
        "\t" + _DELIMITERS if file_kind(path) == ".tsv" else _DELIMITERS, key=header.count
    )
    csv.field_size_limit(2**31 - 1)
    # Databases write tab-separated text with no quoting, so a field may open with a quotation.
    bare = delimiter == "\t" and _has_bare_quotes(lines)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )

    def numbered() -> Iterator[tuple[str, list[str]]]:
        line = skipped + 1
        try:
            for cells in reader:
                yield f"line {line}", cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise NewstideError(
                f"{path}, line {line}: a quotation mark is unclosed or not doubled ({error}), so "
                "the rows after it cannot be told apart. Mend that line."
            ) from None

    table = _from_grid(numbered(), names)
    return Table(unmark_formulas(table.rows), table.places, table.rejected)


def _has_bare_quotes(lines: list[str]) -> bool:
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    return len(set(map(len, rows))) == 1 and any(
        cell.startswith('"')
        and not (cell.endswith('"') and '"' not in cell[1:-1].replace('""', ""))
        for cells in rows
        for cell in cells
    )


def _workbook(path: Path, names: set[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_unpacking(path, sum(entry.file_size for entry in archive.infolist()))
        book = CalamineWorkbook.from_path(path)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in book.sheet_names
        ]
    except (zipfile.BadZipFile, CalamineError) as error:
        raise NewstideError(f"{path} is not a workbook: {error}. Save it again.") from None
    tables = []
    for name, sheet in zip(book.sheet_names, sheets, strict=True):
        grid = [[_cell_text(cell) or "" for cell in row] for row in sheet]
        places = (f"sheet {name}, row {row}" for row in range(1, len(grid) + 1))
        rows = islice(zip(places, grid, strict=True), _header_position(grid, names), None)
        tables.append(_from_grid(rows, names))
    tables = [t for t in tables if names & set(map(plain_name, t.rows.columns))] or tables[:1]
    return Table(
        pl.concat([table.rows for table in tables], how="diagonal"),
        [place for table in tables for place in table.places],
        [rejection for table in tables for rejection in table.rejected],
    )


def _from_grid(grid: Iterator[tuple[str, list[str]]], names: set[str]) -> Table:
    header = [cell.strip() for cell in next(grid, ("", []))[1]]
    while header and not header[-1]:
        header.pop()
    # Files that were pasted together repeat their header. A first row that names nothing is data.
    repeated = header if names & set(map(plain_name, header)) else None
    rows, places, rejected = [], [], []
    for place, cells in grid:
        if not any(map(str.strip, cells)) or cells[: len(header)] == repeated:
            continue
        if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            found = f"{len(cells)}, where the header has {len(header)}"
            rejected.append((place, Reason("wrong number of fields", found)))
        else:
            rows.append(cells[: len(header)])
            places.append(place)
    seen: Counter[str] = Counter()
    columns = {}
    for position, name in enumerate(header):
        seen[name] += 1
        unique = name if name and seen[name] == 1 else f"{name} (column {position + 1})".strip()
        columns[unique] = pl.Series([row[position] for row in rows], dtype=pl.String)
    return Table(pl.DataFrame(columns), places, rejected)


def _json(text: str, path: Path) -> Table:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if file_kind(path) == ".json" and not re.match(r"\s*\{.*\}\s*\n\s*\{", text):
            raise NewstideError(f"{path} is not valid JSON: {error}. Mend that place.") from None
        lines = enumerate(io.StringIO(text, newline=None), 1)
        return from_records((f"line {n}", _json_line(line)) for n, line in lines if line.strip())
    records = _records_in(whole)
    places = [f"record {number}" for number in range(1, len(records) + 1)]
    if records and all(
        isinstance(r, dict) and isinstance(r.get("headline"), dict) for r in records
    ):
        from newstide.files.nyt_records import articles_of_records

        return Table(articles_of_records(records), places)
    return from_records(zip(places, records, strict=True))


def _json_line(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _records_in(whole: Any) -> list[Any]:
    """An array of records, bare or in the envelope that an API or an export puts around it."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    for key in ("response", "docs", "articles", "data", "items", "records", "results", "rows"):
        if isinstance(whole.get(key), dict | list):
            return _records_in(whole[key])
    return [whole]


def from_records(records: Iterable[tuple[str, Any]]) -> Table:
    rows, places, rejected = [], [], []
    for place, record in records:
        if isinstance(record, dict):
            rows.append(record)
            places.append(place)
        else:
            rejected.append((place, Reason("not a JSON object")))
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: column_of_values([row.get(name) for row in rows]) for name in names}
    return Table(pl.DataFrame(columns), places, rejected)


def column_of_values(values: Sequence[Any]) -> pl.Series:
    """Returns a column of text, or of lists of text if any value is a list."""
    if not any(isinstance(value, list) for value in values):
        return pl.Series([_cell_text(value) for value in values], dtype=pl.String)
    lists = (value if isinstance(value, list) else [value] for value in values)
    texts = [list(filter(None, map(_cell_text, items))) or None for items in lists]
    return pl.Series(texts, dtype=pl.List(pl.String))


def _cell_text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case str():  # JSON can spell half of a surrogate pair, which UTF-8 cannot
            return value if value.isascii() else value.encode(errors="replace").decode()
        case float() if value != value:
            return None
        case float() if value.is_integer():
            return str(int(value))
        case dict() if key := next((key for key in _MAIN_KEYS if key in value), None):
            return _cell_text(value[key])
        case dict() | list():
            return _cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def _parquet(path: Path) -> Table:
    try:
        rows = pl.read_parquet(read_bytes(path))
    except pl.exceptions.PolarsError as error:
        raise NewstideError(f"{path} is not whole Parquet: {error}. Copy it again.") from None
    return Table(rows, [f"row {number}" for number in range(1, len(rows) + 1)])
