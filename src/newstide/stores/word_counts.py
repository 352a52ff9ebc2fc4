"""How many words a text has, also in scripts that put no spaces between them."""

from itertools import pairwise

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.threads import thread_map
from newstide.unspaced import (
    CHINESE_JAPANESE,
    LONG_VOWEL_MARKS,
    SOUTHEAST_ASIAN,
    TIBETAN,
    UNSPACED,
)

# A Chinese or Japanese character counts as a word, as in word processors and in the model. So do
# a Tibetan syllable, and five characters of Thai, Lao, Khmer or Burmese.
_UNSPACED_WORD = (
    rf"[{CHINESE_JAPANESE}][{LONG_VOWEL_MARKS}]*|[{TIBETAN}--\p{{P}}]+|[{SOUTHEAST_ASIAN}]{{1,5}}"
)
_WIDE_SPACE = r"[\s--\x00-\x7f]"
_BYTES_AT_ONCE = 1 << 20


def word_counts(texts: pl.Series) -> pl.Series:
    """In scripts with spaces, this is `len(text.split())` without building the list of words."""
    texts = texts.fill_null("")
    ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BYTES_AT_ONCE)) + 1), len(texts)]
    counts = thread_map(lambda rows: _counts(texts[slice(*rows)]), pairwise(cuts))
    return pl.Series(np.concatenate(counts), dtype=pl.Int64)


def _counts(texts: pl.Series) -> Ints:
    data = _joined(texts)
    # Searching only what is not ASCII is many times as fast.
    others = pl.Series([data.compress(data > 0x7F).tobytes()]).cast(pl.String)
    if others.str.contains(f"[{UNSPACED}{_WIDE_SPACE}]").any():
        rows = texts.str.contains(f"[{UNSPACED}{_WIDE_SPACE}]").arg_true()
        spaced = texts[rows].str.replace_all(rf"\p{{P}}*(?:{_UNSPACED_WORD})\p{{P}}*", " w ")
        texts = texts.clone().scatter(rows, spaced.str.replace_all(_WIDE_SPACE, " "))
        data = _joined(texts)
    solid = data > ord(" ")
    word_ends = np.flatnonzero(solid[:-1] > solid[1:])
    text_ends = np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64)
    return np.diff(np.searchsorted(word_ends, text_ends), prepend=0)


def _joined(texts: pl.Series) -> Ints:
    """The texts' bytes, with a space after each."""
    return np.frombuffer(b" ".join([*texts.cast(pl.Binary).to_list(), b""]), np.uint8)
