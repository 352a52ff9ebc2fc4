"""CSV that a spreadsheet opens as text, and that reads back unchanged."""

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts like this. Apostrophes count, so the mark can be undone.
_FORMULA = r"'*[=+\-@\t\r]"


def to_csv(table: pl.DataFrame) -> str:
    flat = table.with_columns(cs.list().cast(pl.List(pl.String)).list.join("; "))
    safe = flat.with_columns(cs.string().str.replace(f"^{_FORMULA}", "'$0"))
    names = pl.Series(safe.columns).str.replace(f"^{_FORMULA}", "'$0")
    return safe.rename(dict(zip(safe.columns, names, strict=True))).write_csv()


def unmark_formulas(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.string().str.replace(f"^'({_FORMULA})", "$1"))
