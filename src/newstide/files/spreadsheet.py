"""CSV and workbooks in which a spreadsheet keeps text as text, and that read back unchanged."""

import io
import json
import math
from datetime import date
from typing import Any

import polars as pl
import polars.selectors as cs

from newstide.errors import NewstideError

# A spreadsheet runs a cell that starts like this. Apostrophes count, so the mark can be undone.
_FORMULA = r"'*[=+\-@\t\r]"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_FIRST_DAY = date(1900, 3, 1)  # Excel's dates before this are a day off, or do not exist
_EXCEL_LARGEST_INTEGER = 10**15
_INSTEAD = "Write .csv or .parquet instead."


def to_csv(table: pl.DataFrame, separator: str = ",", header: bool = True) -> str:
    safe = _flat(table).with_columns(cs.string().str.replace(f"^{_FORMULA}", "'$0"))
    names = pl.Series(safe.columns).str.replace(f"^{_FORMULA}", "'$0")
    safe = safe.rename(dict(zip(safe.columns, names, strict=True)))
    return safe.write_csv(separator=separator, include_header=header)


def unmark_formulas(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.string().str.replace(f"^'({_FORMULA})", "$1"))


def to_xlsx(table: pl.DataFrame) -> bytes:
    """A table that Excel cannot hold whole is refused, never cut."""
    from xlsxwriter import Workbook

    if table.height >= _EXCEL_ROWS or table.width > _EXCEL_COLUMNS:
        raise NewstideError(
            f"The table has {table.height:,} rows and {table.width:,} columns, and an Excel sheet "
            f"holds {_EXCEL_ROWS - 1:,} and {_EXCEL_COLUMNS:,}. {_INSTEAD}"
        )
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    book = Workbook(content := io.BytesIO(), options)
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    # By way of text, so that a 32-bit 0.1 does not become 0.100000001.
    flat = _flat(table).with_columns(cs.by_dtype(pl.Float32).cast(pl.String).cast(pl.Float64))
    for column, values in enumerate(flat):
        sheet.set_column(column, column, 12)  # a narrower one shows a date as ###
        for row, value in enumerate([values.name, *values]):
            if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * _EXCEL_CHARACTERS:
                raise NewstideError(
                    f"`{values.name}` in row {row:,} is longer than the {_EXCEL_CHARACTERS:,} "
                    f"characters that an Excel cell holds. {_INSTEAD}"
                )
            _write_cell(sheet, row, column, value)
    book.close()
    return content.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    match value:
        case None:
            pass
        case bool():
            sheet.write_boolean(row, column, value)
        case float():
            if math.isfinite(value):
                sheet.write_number(row, column, value)
        case int() if abs(value) < _EXCEL_LARGEST_INTEGER:
            sheet.write_number(row, column, value)
        case date() if type(value) is date and value >= _EXCEL_FIRST_DAY:
            sheet.write_datetime(row, column, value)
        case str() if value.startswith("<r>"):  # as one piece, XlsxWriter takes it for markup
            sheet.write_rich_string(row, column, value[0], value[1], value[2:])
        case _:
            sheet.write_string(row, column, str(value))


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Join each list of plain values, and write anything more deeply nested as JSON."""
    lists = cs.list(~cs.nested() - cs.binary())
    others = table.select((cs.nested() | cs.binary()) - lists)
    return table.with_columns(
        lists.cast(pl.List(pl.String)).list.join("; "),
        *(pl.Series(c.name, map(_as_json, c.to_list()), pl.String) for c in others),
    )


def _as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)
