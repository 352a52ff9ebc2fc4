"""One spelling for each group, so that Sport, SPORT and sport are one group."""

import polars as pl

GROUP_COLUMNS = ("source", "section")


def group_key(column: str) -> pl.Expr:
    """The value without its case and surrounding space; null if it is blank."""
    return pl.col(column).str.strip_chars().str.to_lowercase().replace("", None)


def commonest_spelling(column: str) -> pl.Expr:
    """The value as it is most often spelt; a tie goes to the first in order."""
    commonest = pl.col(column).str.strip_chars().mode().min().over(key := group_key(column))
    return pl.when(key.is_not_null()).then(commonest).alias(column)


def with_commonest_spellings(articles: pl.DataFrame) -> pl.DataFrame:
    return articles.with_columns(map(commonest_spelling, GROUP_COLUMNS))
