"""The site's files about articles, which no edit to the topics changes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from newstide.explorer.assets import Asset, data_asset, sharded

SHARD_ROWS = {"articles": 200, "search": 4000, "ids": 16_000, "mixtures": 2000}
_LISTED = 15
_LENGTHS = [10, 25, 50, 100, 250, 500, 1000, 2500, 5000]


def catalogue_assets(
    published: pl.DataFrame, text_kinds: pl.Series, terms: pl.DataFrame, fitted: int, unit: str
) -> Iterator[Asset]:
    """`terms` has the model's `term` and `idf`, which it learnt from `fitted` of the `unit`."""
    untitled = pl.concat_str(
        pl.coalesce("speaker", "source"), "snippet", separator=" ", ignore_nulls=True
    )
    searched = published.select(text=pl.coalesce("title", untitled).str.replace_all(r"\s+", " "))
    yield from sharded("articles", published, SHARD_ROWS["articles"])
    for name, column in {"search": searched["text"], "ids": published["id"]}.items():
        for number, start in enumerate(range(0, len(column), size := SHARD_ROWS[name])):
            yield data_asset(f"{name}-{number}", column.slice(start, size).to_list())
    yield data_asset("corpus", _corpus(published, text_kinds, terms, fitted) | {"unit": unit})


def _corpus(
    published: pl.DataFrame, text_kinds: pl.Series, terms: pl.DataFrame, fitted: int
) -> dict[str, Any]:
    words = published["words"].to_numpy()
    # The inverse of the smoothed IDF, 1 + log((1 + n) / (1 + df)).
    having = ((1 - pl.col("idf").cast(pl.Float64)).exp() * (1 + fitted) - 1).round().cast(pl.Int64)
    return {
        "kinds": _commonest(text_kinds),
        "sources": _groups(published["source"]),
        "sections": _groups(published["section"]),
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


def _groups(values: pl.Series) -> dict[str, Any]:
    """Count the commonest values, the others and the missing, which add up to all the articles."""
    commonest = _commonest(values)
    others = values.count() - sum(count for _, count in commonest["top"])
    return commonest | {"others": others, "missing": values.null_count()}


def _commonest(values: pl.Series) -> dict[str, Any]:
    counts = values.drop_nulls().alias("value").value_counts()
    top = counts.sort(-pl.col("count").cast(pl.Int64), "value").head(_LISTED)
    return {"distinct": len(counts), "top": top.rows()}
