"""Bare numbers and dates, which are no terms. "9/11", "Chapter 11" and "Black Friday" are."""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools
from newstide.text.languages import calendar_words
from newstide.text.lexicon import Lexicon

_FIGURE = r"(?:\d[\d.,/:-]*(?:'?s|st|nd|rd|th|[ap]m|bn|t\d[\d:.-]*z?)?|\d[\d.,]+m)"
_ONLY_DATES = (
    "monday tuesday wednesday thursday friday saturday sunday january february april june july "
    "september october november december feb aug sep sept oct nov dec"
).split()
_ALSO_WORDS = ["jan", "mar", "march", "apr", "may", "jun", "jul", "august"]
_EVENTS = "9/11,9-11,7/7,3/11,26/11,sept 11,september 11,jan 6,january 6,oct 7,october 7".split(",")


class Figures:
    """Tells numbers and dates among words and terms, which are in lower case."""

    def __init__(self, lexicon: Lexicon) -> None:
        kept = [phrase.lower().replace(". ", " ") for phrase in lexicon.keep_words]
        self._kept = [*_EVENTS, *kept]
        self._kept_words = [*_EVENTS, *(word for phrase in kept for word in phrase.split())]
        english = lexicon.language == "en"
        self._dates = _ONLY_DATES if english else calendar_words(lexicon.language)
        self._calendar = [*self._dates, *(_ALSO_WORDS if english else [])]

    def needs_a_name(self, words: pl.Series) -> Bools:
        """Say which words count only after a word with a capital, as in "Boeing 737"."""
        return _as_array(words.str.contains(f"^{_FIGURE}$") & ~words.is_in(self._kept_words))

    def may_open(self, words: pl.Series) -> Bools:
        """Say which words can be the first of a bare term."""
        return _as_array(words.str.contains(f"^{_FIGURE}$") | words.is_in(self._calendar))

    def are_bare(self, terms: pl.Series) -> Bools:
        """Say which terms start with a number, or have nothing but numbers and dates."""
        part = "|".join([_FIGURE, *self._calendar])
        bare = terms.str.contains(f"^{_FIGURE}(?: |$)|^(?:{part})(?: (?:{part}))+$")
        is_event = terms.str.contains(f"^(?:{'|'.join(_EVENTS)}) \\D")
        return _as_array((bare | terms.is_in(self._dates)) & ~terms.is_in(self._kept) & ~is_event)


def _as_array(mask: pl.Series) -> Bools:
    return np.asarray(mask.fill_null(False))
