"""Choose articles by their dates and their columns: --from, --to and --where."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from newstide.errors import NewstideError

Where = Mapping[str, str | Sequence[str]]

_COLUMNS = ("id", "title", "url", "source", "section", "speaker", "tags", "queries", "text_kind")
_SPANS = {"year": "1y", "quarter": "1q", "month": "1mo"}


def article_filter(where: Where, first: date | None, last: date | None) -> pl.Expr:
    """Every condition must hold. A date that is only a month or a year must lie wholly within."""
    if first and last and first > last:
        raise NewstideError(f"--from {first} comes after --to {last}. Swap them.")
    conditions = [_has_value(column, values) for column, values in where.items()]
    if first:
        conditions.append(pl.col("date") >= first)
    if last:
        span = pl.col("precision").replace_strict(_SPANS, default="1d")
        conditions.append(pl.col("date").dt.offset_by(span).dt.offset_by("-1d") <= last)
    return pl.all_horizontal(pl.lit(True), *conditions).fill_null(False)


def _has_value(column: str, values: str | Sequence[str]) -> pl.Expr:
    """Case counts only in ids and URLs. An empty value matches an empty cell."""
    if column not in _COLUMNS:
        raise NewstideError(
            f"--where has no column {column!r}. Choose one of: {', '.join(_COLUMNS)}. "
            "For dates, use --from and --to."
        )
    wanted = pl.Series([values] if isinstance(values, str) else values, dtype=pl.String)
    if column in ("id", "url"):
        return pl.col(column).fill_null("").is_in(wanted.implode())
    folded = wanted.str.strip_chars().str.to_lowercase().to_list()
    if column not in ("tags", "queries"):
        return pl.col(column).fill_null("").str.to_lowercase().is_in(folded)
    cells = pl.when(pl.col(column).list.len() > 0).then(column).otherwise(pl.lit([""]))
    return cells.list.eval(pl.element().str.to_lowercase().is_in(folded)).list.any()
