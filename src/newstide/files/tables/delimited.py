"""CSV and its relatives, with whatever delimiter and quoting a program gave them."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from newstide.errors import NewstideError
from newstide.files.output import file_kind
from newstide.files.spreadsheet import unmark_formulas
from newstide.files.tables.grid import (
    Grid,
    count_known,
    from_grid,
    header_position,
    is_data,
    note_of_rows_above,
)
from newstide.files.tables.table import Table

_DELIMITERS = ",;\t|"


def known_headers(line: str, names: Collection[str]) -> int:
    """How many of a line's cells have one of these plain names."""
    return count_known(_rough_cells(line), names)


def _rough_cells(line: str) -> list[str]:
    return re.split(f'[{_DELIMITERS}]|" "', line[:9999])


def delimited_table(text: str, names: set[str], path: Path) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    skipped = header_position(map(_rough_cells, lines), names)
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

    table = from_grid(numbered(), names)
    return replace(
        table,
        rows=unmark_formulas(table.rows),
        notes=note_of_rows_above([line.split(delimiter) for line in above], table, "The file"),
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
