"""Whether a topic is about one person."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

_TITLES = frozenset(
    (
        "mr mrs ms dr sir president secretary senator sen rep governor gov mayor minister "
        "chancellor general gen judge justice pope king queen prince mullah sheik ayatollah"
    ).split()
)
_FAMILY_PARTICLES = frozenset({"bin", "ibn", "von"})


def is_person(terms: Sequence[str], given_names: Collection[str], sample: str = "") -> bool:
    """True if the first term is a name, or the word that follows a given name or a title.

    The evidence is the topic's other terms and, if there is one, a `sample` of its text.
    """
    phrases = [[word for word in term.split() if len(word) > 1] for term in terms]
    pairs = [pair for words in phrases for pair in pairwise(words)]
    surname = terms[0].split()[-1]
    before = {first for first, second in pairs if second == surname}
    written = re.findall(
        rf"\b([A-Z][a-z]+)\.? (?:[A-Z]\. )?{re.escape(surname.title())}\b(?![ -][A-Z])", sample
    )
    before |= {word.lower() for word, uses in Counter(written).most_common(2) if uses >= 3}
    if before & _TITLES and surname not in _TITLES:
        return True
    if any(word in given_names for word in before):
        return True
    # A topic that leads with the start of a name: "mullah" before "omar", "bin" before "laden".
    opens_name = surname in _FAMILY_PARTICLES or surname in _TITLES
    return opens_name and any(
        first == surname and (second in given_names or first in _FAMILY_PARTICLES)
        for first, second in pairs[:2]
    )
