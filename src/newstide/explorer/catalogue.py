"""What the site says of articles, whatever is done to the topics."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from newstide.explorer.assets import Asset, data_asset, sharded

MOST_CHARACTERS = 240
SHARD_ROWS = {"articles": 200, "search": 4000, "ids": 16_000, "mixtures": 2000}
_LISTED, _TAGS = 15, 20
_LENGTHS = [10, 25, 50, 100, 250, 500, 1000, 2500, 5000]


def _short(text: pl.Expr) -> pl.Expr:
    cut = text.str.head(MOST_CHARACTERS - 1) + "…"
    return pl.when(text.str.len_chars() > MOST_CHARACTERS).then(cut).otherwise(text)


def written_date() -> pl.Expr:
    """`2001-09-11`, or no more of it than the publisher gave."""
    length = pl.col("precision").replace_strict({"year": 4, "month": 7}, default=10)
    return pl.col("date").cast(pl.String).str.head(length)


def cards(articles: pl.DataFrame) -> pl.DataFrame:
    """All that is published of each article. Its text goes no further than the snippet."""
    url = pl.col("url").str.strip_chars()
    headline = pl.col("title").str.replace_all(r"\s+", " ")
    return articles.select(
        "id",
        written_date(),
        *(_short(pl.col(name)) for name in ("title", "source", "section", "speaker")),
        "words",
        snippet=pl.when(pl.col("snippet").ne_missing(headline)).then(_short(pl.col("snippet"))),
        row=pl.int_range(pl.len()),
        # A link's user name and password are no part of its address.
        url=pl.when(url.str.contains("(?i)^https?://")).then(url.str.replace("//[^/?#]*@", "//")),
        tags=pl.col("tags").list.head(_TAGS).list.eval(_short(pl.element())),
    )


def catalogue_assets(articles: pl.DataFrame, terms: pl.DataFrame, fitted: int) -> Iterator[Asset]:
    """`terms` has the model's `term` and `idf`, which it learnt from `fitted` articles."""
    published = cards(articles)
    untitled = pl.concat_str(
        pl.coalesce("speaker", "source"), "snippet", separator=" ", ignore_nulls=True
    )
    searched = published.select(text=pl.coalesce("title", untitled))
    yield from sharded("articles", published, SHARD_ROWS["articles"])
    for name, column in {"search": searched["text"], "ids": published["id"]}.items():
        for number, start in enumerate(range(0, len(column), size := SHARD_ROWS[name])):
            yield data_asset(f"{name}-{number}", column.slice(start, size).to_list())
    yield data_asset("corpus", _corpus(articles, published, terms, fitted))


def _corpus(
    articles: pl.DataFrame, published: pl.DataFrame, terms: pl.DataFrame, fitted: int
) -> dict[str, Any]:
    words = articles["words"].to_numpy()
    # The inverse of the smoothed IDF, 1 + log((1 + n) / (1 + df)).
    having = ((1 - pl.col("idf").cast(pl.Float64)).exp() * (1 + fitted) - 1).round().cast(pl.Int64)
    return {
        "kinds": _commonest(articles["text_kind"]),
        "sources": _commonest(published["source"]),
        "sections": _commonest(published["section"]),
        "tags": _commonest(published["tags"].explode()),
        "terms": {
            "distinct": len(terms),
            "top": terms.sort("idf", "term").head(_LISTED).select("term", having).rows(),
        },
        "lengths": {
            "edges": _LENGTHS,
            "counts": np.bincount(
                np.digitize(words, _LENGTHS), minlength=len(_LENGTHS) + 1
            ).tolist(),
            "median": int(np.median(words)),
        },
    }


def _commonest(values: pl.Series) -> dict[str, Any]:
    counts = values.drop_nulls().alias("value").value_counts()
    top = counts.sort(-pl.col("count").cast(pl.Int64), "value").head(_LISTED)
    return {"distinct": len(counts), "top": top.rows()}
