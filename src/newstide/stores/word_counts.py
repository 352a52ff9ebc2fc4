"""How many words a text has, also in scripts that put no spaces between them."""

from itertools import accumulate, pairwise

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
    found = thread_map(_counts, (texts[start:stop] for start, stop in pairwise(cuts)))
    counts = np.concatenate([own for own, _ in found])
    others = pl.Series([other for _, own in found for other in own], dtype=pl.Binary)
    # Searching only what is not ASCII is many times as fast.
    if len(rows := others.cast(pl.String).str.contains(f"[{UNSPACED}{_WIDE_SPACE}]").arg_true()):
        spaced = texts[rows].str.replace_all(rf"\p{{P}}*(?:{_UNSPACED_WORD})\p{{P}}*", " w ")
        counts[rows.to_numpy()] = _counts(spaced.str.replace_all(_WIDE_SPACE, " "))[0]
    return pl.Series(counts, dtype=pl.Int64)


def _counts(texts: pl.Series) -> tuple[Ints, list[bytes]]:
    """Returns each text's number of runs between spaces, and all in it that is not ASCII."""
    parts = texts.cast(pl.Binary).to_list()
    data = np.frombuffer(b" ".join([*parts, b""]), np.uint8)
    starts = list(accumulate((len(part) + 1 for part in parts), initial=0))
    solid, places = data > ord(" "), np.flatnonzero(data > 0x7F)
    ends, others = solid[:-1] > solid[1:], data[places].tobytes()
    counts = [np.count_nonzero(ends[start:stop]) for start, stop in pairwise(starts)]
    spans = pairwise(np.searchsorted(places, starts).tolist())
    return np.array(counts, np.int64), [others[start:stop] for start, stop in spans]
