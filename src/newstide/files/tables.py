"""Read a table as people save it: find its header, and account for every row."""

import csv
import io
import json
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from newstide.decoding import decode
from newstide.errors import NewstideError
from newstide.files.headers import plain_name
from newstide.files.output import file_kind
from newstide.files.packed import MAX_UNPACKED_BYTES, open_zip, read_bytes, read_member
from newstide.files.records import cell_text, columns_of_records, records_in
from newstide.files.spreadsheet import unmark_formulas
from newstide.stores.exclusions import Reason, Rejection

MAX_SHEET_CELLS = 20_000_000
_HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_KINDS_OF_CELL = {
    "date": re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{2,4}"),
    "url": re.compile("https?://"),
    "number": re.compile(r"-?\d+(?:\.\d+)?$"),
}

Grid = Iterator[tuple[str, list[str]]]  # each row's place and cells
Record = tuple[str, Any]  # its place, and the JSON value


@dataclass(frozen=True)
class Table:
    """`rows` has the file's own columns. `places` says where each row is, such as "line 7"."""

    rows: pl.DataFrame
    places: list[str]
    rejected: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading
    # The place and column of each "NA" that is a word. None if the format has its own null.
    quoted: frozenset[tuple[str, str]] | None = None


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
            return from_records(json_records(read_text(path, encoding), path))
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


def is_data(cells: Iterable[str]) -> bool:
    """Whether a row holds what no header does: a date, an address or a sentence."""
    return any(_kind_of(cell) in ("date", "url") or len(cell.split()) > 9 for cell in cells)


def known_headers(line: str, names: Collection[str]) -> int:
    """How many of a line's cells have one of these plain names."""
    return _known(_rough_cells(line), names)


def _rough_cells(line: str) -> list[str]:
    return re.split(f'[{_DELIMITERS}]|" "', line[:9999])


def _known(cells: Sequence[str], names: Collection[str]) -> int:
    found = {name for cell in cells if len(cell) < 100 and (name := plain_name(cell)) in names}
    return 0 if len(found) < 3 and len(found) < len(cells) / 2 and is_data(cells) else len(found)


def _kind_of(cell: str) -> str | None:
    return next((kind for kind, form in _KINDS_OF_CELL.items() if form.match(cell.strip())), None)


def _header_position(rows: Iterable[Sequence[str]], names: set[str]) -> int:
    scores = [
        (min(_known(cells, names), 2), any(map(str.strip, cells)))
        for cells in islice(rows, _HEADER_WITHIN_LINES)
    ]
    return scores.index(max(scores)) if scores else 0


def delimited_table(text: str, names: set[str], path: Path) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    skipped = _header_position(map(_rough_cells, lines), names)
    above, lines = lines[:skipped], lines[skipped:]
    header = re.sub(r'"[^"]*"', "", lines[0]) if lines else ""
    delimiter = max(
        "\t" + _DELIMITERS if file_kind(path) == ".tsv" else _DELIMITERS, key=header.count
    )
    if "\t" in header and is_data(header.split("\t")):  # its commas are those of a text
        delimiter = "\t"
    if lines and re.fullmatch(r'(?:"[^"]+" )+"[^"]+"\s*', lines[0]):  # as R's write.table has it
        delimiter = " "
    csv.field_size_limit(2**31 - 1)
    if text.startswith('"') and '\\"' in text:
        lines = _with_quotes_doubled(lines, delimiter)
    # Databases write tab-separated text with no quoting, so a field may open with a quotation.
    bare = delimiter == "\t" and _has_bare_quotes(lines)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )
    with_na: dict[str, str] = {}  # the rows that have the cell NA, as they were written

    def numbered() -> Grid:
        read = 0
        try:
            for cells in reader:
                place = f"line {skipped + read + 1}"
                if "NA" in cells:
                    with_na[place] = "".join(lines[read : reader.line_num])
                yield place, cells
                read = reader.line_num
        except csv.Error as error:
            raise NewstideError(
                f"{path}, line {skipped + read + 1}: a quotation mark is unclosed or not doubled "
                f"({error}), so the rows after it cannot be told apart. Mend that line."
            ) from None

    table = _from_grid(numbered(), names)
    return replace(
        table,
        rows=unmark_formulas(table.rows),
        notes=_note_of_rows_above([line.split(delimiter) for line in above], table, "The file"),
        quoted=_quoted_na(with_na, delimiter, table.rows.columns),
    )


def _quoted_na(
    rows: Mapping[str, str], delimiter: str, columns: Sequence[str]
) -> frozenset[tuple[str, str]]:
    """R writes a missing value as NA, and Namibia as "NA". Quoting every cell says nothing."""
    if not any('"NA"' in row for row in rows.values()):
        return frozenset()
    separator = re.escape(delimiter)
    cell = re.compile(rf'(?:^|{separator}) *("(?:[^"]++|"")*+"|[^{separator}\r\n]*)')
    cells = {place: cell.findall(row) for place, row in rows.items()}
    if all(written.startswith('"') for row in cells.values() for written in row):
        return frozenset()
    return frozenset(
        (place, column)
        for place, row in cells.items()
        for column, written in zip(columns, row, strict=False)
        if written == '"NA"'
    )


def _note_of_rows_above(above: Sequence[Sequence[str]], table: Table, what: str) -> list[str]:
    """A title is no loss, but rows as full as the table's may be articles."""
    full = [row for row in above if sum(bool(c.strip()) for c in row) >= max(table.rows.width, 2)]
    if not any(map(is_data, full)):
        return []
    return [f"{what} has rows above its header, which were not read. Move the header to the top."]


def _with_quotes_doubled(lines: list[str], delimiter: str) -> list[str]:
    """R's write.table puts a backslash before a quotation mark, where others double the mark."""
    for form in (lines, [line.replace('\\"', '""') for line in lines]):
        with suppress(csv.Error):
            deque(csv.reader(form, delimiter=delimiter, strict=True, skipinitialspace=True), 0)
            return form
    return lines


def _has_bare_quotes(lines: list[str]) -> bool:
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    return len(set(map(len, rows))) == 1 and any(
        cell.startswith('"')
        and not (cell.endswith('"') and '"' not in cell[1:-1].replace('""', ""))
        for cells in rows
        for cell in cells
    )


def workbook_table(data: bytes, names: set[str], path: Path) -> Table:
    tables: list[Table] = []
    notes: list[str] = []
    header: list[str] = []  # of the last sheet that had one
    example: list[str] = []  # a cell of each of its columns
    sheets = {name: grid for name, grid in _sheets(data, path) if any(map(any, grid))}
    starts = {name: _header_position(grid, names) for name, grid in sheets.items()}
    any_header = any(_known(sheets[name][start], names) for name, start in starts.items())
    for name, grid in sheets.items():
        start = starts[name]
        rows = [(f"sheet {name}, row {n}", cells) for n, cells in enumerate(grid, 1)][start:]
        if _known(grid[start], names) or grid[start] == header or not (any_header or tables):
            header = grid[start]
            example = [
                next(filter(None, cells), "") for cells in zip(*grid[start + 1 :], strict=True)
            ]
            tables.append(_from_grid(iter(rows), names))
            notes += _note_of_rows_above(grid[:start], tables[-1], f"The sheet {name}")
        elif _continues(grid[start:], example):
            padded = ((place, cells + [""] * len(header)) for place, cells in rows)
            tables.append(_from_grid(chain([("", header)], padded), names))
            notes.append(f"The sheet {name} has no header, and was read like the one before it.")
        else:
            notes.append(f"The sheet {name} has no header that newstide knows, and was not read.")
    return replace(joined_tables(tables), notes=notes, quoted=frozenset())


def _sheets(data: bytes, path: Path) -> list[tuple[str, list[list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            _refuse_large_sheets(data, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            (name, book.get_sheet_by_name(name, load_merged_cells=False).to_python(False))
            for name in book.sheet_names
        ]
    except CalamineError as error:
        raise NewstideError(f"{path} is not a workbook: {error}. Save it again.") from None
    return [
        (name, [[cell_text(cell) or "" for cell in row] for row in sheet]) for name, sheet in sheets
    ]


def _refuse_large_sheets(data: bytes, path: Path) -> None:
    """A sheet is loaded as a rectangle, so one stray cell far away could fill any memory."""
    archive = open_zip(data, path)
    for member in archive.infolist():
        if re.fullmatch(r"xl/worksheets/[^/]+", member.filename):
            sheet = read_member(archive, member, path, MAX_UNPACKED_BYTES)
            filled = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*+(?<!/)>', sheet)
            rows = max((int(row) for _, row in filled), default=0)
            widths = (
                sum((letter - 64) * 26**power for power, letter in enumerate(name[::-1]))
                for name in {name for name, _ in filled}
            )
            if rows * max(widths, default=0) > MAX_SHEET_CELLS:
                raise NewstideError(
                    f"{path} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} "
                    "cells. Delete any stray cell far from the table, or save it as CSV."
                )


def _continues(grid: list[list[str]], example: Sequence[str]) -> bool:
    """Whether a sheet fills most of the columns of the one before, with like values."""
    own = [next(filter(None, cells), "") for cells in zip(*grid, strict=True)]
    if any(own[len(example) :]):
        return False
    pairs = [(mine, theirs) for mine, theirs in zip(own, example, strict=False) if mine and theirs]
    return len(pairs) > sum(map(bool, example)) / 2 and all(
        _kind_of(mine) == _kind_of(theirs) or "NA" in (mine, theirs) for mine, theirs in pairs
    )


def joined_tables(tables: Sequence[Table]) -> Table:
    quoted = [table.quoted for table in tables if table.quoted is not None]
    return Table(
        pl.concat([table.rows for table in tables], how="diagonal") if tables else pl.DataFrame(),
        [place for table in tables for place in table.places],
        [rejection for table in tables for rejection in table.rejected],
        [note for table in tables for note in table.notes],
        frozenset().union(*quoted) if quoted else None,
    )


def _from_grid(grid: Grid, names: set[str]) -> Table:
    header = [cell.strip() for cell in next(grid, ("", []))[1]]
    body = [(place, cells) for place, cells in grid if any(map(str.strip, cells))]
    # R's write.table gives its row numbers no header.
    is_numbered = all(len(cells) == len(header) + 1 and cells[0].isdecimal() for _, cells in body)
    if (
        is_numbered
        and _fill_a_column(body, len(header))
        and not re.search("(?i)id$|year", header[0])
    ):
        header.insert(0, "")
    # A last column with no name is one only if every row fills it. Else those rows have a comma.
    while header and not header[-1] and not _fill_a_column(body, len(header) - 1):
        header.pop()
    # Files that were pasted together repeat their header. A first row that names nothing is data.
    repeated = header if names & set(map(plain_name, header)) else None
    rows, places, rejected = [], [], []
    for place, cells in body:
        if cells[: len(header)] == repeated:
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


def _fill_a_column(rows: Sequence[tuple[str, list[str]]], position: int) -> bool:
    return len(rows) > 1 and all(len(cells) > position and cells[position] for _, cells in rows)


def json_records(text: str, path: Path) -> list[Record]:
    try:
        found = records_in(json.loads(text))
    except (ValueError, RecursionError) as error:
        if file_kind(path) == ".json" and not re.match(r"\s*\{.*\}\s*\n\s*\{", text):
            raise NewstideError(f"{path} is not valid JSON: {error}. Mend that place.") from None
        lines = enumerate(io.StringIO(text, newline=None), 1)
        return [record for n, line in lines if line.strip() for record in _json_line(n, line)]
    return [(f"record {number}", record) for number, record in enumerate(found, 1)]


def _json_line(number: int, line: str) -> list[Record]:
    """A line may hold a whole reply of an API."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    found = records_in(value) if isinstance(value, dict) else [None]
    if len(found) == 1:
        return [(f"line {number}", found[0])]
    return [(f"line {number}, record {n}", record) for n, record in enumerate(found, 1)]


def from_records(records: Iterable[Record]) -> Table:
    rows, places, rejected = [], [], []
    for place, record in records:
        if isinstance(record, dict):
            rows.append(record)
            places.append(place)
        else:
            rejected.append((place, Reason("not a JSON object")))
    if rows and all(isinstance(row.get("headline"), dict) for row in rows):
        from newstide.files.nyt_records import table_of_records

        return Table(table_of_records(rows), places, rejected)
    try:
        columns = columns_of_records(rows)
    except RecursionError:
        raise NewstideError("The records are nested too deeply. Flatten them.") from None
    return Table(pl.DataFrame(columns), places, rejected)


def parquet_table(data: bytes, path: Path) -> Table:
    try:
        rows = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise NewstideError(f"{path} is not whole Parquet: {error}. Copy it again.") from None
    return Table(rows, [f"row {number}" for number in range(1, len(rows) + 1)])
