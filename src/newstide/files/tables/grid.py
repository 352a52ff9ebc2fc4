"""Make a table from rows of cells: find its header, and account for every row."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from newstide.files.headers import plain_name
from newstide.files.tables.table import Table
from newstide.stores.exclusions import Reason

_HEADER_WITHIN_LINES = 50
_KINDS_OF_CELL = {
    "date": re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{2,4}"),
    "url": re.compile("https?://"),
    "number": re.compile(r"-?\d+(?:\.\d+)?$"),
}

Grid = Iterator[tuple[str, list[str]]]  # each row's place and cells


def is_data(cells: Iterable[str]) -> bool:
    """Whether a row holds what no header does: a date, an address or a sentence."""
    return any(cell_kind(cell) in ("date", "url") or len(cell.split()) > 9 for cell in cells)


def count_known(cells: Sequence[str], names: Collection[str]) -> int:
    """Count the cells with one of these plain names, unless the row is data with one by chance."""
    found = {name for cell in cells if len(cell) < 100 and (name := plain_name(cell)) in names}
    return 0 if len(found) < 3 and len(found) < len(cells) / 2 and is_data(cells) else len(found)


def cell_kind(cell: str) -> str | None:
    return next((kind for kind, form in _KINDS_OF_CELL.items() if form.match(cell.strip())), None)


def header_position(rows: Iterable[Sequence[str]], names: set[str]) -> int:
    scores = [
        (min(count_known(cells, names), 2), any(map(str.strip, cells)))
        for cells in islice(rows, _HEADER_WITHIN_LINES)
    ]
    return scores.index(max(scores)) if scores else 0


def note_of_rows_above(above: Sequence[Sequence[str]], table: Table, what: str) -> list[str]:
    """A title is no loss, but rows as full as the table's may be articles."""
    full = [row for row in above if sum(bool(c.strip()) for c in row) >= max(table.rows.width, 2)]
    if not any(map(is_data, full)):
        return []
    return [f"{what} has rows above its header, which were not read. Move the header to the top."]


def from_grid(grid: Grid, names: set[str]) -> Table:
    header = [cell.strip() for cell in next(grid, ("", []))[1]]
    body = [(place, cells) for place, cells in grid if any(map(str.strip, cells))]
    # R's write.table gives its row numbers no header.
    is_numbered = all(len(cells) == len(header) + 1 and cells[0].isdecimal() for _, cells in body)
    if (
        is_numbered
        and _all_fill_column(body, len(header))
        and not re.search("(?i)id$|year", header[0])
    ):
        header.insert(0, "")
    # A last column with no name is one only if every row fills it. Else those rows have a comma.
    while header and not header[-1] and not _all_fill_column(body, len(header) - 1):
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


def _all_fill_column(rows: Sequence[tuple[str, list[str]]], position: int) -> bool:
    return len(rows) > 1 and all(len(cells) > position and cells[position] for _, cells in rows)
