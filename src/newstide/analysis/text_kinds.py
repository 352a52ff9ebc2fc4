"""Which kind of text a study models. A mix of kinds would show as trends that are not there."""

import polars as pl

from newstide.analysis.periods import default_period, period_start
from newstide.settings.schema import TextKind

KIND_NAMES = {"full": "full text", "abstract": "abstract", "headline": "headline"}
_NEARLY_ALL = 0.9


def has(kind: TextKind) -> pl.Expr:
    if kind == "full":
        return pl.col("digest").is_not_null()
    if kind == "abstract":
        return pl.col("summary").is_not_null()
    return pl.col("title").is_not_null()


def richest_kind(catalogue: pl.DataFrame) -> TextKind:
    """The richest that nearly all of every crawled period has, and half of all the articles.

    An imported file is its owner's choice of corpus, so its few empty rows are only left out.
    """
    catalogue = catalogue.filter(has("full") | has("abstract") | has("headline"))
    crawled = catalogue.filter(pl.col("origin") != "import")
    periods = crawled.group_by(period_start(default_period(crawled)))
    for kind in ("full", "abstract"):
        lacking = (~has(kind)).sum()
        gaps = periods.agg(gap=lacking > (pl.len() * (1 - _NEARLY_ALL)).clip(1))["gap"]
        if not gaps.any() and catalogue.select(lacking <= pl.len() / 2).item():
            return kind
    return "headline"


def body(kind: TextKind) -> pl.Expr:
    if kind == "full":
        return pl.col("text")
    if kind == "abstract":
        tags = pl.col("tags").list.join("\n")
        return pl.concat_str("summary", tags, separator="\n", ignore_nulls=True)
    return pl.lit(None, pl.String)
