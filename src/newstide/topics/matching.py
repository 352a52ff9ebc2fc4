"""Pair the topics of two fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from newstide.numeric.arrays import Floats, Ints
from newstide.text.tokens import positions_in
from newstide.topics.terms import stems

GOOD_MATCH = 0.7  # the least cosine at which a topic keeps its id and name
GOOD_TERM_MATCH = 0.45  # the least at which a template's name attaches to a topic
_PART_OF = 0.4  # the least cosine at which a new topic counts as split from an old one


def similarity(old: Floats, old_words: pl.Series, new: Floats, new_words: pl.Series) -> Floats:
    """Return the (old, new) cosines of two (terms, topics) bases with columns of unit length."""
    in_new = positions_in(old_words, new_words)
    cosines: Floats = old[in_new >= 0].T @ new[in_new[in_new >= 0]]
    return cosines


def term_similarity(old: Sequence[Sequence[str]], new: Sequence[Sequence[str]]) -> Floats:
    """Return the cosines of lists of top terms, where a word counts for less the later it comes.

    Words are compared, as one list may have "Supreme Court" where another has "court".
    """
    old, new = ([_words(terms) for terms in lists] for lists in (old, new))
    columns = {term: None for terms in (*old, *new) for term in terms}
    position = {term: column for column, term in enumerate(columns)}
    vectors = sparse.lil_array((len(old) + len(new), len(position)))
    for row, terms in enumerate((*old, *new)):
        weights = np.arange(1, len(terms) + 1) ** -0.5
        vectors[row, [position[term] for term in terms]] = weights / np.linalg.norm(weights)
    rows = vectors.tocsr()
    cosines: Floats = (rows[: len(old)] @ rows[len(old) :].T).toarray()
    return cosines


def _words(terms: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(word for term in terms for word in stems(term)))


def pair(cosines: Floats, least: float = 0) -> tuple[Ints, Ints]:
    """Return the one-to-one (old, new) pairs of greatest total similarity, none below `least`."""
    old, new = linear_sum_assignment(np.where(cosines >= least, cosines, 0), maximize=True)
    good = cosines[old, new] >= least
    return old[good], new[good]


@dataclass(frozen=True)
class TopicChange:
    change: str  # kept, returned, split, new or gone
    topic: int
    similarity: float | None = None
    origin: int | None = None  # the topic that a split one came from


@dataclass(frozen=True)
class EarlierTopic:
    """A topic as it was in a fit before the last one."""

    topic: int
    cosines: Floats  # with each new topic
    wanted: bool  # a person has edited it, or merged another topic into it


def carry_ids(
    cosines: Floats, old_ids: Sequence[int], next_id: int, earlier: Sequence[EarlierTopic] = ()
) -> list[TopicChange]:
    """Return a change for each new topic, in order, and then one for each old topic that is gone.

    An earlier topic that is wanted competes with the old ones. Any other gets what is left over.
    """
    best = dict(zip(old_ids, cosines, strict=True))
    partner: dict[int, tuple[int, float]] = {}
    for wanted in (True, False):
        for form in earlier:
            if form.wanted == wanted:
                best[form.topic] = np.maximum(best.get(form.topic, 0), form.cosines)
        paired = {topic for topic, _ in partner.values()}
        ids = [topic for topic in best if topic not in paired]
        free = [column for column in range(cosines.shape[1]) if column not in partner]
        table = np.array([best[topic][free] for topic in ids]).reshape(len(ids), len(free))
        for i, j in zip(*pair(table, GOOD_MATCH), strict=True):
            partner[free[j]] = ids[i], float(table[i, j])

    changes = []
    next_id = max(next_id, max(best, default=-1) + 1)
    for column, to_old in enumerate(cosines.T):
        if column in partner:
            topic, cosine = partner[column]
            changes.append(TopicChange("kept" if topic in old_ids else "returned", topic, cosine))
            continue
        if to_old.max(initial=0) >= _PART_OF:
            changes.append(
                TopicChange("split", next_id, float(to_old.max()), old_ids[to_old.argmax()])
            )
        else:
            changes.append(TopicChange("new", next_id))
        next_id += 1
    paired = {topic for topic, _ in partner.values()}
    return changes + [TopicChange("gone", topic) for topic in old_ids if topic not in paired]
