"""Excel and OpenDocument workbooks, whose sheets are read as one table."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from newstide.errors import NewstideError
from newstide.files.packed import MAX_UNPACKED_BYTES, open_zip, read_member
from newstide.files.records import cell_text
from newstide.files.tables.grid import (
    cell_kind,
    count_known,
    from_grid,
    header_position,
    note_of_rows_above,
)
from newstide.files.tables.table import Table, joined_tables

MAX_SHEET_CELLS = 20_000_000


def workbook_table(data: bytes, names: set[str], path: Path) -> Table:
    tables: list[Table] = []
    notes: list[str] = []
    header: list[str] = []  # of the last sheet that had one
    example: list[str] = []  # a cell of each of its columns
    sheets = {name: grid for name, grid in _sheets(data, path) if any(map(any, grid))}
    starts = {name: header_position(grid, names) for name, grid in sheets.items()}
    any_header = any(count_known(sheets[name][start], names) for name, start in starts.items())
    for name, grid in sheets.items():
        start = starts[name]
        rows = [(f"sheet {name}, row {n}", cells) for n, cells in enumerate(grid, 1)][start:]
        if count_known(grid[start], names) or grid[start] == header or not (any_header or tables):
            header = grid[start]
            example = [
                next(filter(None, cells), "") for cells in zip(*grid[start + 1 :], strict=True)
            ]
            tables.append(from_grid(iter(rows), names))
            notes += note_of_rows_above(grid[:start], tables[-1], f"The sheet {name}")
        elif _continues(grid[start:], example):
            padded = ((place, cells + [""] * len(header)) for place, cells in rows)
            tables.append(from_grid(chain([("", header)], padded), names))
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
        cell_kind(mine) == cell_kind(theirs) or "NA" in (mine, theirs) for mine, theirs in pairs
    )
