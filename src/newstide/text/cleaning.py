"""Remove boilerplate from articles, and make the text that is modelled and the public snippet."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.threads import thread_map
from newstide.text.phrases import with_broken_words_joined

SNIPPET_CHARACTERS = 240
_LEAST_ARTICLES, _LEAST_SHARE = 5, 0.003
_LEAST_DAYS = 4  # so that the updates of one story do not count as boilerplate


def _lines(texts: pl.DataFrame) -> pl.LazyFrame:
    return (
        texts.lazy()
        .with_row_index("row")
        .select("row", "source", line=pl.col("body").str.split("\n"))
        .explode("line")
        .with_columns(pl.col("line").str.strip_chars())
        .filter(pl.col("line") != "")
    )


def _key() -> pl.Expr:
    """Hash a line with its source. The hash is stable only within one release of Polars."""
    return pl.struct("source", "line").hash().alias("key")


def line_keys(texts: pl.DataFrame) -> pl.DataFrame:
    """Return each line's hash `key` and its text's `row`, which fit in memory for a corpus."""
    return _lines(texts).select("row", _key()).collect()


def repeated_lines(
    shards: Sequence[pl.DataFrame], starts: Sequence[int], articles: pl.DataFrame
) -> list[pl.DataFrame]:
    """Keep those of each shard's `line_keys` that an outlet prints under many different headlines.

    A shard's first text is the row of `articles` that `starts` gives.
    """
    least = (pl.len().over(pl.col("source").fill_null("")) * _LEAST_SHARE).clip(_LEAST_ARTICLES)
    needed = articles.select(least).to_series().to_numpy()
    # A line has no more uses than all those that share its slot, which rules out nearly every one.
    uses = np.zeros(1 << (sum(map(len, shards)) // 2).bit_length(), np.uint32)

    def slots(lines: pl.DataFrame) -> Ints:
        return np.asarray(lines["key"].to_numpy() & (len(uses) - 1), np.intp)

    for lines in shards:
        np.add.at(uses, slots(lines), np.uint32(1))

    def often_used(shard: int) -> pl.DataFrame:
        lines = shards[shard]
        return lines.filter(uses[slots(lines)] >= needed[starts[shard] :][lines["row"].to_numpy()])

    often = thread_map(often_used, range(len(shards)))
    places = np.concatenate(
        [own["row"].to_numpy() + at for own, at in zip(often, starts, strict=True)]
    )
    # Each line is numbered, so that it fits in one integer with its article's headline or day.
    keys = pl.concat(often)["key"]
    numbers = keys.unique().to_frame().with_row_index("line")
    numbered = keys.to_frame().join(numbers, "key", "left", maintain_order="left")
    line = numbered["line"].cast(pl.Int64).to_numpy()

    def distinct(name: str) -> Ints:
        """For each use of a line, count the values among all its articles. No null is another's."""
        own, values = pl.col("index"), articles.select(name).with_row_index()
        number = pl.when(pl.col(name).is_null()).then(own).otherwise(own.first().over(name))
        pairs = np.sort(line << 32 | values.select(number).to_series().to_numpy()[places])
        counts: Ints = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)[line]
        return counts

    titles, days = thread_map(distinct, ["title", "date"])
    repeated = (titles >= needed[places]) & (days >= _LEAST_DAYS)
    parts = np.split(repeated, np.cumsum(list(map(len, often)))[:-1])
    return [own.filter(part) for own, part in zip(often, parts, strict=True)]


def lines_with(texts: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """Return the `source` and `line` that each key stands for."""
    if keys.is_empty():
        return no_lines()
    return _lines(texts).filter(_key().is_in(keys.implode())).drop("row").unique().collect()


def no_lines() -> pl.DataFrame:
    return pl.DataFrame(schema={"source": pl.String, "line": pl.String})


def without_lines(texts: pl.DataFrame, repeated: pl.DataFrame) -> pl.DataFrame:
    """Remove the repeated lines from each body.

    A body that has no other lines stays whole, because it is a duplicate and not boilerplate.
    """
    if repeated.is_empty():
        return texts
    row = pl.col("row")
    lines = _lines(texts).with_row_index("place").collect()
    dropped = lines.filter(pl.col("line").is_in(repeated["line"].implode())).join(
        repeated, ["source", "line"], "semi"
    )
    kept = lines.filter(
        row.is_in(dropped["row"].implode()), ~pl.col("place").is_in(dropped["place"].implode())
    )
    if kept.is_empty():
        return texts
    bodies = kept.group_by(row, maintain_order=True).agg("line")
    own = bodies["line"].list.join("\n")
    return texts.with_columns(texts["body"].clone().scatter(bodies["row"], own))


def snippet(text: pl.Expr) -> pl.Expr:
    """Return a text's opening words, which are all of it that is ever published."""
    opening = with_broken_words_joined(text.str.head(2 * SNIPPET_CHARACTERS)).str.replace_all(
        r"\s{2,}|[^\S ]", " "
    )
    cut = opening.str.head(SNIPPET_CHARACTERS - 1).str.replace(r"[.,;:]* \S*$", "") + "…"
    return pl.when(opening.str.len_chars() > SNIPPET_CHARACTERS).then(cut).otherwise(opening)


def modelled_text(texts: pl.DataFrame, repeated: pl.DataFrame) -> pl.Series:
    """Join each title to its cleaned body. A body that only repeats the title is left out."""
    body = pl.when(pl.col("body").ne_missing(pl.col("title"))).then("body")
    joined = pl.concat_str("title", body, separator="\n", ignore_nulls=True)
    return without_lines(texts, repeated).select(joined).to_series()
