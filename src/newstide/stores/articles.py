"""What an article is, and what any article store can do."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import polars as pl

from newstide.numeric.threads import thread_map
from newstide.stores.extra import EXTRA

_HASHED_AT_ONCE = 1024
REVISION = "revision"  # the kind and the key of its note
FORMAT = 2  # of articles in MongoDB and in backups; 1 had no `extra`, which reads as null

# What a source gives. Only `id` and `origin` are never null.
GIVEN = pl.Schema(
    {
        "id": pl.String(),
        "origin": pl.String(),  # "import", or the kind of source that crawled it
        "date": pl.Date(),
        "precision": pl.String(),  # "month" or "year" when `date` is only that span's first day
        "title": pl.String(),
        "url": pl.String(),
        "source": pl.String(),
        "section": pl.String(),
        "speaker": pl.String(),
        "summary": pl.String(),
        "tags": pl.List(pl.String()),
        "queries": pl.List(pl.String()),  # the queries that found it
        "extra": EXTRA,  # the user's own columns
        "text": pl.String(),  # the full text, never a teaser
    }
)
ARTICLE = pl.Schema({**GIVEN, "words": pl.Int64(), "digest": pl.String()})
CATALOGUE = pl.Schema({name: kind for name, kind in ARTICLE.items() if name != "text"})


class ArticleStore(Protocol):
    def read(self, ids: Sequence[str] | None = None, with_text: bool = False) -> pl.DataFrame:
        """Returns all articles, or those of `ids` that exist, in any order.

        The columns are ARTICLE's `with_text`, and CATALOGUE's without.
        """

    def read_columns(self, names: Sequence[str]) -> pl.DataFrame:
        """Returns only these of CATALOGUE's columns, for all articles, in any order."""

    def write(self, articles: pl.DataFrame) -> None:
        """Add or replace whole articles, as `complete` returns them."""

    def delete(self, ids: Sequence[str]) -> None:
        """Delete those of these articles that exist, with their texts."""

    def count(self) -> int:
        """Returns how many articles there are."""

    def revision(self) -> str:
        """A value that changes whenever `write` or `delete` may have changed an article."""

    def notes(self, kind: str) -> dict[str, Any]:
        """Small JSON values kept beside the articles, such as checkpoints and exclusions."""

    def write_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        """Add or replace these notes. None deletes one."""


def digest(text: str | bytes) -> str:
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()[:20]


def complete(given: pl.DataFrame) -> pl.DataFrame:
    """Fill absent columns with nulls, and derive the text's length and digest."""
    from newstide.stores.word_counts import word_counts  # NumPy is slow to import

    frame = given.select(
        (pl.col(name) if name in given.columns else pl.repeat(None, len(given)))
        .cast(kind)
        .alias(name)
        for name, kind in GIVEN.items()
    )
    parts = thread_map(_digests, frame["text"].to_frame().iter_slices(_HASHED_AT_ONCE))
    digests = [digest for part in parts for digest in part]
    return frame.with_columns(
        words=word_counts(frame["text"]), digest=pl.Series(digests, dtype=pl.String)
    )


def _digests(texts: pl.DataFrame) -> list[str | None]:
    encoded = texts.to_series().cast(pl.Binary).to_list()
    return [None if text is None else digest(text) for text in encoded]


def text_kind() -> pl.Expr:
    """The richest text that an article has."""
    return (
        pl.when(pl.col("digest").is_not_null())
        .then(pl.lit("full"))
        .when(pl.col("summary").is_not_null())
        .then(pl.lit("abstract"))
        .when(pl.col("title").is_not_null())
        .then(pl.lit("headline"))
        .otherwise(pl.lit("none"))
        .alias("text_kind")
    )
