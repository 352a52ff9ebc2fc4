"""From an article's `source`, `title` and `body` to the text that is modelled."""

from collections.abc import Callable, Iterable

import polars as pl

SNIPPET_CHARACTERS = 240
_LEAST_ARTICLES, _LEAST_SHARE = 5, 0.003
_LEAST_DAYS = 4  # a story that is updated under new headlines repeats its lines too, but briefly


def _lines(texts: pl.DataFrame) -> pl.LazyFrame:
    return (
        texts.lazy()
        .with_row_index("row")
        .select(pl.exclude("id", "body"), line=pl.col("body").str.split("\n"))
        .explode("line")
        .with_columns(pl.col("line").str.strip_chars())
        .filter(pl.col("line") != "")
    )


def repeated_lines(shards: Callable[[], Iterable[pl.DataFrame]]) -> pl.DataFrame:
    """`source` and `line`: what an outlet prints under many different headlines.

    The first pass counts hashes, so the corpus is never in memory at once.
    """
    key = pl.struct("source", "line").hash().alias("key")
    hashed, outlets = [], []
    for texts in shards():
        marks = (
            pl.col(name).cast(pl.String).fill_null(pl.col("row").cast(pl.String)).hash()
            for name in ("title", "date")
        )
        hashed.append(_lines(texts).select(key, "source", *marks).collect())
        outlets.append(texts["source"])
    sizes = pl.concat(outlets).value_counts(name="articles")
    keys = (
        pl.concat(hashed)
        .lazy()
        .filter(pl.len().over("key") >= _LEAST_ARTICLES)
        .group_by("key", "source")
        .agg(stories=pl.col("title").n_unique(), days=pl.col("date").n_unique())
        .filter(pl.col("days") >= _LEAST_DAYS)
        .join(sizes.lazy(), "source")
        .filter(pl.col("stories") >= (pl.col("articles") * _LEAST_SHARE).clip(_LEAST_ARTICLES))
        .collect()["key"]
    )
    found = [
        _lines(texts).filter(key.is_in(keys.implode())).select("source", "line").unique().collect()
        for texts in (shards() if len(keys) else ())
    ]
    return pl.concat([no_lines(), *found]).unique().sort("source", "line")


def no_lines() -> pl.DataFrame:
    return pl.DataFrame(schema={"source": pl.String, "line": pl.String})


def without_lines(texts: pl.DataFrame, repeated: pl.DataFrame) -> pl.DataFrame:
    """A body that is nothing but repeated lines stays whole: it is a copy, not boilerplate."""
    if repeated.is_empty():
        return texts
    bodies = (
        _lines(texts)
        .join(repeated.lazy(), ["source", "line"], "anti", maintain_order="left")
        .group_by("row")
        .agg(own=pl.col("line").str.join("\n"))
    )
    return (
        texts.lazy()
        .with_row_index("row")
        .join(bodies, "row", "left", maintain_order="left")
        .with_columns(body=pl.coalesce("own", "body"))
        .drop("row", "own")
        .collect()
    )


def snippet(text: pl.Expr) -> pl.Expr:
    """The opening words: all of an article's text that is ever published."""
    opening = text.str.head(2 * SNIPPET_CHARACTERS).str.replace_all(r"\s+", " ")
    cut = opening.str.head(SNIPPET_CHARACTERS - 1).str.replace(r"[.,;:]* \S*$", "") + "…"
    return pl.when(opening.str.len_chars() > SNIPPET_CHARACTERS).then(cut).otherwise(opening)


def modelled_text(texts: pl.DataFrame, repeated: pl.DataFrame) -> pl.Series:
    """Title and body together; a body that only repeats the title counts once."""
    body = pl.when(pl.col("body").ne_missing(pl.col("title"))).then("body")
    joined = pl.concat_str("title", body, separator="\n", ignore_nulls=True)
    return without_lines(texts, repeated).select(joined).to_series()
