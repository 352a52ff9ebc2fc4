"""One spelling for each group, so that Sport, SPORT and sport are one group."""

import polars as pl

GROUP_COLUMNS = ("source", "section")


def group_key(column: str) -> pl.Expr:
    """The value without its case and surrounding space; null if it is blank."""
    return pl.col(column).str.strip_chars().str.to_lowercase().replace("", None)


def commonest_spellings(values: pl.Series) -> pl.Series:
    """Each value as it is most often spelt; a tie goes to the first in order."""
    key, stripped = group_key("written"), pl.col("written").str.strip_chars()
    spellings = values.drop_nulls().alias("written").value_counts()
    spellings = spellings.with_columns(key=key, count=pl.sum("count").over(stripped))
    commonest = stripped.filter(pl.col("count") == pl.max("count")).min().over("key")
    changes = spellings.select(
        "written", commonest=pl.when(pl.col("key").is_not_null()).then(commonest)
    ).filter(pl.col("written").ne_missing(pl.col("commonest")))
    return values.replace(*changes) if len(changes) else values


def with_commonest_spellings(articles: pl.DataFrame) -> pl.DataFrame:
    return articles.with_columns(commonest_spellings(articles[name]) for name in GROUP_COLUMNS)
