"""A topic's top terms, and a name made from them."""

import re
from collections import Counter
from collections.abc import Sequence

SEPARATOR = ", "
SHOWN = 12  # terms in topics.csv


def split_terms(cell: str) -> list[str]:
    """Split at commas and semicolons, but not at the comma in a number such as 1,000."""
    return [term.strip().lower() for term in re.split(r",(?!\d{3})|;", cell) if term.strip()]


def distinct_phrases(terms: Sequence[str], weights: Sequence[float], count: int) -> list[str]:
    """Choose top terms that share no word, preferring a strong phrase to one of its words."""
    chosen: list[str] = []
    taken: set[str] = set()
    for term, weight in zip(terms, weights, strict=True):
        longer = [
            other
            for other, other_weight in zip(terms, weights, strict=True)
            if term in other and f" {term} " in f" {other} " and other_weight >= 0.5 * weight
        ]
        if taken.isdisjoint(stems := _stems(phrase := max(longer, key=len))):
            chosen.append(phrase)
            taken |= stems
        if len(chosen) == count:
            break
    return chosen


def _stems(phrase: str) -> set[str]:
    return {word.rstrip("s")[:5] for word in re.split("[ -]", phrase) if word not in ("of", "and")}


def automatic_name(terms: Sequence[str], weights: Sequence[float], sample: str) -> str:
    """Join up to three phrases, capitalised as they are in `sample`, the topic's own text."""
    phrases = distinct_phrases(terms, weights, 3)
    if len(SEPARATOR.join(phrases)) > 42:
        phrases = phrases[:2]
    name = SEPARATOR.join(as_written(phrase, sample) for phrase in phrases)
    return name[:1].upper() + name[1:]


def as_written(phrase: str, sample: str) -> str:
    def commonest(word: str) -> str:
        if re.fullmatch(r"[a-z]|([a-z]\.)+", word):  # an initial, or "u.s."
            return word.upper()
        found = re.findall(rf"([\w,] )?\b({re.escape(word)})(?!\w)", sample, re.IGNORECASE)
        # Any word has a capital at the start of a sentence, so those count last.
        spellings = [spelling for before, spelling in found if before] or [s for _, s in found]
        # Datelines and old headlines are all in capitals, which says nothing about the word.
        spellings = (
            [s for s in spellings if not s.isupper()] if word.title() in spellings else spellings
        )
        return str(Counter(spellings).most_common(1)[0][0]) if spellings else word

    return " ".join(map(commonest, phrase.split()))
