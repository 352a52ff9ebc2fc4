"""One spelling for each outlet and section, so that Sport, SPORT and sport are one group."""

import polars as pl

GROUP_COLUMNS = ("source", "section")


def group_key(column: str) -> pl.Expr:
    """The value without its case and surrounding space; null if it is blank."""
    return pl.col(column).str.strip_chars().str.to_lowercase().replace("", None)


def with_commonest_spellings(articles: pl.DataFrame) -> pl.DataFrame:
    """Respell each source and section in its commonest way; a tie goes to the first in order."""
    for column in GROUP_COLUMNS:
        spelling = pl.col(column).str.strip_chars()
        commonest = spelling.mode().min().over(key := group_key(column))
        articles = articles.with_columns(pl.when(key.is_not_null()).then(commonest).alias(column))
    return articles
