"""CSV that a spreadsheet opens as text, and that reads back unchanged."""

import json

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts like this. Apostrophes count, so the mark can be undone.
_FORMULA = r"'*[=+\-@\t\r]"


def to_csv(table: pl.DataFrame) -> str:
    lists = cs.list(~cs.nested() - cs.binary())
    others = table.select((cs.nested() | cs.binary()) - lists)
    flat = table.with_columns(
        lists.cast(pl.List(pl.String)).list.join("; "),
        *(pl.Series(c.name, map(_as_json, c.to_list()), pl.String) for c in others),
    )
    safe = flat.with_columns(cs.string().str.replace(f"^{_FORMULA}", "'$0"))
    names = pl.Series(safe.columns).str.replace(f"^{_FORMULA}", "'$0")
    return safe.rename(dict(zip(safe.columns, names, strict=True))).write_csv()


def _as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)


def unmark_formulas(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.string().str.replace(f"^'({_FORMULA})", "$1"))
