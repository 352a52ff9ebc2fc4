"""Pair the topics of two fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from newstide.numeric.arrays import Floats, Ints
from newstide.text.tokens import positions_in

GOOD_MATCH = 0.7  # the least cosine at which a topic keeps its id and name
GOOD_TERM_MATCH = 0.45
_PART_OF = 0.4


def similarity(old: Floats, old_words: pl.Series, new: Floats, new_words: pl.Series) -> Floats:
    """Cosines of (old, new) topics, from (terms, topics) bases with columns of unit length."""
    in_new = positions_in(old_words, new_words)
    cosines: Floats = old[in_new >= 0].T @ new[in_new[in_new >= 0]]
    return cosines


def term_similarity(old: Sequence[Sequence[str]], new: Sequence[Sequence[str]]) -> Floats:
    """Cosines of lists of top terms, where a term counts for less the later it comes."""
    columns = {term: None for terms in (*old, *new) for term in terms}
    position = {term: column for column, term in enumerate(columns)}
    vectors = np.zeros((len(old) + len(new), len(position)))
    for row, terms in enumerate((*old, *new)):
        weights = np.arange(1, len(terms) + 1) ** -0.5
        vectors[row, [position[term] for term in terms]] = weights / np.linalg.norm(weights)
    return vectors[: len(old)] @ vectors[len(old) :].T


def pair(cosines: Floats, least: float = 0) -> tuple[Ints, Ints]:
    """The one-to-one (old, new) pairs of greatest total similarity, none below `least`."""
    old, new = linear_sum_assignment(np.where(cosines >= least, cosines, 0), maximize=True)
    good = cosines[old, new] >= least
    return old[good], new[good]


@dataclass(frozen=True)
class TopicChange:
    change: str  # kept, split, new or gone
    topic: int
    similarity: float | None = None
    origin: int | None = None  # the topic that a split one came from


def carry_ids(cosines: Floats, old_ids: Sequence[int], next_id: int) -> list[TopicChange]:
    """A change for each new topic, in order, and then one for each old topic that is gone."""
    old, new = pair(cosines, GOOD_MATCH)
    partner = dict(zip(new.tolist(), old.tolist(), strict=True))
    changes = []
    for column, to_old in enumerate(cosines.T):
        if column in partner:
            changes.append(
                TopicChange("kept", old_ids[partner[column]], float(to_old[partner[column]]))
            )
            continue
        if to_old.max(initial=0) >= _PART_OF:
            changes.append(
                TopicChange("split", next_id, float(to_old.max()), old_ids[to_old.argmax()])
            )
        else:
            changes.append(TopicChange("new", next_id))
        next_id += 1
    return changes + [TopicChange("gone", id_) for row, id_ in enumerate(old_ids) if row not in old]
