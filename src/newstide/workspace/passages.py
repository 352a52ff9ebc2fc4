"""Articles as the texts that a model reads: whole, or in passages."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.stores.word_counts import word_counts
from newstide.text.passages import split


@dataclass(frozen=True)
class Passages:
    texts: pl.Series
    owners: Ints  # the row of the article that each is from; every article has one or more


def passage_counts(words: pl.Series, passage_words: int | None) -> Ints:
    """Return into how many passages texts of these lengths are cut."""
    if not passage_words:
        return np.ones(len(words), np.int64)
    counts: Ints = np.maximum(np.rint(words.to_numpy() / passage_words), 1).astype(np.int64)
    return counts


def in_passages(texts: pl.Series, passage_words: int | None) -> Passages:
    """Cut each text into passages of about so many words. With None, each stays whole."""
    if not passage_words:
        return Passages(texts, np.arange(len(texts)))
    counts = passage_counts(word_counts(texts), passage_words)
    parts = [
        part for pair in zip(texts.fill_null(""), counts, strict=True) for part in split(*pair)
    ]
    return Passages(pl.Series(parts, dtype=pl.String), np.repeat(np.arange(len(texts)), counts))
