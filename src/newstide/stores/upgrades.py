"""Bring what an earlier release derived from the stored articles up to date."""

from pathlib import Path

import polars as pl
from filelock import FileLock

from newstide.stores.articles import ArticleStore

_NOTES, _WORD_COUNTS = "versions", 2  # version 1 split every script at its spaces
_BATCH = 5_000


def upgrade(store: ArticleStore, data: Path) -> None:
    """Count the words again, once. If this is cut short, the next command finishes it."""
    with FileLock(data / "upgrade.lock"):
        if store.notes(_NOTES).get("word_counts", 1) >= _WORD_COUNTS:
            return
        from newstide.stores.word_counts import word_counts  # NumPy is slow to import

        for batch in store.read().drop_nulls("digest").iter_slices(_BATCH):
            articles = store.read(batch["id"].to_list(), with_text=True)
            words = word_counts(articles["text"])
            store.write(
                articles.with_columns(words=words).filter(pl.lit(words != articles["words"]))
            )
        store.write_notes(_NOTES, {"word_counts": _WORD_COUNTS})
