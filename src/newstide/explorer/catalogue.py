"""The site's files about articles, which no edit to the topics changes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from newstide.explorer.assets import Asset, data_asset, grouped, sharded
from newstide.explorer.cards import MOST_TAGS, Cards, public_groups

SHARD_ROWS = {"articles": 200, "search": 4000, "ids": 16_000, "mixtures": 2000}
BLOCK_ROWS = 16_000  # whole shards of every kind
_LISTED = 15
_LENGTHS = [10, 25, 50, 100, 250, 500, 1000, 2500, 5000]


def block_assets(cards: Cards, block: slice) -> Iterator[Asset]:
    """The cards, titles and ids of one block of rows."""
    published = cards[np.arange(block.start, block.stop)]
    untitled = pl.concat_str(
        pl.coalesce("speaker", "source"), "snippet", separator=" ", ignore_nulls=True
    )
    # Only what is not already one space is replaced, which is many times quicker.
    text = pl.coalesce("title", untitled).str.replace_all(r"\s{2,}|[\s-- ]", " ")
    yield from sharded("articles", published, SHARD_ROWS["articles"], block.start)
    for name, column in {
        "search": published.select(text).to_series(),
        "ids": published["id"],
    }.items():
        for start in range(0, len(column), size := SHARD_ROWS[name]):
            number = (block.start + start) // size
            yield data_asset(f"{name}-{number}", column.slice(start, size).to_list())


def neighbour_assets(lists: pl.DataFrame) -> Iterator[Asset]:
    """`lists` has each article's `similar` and `dissimilar` rows, padded with -1."""
    rows = pl.all().arr.to_list().list.filter(pl.element() >= 0)
    table = lists.select(rows).with_row_index("row")
    return grouped("neighbours", table.with_columns(shard=pl.col("row") // SHARD_ROWS["mixtures"]))


def corpus_asset(cards: Cards, terms: pl.DataFrame, fitted: int, unit: str) -> Asset:
    """`terms` has the model's `term` and `idf`, which it learnt from `fitted` of the `unit`."""
    return data_asset("corpus", _corpus(cards, terms, fitted) | {"unit": unit})


def _corpus(cards: Cards, terms: pl.DataFrame, fitted: int) -> dict[str, Any]:
    articles = cards.articles.lazy().select("words", "text_kind", "source", "tags").collect()
    words = articles["words"].to_numpy()
    # The inverse of the smoothed IDF, 1 + log((1 + n) / (1 + df)).
    having = ((1 - pl.col("idf").cast(pl.Float64)).exp() * (1 + fitted) - 1).round().cast(pl.Int64)
    return {
        "kinds": _commonest(articles["text_kind"]),
        "sources": _groups(public_groups(articles["source"])),
        "sections": _groups(cards.sections),
        "tags": _commonest(public_groups(articles["tags"].list.head(MOST_TAGS).explode())),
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
