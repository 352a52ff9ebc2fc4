"""Fit some LDA topics by expectation maximisation, while the others stay fixed."""

import numpy as np

from newstide.models.dictionary import product_at_cells
from newstide.models.lda.likelihood import mixtures
from newstide.numeric.arrays import Floats, Sparse, unit_rows

_STEPS = 15
_START_FLOOR, _WORD_PRIOR = 0.1, 0.01  # no topic may rule a term out


def refined(counts: Sparse, start: Floats, fixed: int, prior: float) -> tuple[Floats, int]:
    """Return the first `fixed` topics as they are, the rest refitted, and the number of steps."""
    topics = start.copy()
    topics[fixed:] += _START_FLOOR * topics[fixed:].mean() + np.finfo(np.float32).eps
    for _ in range(_STEPS):
        topics /= topics.sum(1, keepdims=True)
        shares = mixtures(counts, topics, prior).astype(np.float32)
        surprise = counts.copy()
        surprise.data /= product_at_cells(counts, shares, np.ascontiguousarray(topics.T))
        topics[fixed:] = topics[fixed:] * (surprise.T @ shares[:, fixed:]).T + _WORD_PRIOR
    return np.vstack([start[:fixed], unit_rows(topics[fixed:])]), _STEPS
