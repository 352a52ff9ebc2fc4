"""How many words a text has, also in scripts that put no spaces between them."""

import numpy as np
import polars as pl

# A Chinese or Japanese character counts as a word, as in word processors and in the model. So do
# a Tibetan syllable, and five characters of Thai, Lao, Khmer or Burmese.
_UNSPACED_WORD = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}][ーｰ]*"
    r"|[\p{Tibetan}--\p{P}]+"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,5}"
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WIDE_SPACE = r"[\s--\x00-\x7f]"


def word_counts(texts: pl.Series) -> pl.Series:
    """In scripts with spaces, this is `len(text.split())` without building the list of words."""
    texts = texts.fill_null("")
    if len(rows := texts.str.contains(f"[{_UNSPACED}{_WIDE_SPACE}]").arg_true()):
        spaced = texts[rows].str.replace_all(rf"\p{{P}}*(?:{_UNSPACED_WORD})\p{{P}}*", " w ")
        texts = texts.clone().scatter(rows, spaced.str.replace_all(_WIDE_SPACE, " "))
    counts = []
    for text in texts.cast(pl.Binary):
        solid = np.frombuffer(b" " + text, np.uint8) > ord(" ")
        counts.append(np.count_nonzero(solid[1:] > solid[:-1]))
    return pl.Series(counts, dtype=pl.Int64)
