"""Which of another fit's topics stand for each of the study's. Only terms decide, never lines."""

import numpy as np

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.topics.matching import GOOD_MATCH


def counterparts(cosines: Floats, sizes: Floats, merge: Sparse) -> Ints:
    """Return, for each of the other fit's topics, the merged topic that it stands for, or -1.

    `cosines` and `sizes` cover the model's topics and then the other fit's. `merge` is (the model's
    topics, merged topics). A counterpart may be several topics, since a fit can split a subject
    that the model has whole, or that a person has merged.
    """
    own = merge.shape[0]
    mixes = merge.toarray() * (sizes[:own, None] + 1e-9)
    mixes /= np.sqrt((mixes * (cosines[:own, :own] @ mixes)).sum(0))
    to_mixes, between = cosines[own:, :own] @ mixes, cosines[own:, own:]
    # A small part of a merged topic is not much like the whole, but still belongs to it.
    to_parts = np.stack([cosines[own:, :own][:, parts].max(1) for parts in mixes.T > 0], 1)
    nearest = np.maximum(to_mixes, to_parts).argmax(1)
    counterpart_of = np.full(len(nearest), -1)
    for topic in np.unique(nearest):
        near = np.flatnonzero(nearest == topic)
        chosen, cosine = _closest_sum(
            to_mixes[near, topic],
            between[np.ix_(near, near)],
            sizes[own:][near] + 1e-9,
            to_parts[near, topic] >= GOOD_MATCH,
        )
        if cosine >= GOOD_MATCH:
            counterpart_of[near[chosen]] = topic
    return counterpart_of


def _closest_sum(
    to_target: Floats, between: Floats, sizes: Floats, chosen: Bools
) -> tuple[Bools, float]:
    """Add topics to `chosen` while that brings their sum closer to the target; give its cosine."""

    def cosine(members: Bools) -> float:
        mix = sizes * members
        return float(mix @ to_target / np.sqrt(mix @ between @ mix)) if members.any() else -1

    while True:
        best = max(chosen | np.eye(len(chosen), dtype=bool), key=cosine)
        if cosine(best) <= cosine(chosen):
            return chosen, cosine(chosen)
        chosen = best
