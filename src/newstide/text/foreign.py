"""Stop the function words of another language, in just the texts that are in that language.

German "war" and French "car" are function words, but must stay words in the English texts.
"""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools, Ints
from newstide.text.lexicon import Lexicon
from newstide.text.words import ELISION

_LEAST_MARKERS, _LEAST_SHARE = 2, 0.2
_LEAST_DISTINCT = 4  # markers in lower case; names bring a few: al Qaeda, de la Rue


def is_foreign(words: Ints, function_words: Ints, markers: Ints) -> Bools:
    """Say which texts are in a language, from their counts of words and of its function words."""
    return (markers >= _LEAST_MARKERS) & (function_words >= _LEAST_SHARE * words)


def is_among(form: pl.Expr, words: list[str]) -> pl.Expr:
    """Say which forms are these words, perhaps after an elided one as in "qu'il"."""
    return form.str.replace(ELISION, "").is_in(words).fill_null(False)


class ForeignWords:
    def __init__(self, forms: pl.Series, lexicon: Lexicon) -> None:
        def among(words: list[str]) -> Bools:
            return pl.select(is_among(pl.lit(forms), words)).to_series().to_numpy()

        self._languages = [
            (among(words), among(lexicon.foreign_markers[language]))
            for language, words in lexicon.foreign_words.items()
        ]

    def remove(self, forms: Ints, offsets: Ints, cases: Ints) -> None:
        """Put the end of a phrase, which is form 0, in the place of each.

        A text that is only partly in the language loses those that the main language lacks.
        """

        def per_text(found: Bools) -> Ints:
            return np.diff(np.searchsorted(np.flatnonzero(found), offsets))

        words = per_text(forms > 0) if self._languages else offsets
        for is_function_word, is_marker in self._languages:
            found, marked = is_function_word[forms], is_marker[forms]
            foreign = is_foreign(words, per_text(found), per_text(marked))
            small = np.flatnonzero(marked & (cases < 0))
            texts = np.searchsorted(offsets, small, "right") - 1
            distinct = np.bincount(np.unique(texts << 32 | forms[small]) >> 32)
            forms[small[distinct[texts] >= _LEAST_DISTINCT]] = 0
            forms[found & np.repeat(foreign, np.diff(offsets))] = 0
