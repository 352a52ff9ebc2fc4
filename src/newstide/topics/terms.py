"""A topic's top terms as whole phrases, and a name made from them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from newstide.text.english_names import COMPANY_ENDINGS, TITLES

SEPARATOR = ", "
SHOWN = 12  # terms in topics.csv
_LINKS = {"of", "and", "for", "in", "on"}
_WORD = re.compile("[\u3400-\u9fff]|[^\\s\u3400-\u9fff-]+")
_ENDING = re.compile(r"(?<=...)(?:i?e?s|[ey])$")
_COMPANY_ENDING = re.compile(rf"(?:(?:^| )(?=[A-Z])(?i:{'|'.join(COMPANY_ENDINGS)})\.?)+$")
# These also start other names: General Motors, Justice Department, King County.
_OFFICES = sorted(TITLES - {"general", "king", "prince", "queen"})
_OFFICE = re.compile(
    rf"^(?:.* )?(?i:secretary of state|attorney general|chief executive|{'|'.join(_OFFICES)})\.? "
    r"(?=[A-Z]\S*(?: [A-Z]\S*)+$)"
)
# A longer phrase takes a term's place if it has this much of its weight.
_WORD_IN_NAME, _WORD_IN_PHRASE, _PHRASE_IN_PHRASE = 0.3, 0.5, 0.65
_NAME_CHARACTERS = 42


def split_terms(cell: str) -> list[str]:
    """Split at commas and semicolons, but not at the comma in a number such as 1,000."""
    return [term.strip().lower() for term in re.split(r",(?!\d{3})|;", cell) if term.strip()]


@lru_cache(1 << 16)
def stems(phrase: str) -> tuple[str, ...]:
    """Return a phrase's words without case, plurals or links. A Chinese character is a word."""
    words = _WORD.findall(phrase.lower().replace(".", ""))
    return tuple(_ENDING.sub("", word) for word in words if word not in _LINKS)


def whole_phrases(terms: Sequence[str], weights: Sequence[float], count: int) -> dict[str, float]:
    """Return the top phrases with their weights, so that none is a piece of another.

    `terms` run from the strongest down.
    """
    return dict(islice(_whole_phrases(terms, weights), count))


def _whole_phrases(terms: Sequence[str], weights: Sequence[float]) -> Iterator[tuple[str, float]]:
    strongest: dict[str, float] = {}
    for term, weight in zip(terms, weights, strict=True):
        strongest.setdefault(term if term.islower() else _bare_name(term, terms), weight)
    candidates = list(strongest.items())
    parts: list[set[str]] = []
    seen: set[str] = set()
    firsts, lasts = set(), set()  # of the chosen phrases
    for at, (term, weight) in enumerate(candidates):
        if seen.issuperset(stems(term)):
            continue
        phrase = _longest(term, weight, candidates[at + 1 :])
        words = stems(phrase)
        seen.update(words)
        overlaps = words[0] in lasts or words[-1] in firsts  # "House press", "member of Al"
        if not (overlaps or any(part.issubset(words) for part in parts)):
            yield phrase, weight
            parts.append(set(words))
            firsts.add(words[0])
            lasts.add(words[-1])


def _longest(term: str, weight: float, weaker: Sequence[tuple[str, float]]) -> str:
    """Return the phrase that accounts for most of a term's weight, or else the term."""
    words, least = set(stems(term)), _WORD_IN_NAME * weight
    for other, other_weight in weaker:
        if other_weight < least:
            break
        if words < set(stems(other)):
            is_name = other.istitle() and other.endswith(term)
            share = _WORD_IN_NAME if is_name else _WORD_IN_PHRASE
            if other_weight >= (share if len(words) == 1 else _PHRASE_IN_PHRASE) * weight:
                term, words, weight = other, set(stems(other)), other_weight
    return term


def _bare_name(term: str, terms: Sequence[str]) -> str:
    """Remove the office before a person's full name, and "Inc" where a firm goes without it."""
    firm = _COMPANY_ENDING.sub("", term)
    if firm in ("Group", "Holdings", "Motor", "Motors"):
        return ""
    return _OFFICE.sub("", firm if " " in firm or firm in terms or not firm else term)


def distinct_phrases(terms: Sequence[str], weights: Sequence[float], count: int) -> list[str]:
    """Return the top whole phrases that share no word, nor a word's root as Iran and Iranian do."""
    chosen: list[str] = []
    taken: set[str] = set()
    for phrase, _ in islice(_whole_phrases(terms, weights), 3 * count):
        words = stems(phrase)
        if not (
            any(_share_a_root(word, other) for word in words for other in taken)
            or any(_abbreviates(phrase, other) or _abbreviates(other, phrase) for other in chosen)
        ):
            chosen.append(phrase)
            taken.update(words)
        if len(chosen) == count:
            break
    return chosen


def _abbreviates(short: str, long: str) -> bool:
    return " " in long and short.replace(".", "") == _initials(long)


@lru_cache(1 << 16)
def _initials(phrase: str) -> str:
    return "".join(re.findall(r"\b[A-Z]", phrase))


def _share_a_root(word: str, other: str) -> bool:
    if word[:1] != other[:1]:
        return False
    short, long = sorted((word, other), key=len)
    if len(short) < 4:
        return long in (short, f"{short}{short[-1]}ing")
    return long.startswith(short[:5])


def in_own_case(terms: Sequence[str], sample: str) -> list[str]:
    """Take the capital from each word that the topic's own text, `sample`, mostly has without.

    In a corpus, "White" may mostly be the White House, and in one of its topics a colour.
    """
    uses = Counter(re.findall(r"(?<=[\w,] )\w+", sample))
    return [
        term.lower() if term.istitle() and uses[term.lower()] > max(uses[term], 1) else term
        for term in terms
    ]


def automatic_name(terms: Sequence[str], weights: Sequence[float]) -> str:
    """Join up to three phrases."""
    phrases = distinct_phrases(terms, weights, 3) or list(terms[:1])
    if len(SEPARATOR.join(phrases)) > _NAME_CHARACTERS:
        phrases = phrases[:2]
    name = SEPARATOR.join(phrases)
    has_own_capitals = re.match(r"\w+", name) and not re.split(r"\W", name)[0].islower()  # iPhone
    return name if has_own_capitals else name[:1].upper() + name[1:]
