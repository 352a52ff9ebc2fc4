"""Which kind of text a study models. A mix of kinds would show as trends that are not there."""

import polars as pl

from newstide.analysis.periods import default_period
from newstide.settings.schema import TextKind

KIND_NAMES: dict[TextKind, str] = {
    "full": "full text",
    "abstract": "abstract",
    "headline": "headline",
}


def has(kind: TextKind) -> pl.Expr:
    if kind == "full":
        return pl.col("digest").is_not_null()
    if kind == "abstract":
        return pl.col("summary").is_not_null()
    return pl.col("title").is_not_null()


def richest_kind(catalogue: pl.DataFrame) -> TextKind:
    """The richest kind that most articles have, evenly over time, or else the commonest."""
    from newstide.analysis.text_gaps import is_evenly_covered  # SciPy is slow to import

    catalogue = catalogue.filter(has("full") | has("abstract") | has("headline"))
    period = default_period(catalogue)
    for kind in KIND_NAMES:
        if is_evenly_covered(catalogue.with_columns(usable=has(kind)), period):
            return kind
    return max(KIND_NAMES, key=lambda kind: int(catalogue.select(has(kind).sum()).item()))


def body(kind: TextKind) -> pl.Expr:
    if kind == "full":
        return pl.col("text")
    if kind == "abstract":
        tags = pl.col("tags").list.join("\n")
        return pl.concat_str("summary", tags, separator="\n", ignore_nulls=True)
    return pl.lit(None, pl.String)
