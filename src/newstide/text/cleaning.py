"""Remove boilerplate from articles, and make the text that is modelled and the public snippet."""

import polars as pl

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


def repeated_keys(lines: pl.DataFrame, articles: pl.DataFrame) -> pl.Series:
    """Return the keys of the lines that an outlet prints under many different headlines."""
    source, own = pl.col("source").fill_null(""), pl.col("row").cast(pl.String)
    marks = (
        articles.lazy()
        .with_row_index("row")
        .select(
            "row",
            *(pl.coalesce(pl.col(name).cast(pl.String), own).hash() for name in ("title", "date")),
            least=(pl.len().over(source) * _LEAST_SHARE).clip(_LEAST_ARTICLES),
        )
    )
    ordered = lines["key"].sort()
    often = ordered.filter(ordered == ordered.shift(_LEAST_ARTICLES - 1)).unique()
    return (
        lines.lazy()
        .filter(pl.col("key").is_in(often.implode()))
        .join(marks, "row")
        .group_by("key")
        .agg(pl.col("title", "date").n_unique(), pl.first("least"))
        .filter(pl.col("title") >= pl.col("least"), pl.col("date") >= _LEAST_DAYS)
        .collect()["key"]
    )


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
    own = pl.col("seen").is_null()
    bodies = (
        _lines(texts)
        .join(
            repeated.lazy().with_columns(seen=True),
            ["source", "line"],
            "left",
            maintain_order="left",
        )
        .filter(own & ~own.all().over("row"))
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
    """Return a text's opening words, which are all of it that is ever published."""
    opening = with_broken_words_joined(text.str.head(2 * SNIPPET_CHARACTERS)).str.replace_all(
        r"\s+", " "
    )
    cut = opening.str.head(SNIPPET_CHARACTERS - 1).str.replace(r"[.,;:]* \S*$", "") + "…"
    return pl.when(opening.str.len_chars() > SNIPPET_CHARACTERS).then(cut).otherwise(opening)


def modelled_text(texts: pl.DataFrame, repeated: pl.DataFrame) -> pl.Series:
    """Join each title to its cleaned body. A body that only repeats the title is left out."""
    body = pl.when(pl.col("body").ne_missing(pl.col("title"))).then("body")
    joined = pl.concat_str("title", body, separator="\n", ignore_nulls=True)
    return without_lines(texts, repeated).select(joined).to_series()
