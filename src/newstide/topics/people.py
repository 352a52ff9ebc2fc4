"""Whether a topic is about one person."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from newstide.text.english_names import COMPANY_ENDINGS, PARTICLES, TITLES
from newstide.topics.general_words import BOILERPLATE

_NOT_PEOPLE = {
    *COMPANY_ENDINGS,
    *"""
    act airlines airport avenue bank bridge brothers center city college committee council county
    court department foundation group hall holdings hospital institute island motor motors office
    park party river school square street university
    """.split(),
}
_NOT_GIVEN = TITLES | BOILERPLATE  # "Watch Boehner" is a link to a video
_PLACE = re.compile("(?:north|south|east|west)(?:ern)?|central|fort|lake|mount|new|san|santa|st")


def is_person(
    terms: Sequence[str],
    given_names: Collection[str],
    sample: str = "",
    uses: Callable[[str], float] = lambda term: 0,
    nouns_have_capitals: bool = False,
) -> bool:
    """Say whether the topic's first term is a person's name, or a part of one.

    `terms` are its top terms, with their capitals. `sample` is some of its text, and `uses` says
    how often, on average, one of its strongest articles has a term, given in lower case.
    """
    names = [term for term in terms if term.split()[-1][0].isupper()]
    if terms[0] not in names or re.search(r"\b(?!Ma?c|De|L[ae])[A-Z][a-z]*[A-Z]", terms[0]):
        return False
    phrases = [[w for w in term.lower().replace(".", "").split() if len(w) > 1] for term in names]
    pairs = [pair for words in phrases for pair in pairwise(words)]
    surname = (phrases[0] or [""])[-1]
    for first, second in pairs[:3]:  # the topic may lead with "Barack", "Mullah" or "Bin"
        is_opening = first in given_names or first in PARTICLES or first in TITLES
        is_opening = uses(first) < uses(second) if uses(second) else is_opening
        if first == surname and is_opening and surname not in dict(pairs[:2]).values():
            surname = second
    after = {second for first, second in pairs if first == surname}
    if not surname or surname in TITLES or surname in _NOT_PEOPLE or after & set(COMPANY_ENDINGS):
        return False

    spelled = rf"(?=[A-Z])(?i:{re.escape(surname)})\b"
    found = re.findall(rf"\b([A-Z][a-z]+)\.? (?:[A-Z]\. )?{spelled}(?![ -][A-Z])", sample)
    with_article = re.findall(rf"\b[Tt]he (?:[A-Z]\w+ )?{spelled}(?![ -]\w|['’])", sample)
    if len(with_article) > max(len(found) / 4, 1):
        return False
    before = [first for first, second in pairs if second == surname]
    before += [word.lower() for word, count in Counter(found).most_common(2) if count >= 3]
    if not before or _PLACE.fullmatch(before[0]):
        return False
    # A person is named in full once, and then by surname. A firm keeps its first word.
    given, full, last = uses(before[0]), uses(f"{before[0]} {surname}"), uses(surname)
    if full > 2 and last < 1.3 * full and before[0] not in PARTICLES:
        return False
    is_shortened = 0.4 < full < last / 3 and given < 2 * full and not nouns_have_capitals
    return is_shortened or any(w in given_names or w in TITLES or w in PARTICLES for w in before)


def full_name(terms: Sequence[str]) -> str:
    """Return the first of a person's top terms, with a given name if it is a bare surname."""
    for term in terms if " " not in terms[0] else ():
        *given, surname = term.split()
        is_name = given and all(
            w[0].isupper() and w.lower().strip(".") not in _NOT_GIVEN for w in given
        )
        if is_name and surname == terms[0]:
            return term
    return terms[0]
