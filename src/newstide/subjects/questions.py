"""Choose the articles whose answers would do most to settle a subject's line.

Asking only about the most uncertain articles spends answers on outliers. So among those, each next
one is that which most lowers the variance of the periods' shares: a greedy A-optimal design, under
the Laplace approximation of the regression.
"""

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.fixed_point import FixedPointMatrix
from newstide.numeric.threads import serial_blas
from newstide.subjects.learner import FEATURE_VARIANCE, INTERCEPT_VARIANCE, Learnt

_CANDIDATES, _MOST_DESIGNED = 1000, 100
_LEAST_ARTICLES, _MOST_SPANS = 30, 150
_SHAPE = 0.8  # so much of the spans' mean is ignored: a line's shape matters more than its level
_OWN_VARIANCE = 2.0  # of an article's log odds, from its keywords, which teach little about others


def span_means(period_of: Ints) -> Sparse:
    """A matrix that averages the articles over spans of periods, none of them very small."""
    dated = np.flatnonzero(period_of >= 0) if (period_of >= 0).any() else np.arange(len(period_of))
    periods = np.maximum(period_of[dated], 0)
    filled = np.cumsum(np.minimum(np.bincount(periods), _LEAST_ARTICLES))
    size = max(_LEAST_ARTICLES, -(-filled[-1] // _MOST_SPANS))
    _, spans, counts = np.unique((filled[periods] - 1) // size, False, True, True)
    shape = len(counts), len(period_of)
    return sparse.csr_matrix((1 / counts[spans], (spans, dated)), shape, np.float32)


def next_questions(
    learnt: Learnt,
    dense: Floats | FixedPointMatrix,
    spans: Sparse,
    eligible: Bools,
    count: int,
    rng: np.random.Generator,
) -> Ints:
    """Choose `count` rows. `dense` has the features, and `spans` comes from `span_means`."""
    variance = (learnt.probabilities * (1 - learnt.probabilities)).astype(np.float32)
    rows = np.flatnonzero(eligible)
    rows = rows[
        np.argsort(rng.exponential(size=len(rows)) / (variance[rows].astype(float) + 1e-9) ** 2)
    ]
    candidates = rows[:_CANDIDATES]
    with serial_blas():
        places = _design(learnt, dense, spans, variance, candidates, min(count, _MOST_DESIGNED))
    return np.concatenate([candidates[places], np.delete(rows, places)])[:count]


def _design(
    learnt: Learnt,
    dense: Floats | FixedPointMatrix,
    spans: Sparse,
    variance: Floats,
    candidates: Ints,
    count: int,
) -> Ints:
    intercept = (INTERCEPT_VARIANCE / FEATURE_VARIANCE) ** 0.5

    def features(rows: Ints) -> Floats:
        return np.column_stack([dense[rows], np.full(len(rows), intercept)])

    weighted = spans.multiply(variance).tocsr()
    slopes = np.column_stack(
        [weighted @ dense, intercept * (spans @ variance)]
    )  # of each span's share
    slopes -= _SHAPE * slopes.mean(0)
    seen, asked = features(learnt.examples) * learnt.sqrt_curvature[:, None], features(candidates)
    precision = seen.T @ seen + np.eye(seen.shape[1]) / FEATURE_VARIANCE
    solved = np.linalg.solve(precision, asked.T).T
    # The covariances of the candidates' answers with the shares, and with each other.
    with_shares = solved @ slopes.T
    covariance = solved @ asked.T + np.diag(1 / (variance[candidates] + 1e-6) + _OWN_VARIANCE)
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = np.square(with_shares).sum(1) / np.maximum(np.diag(covariance), 1e-9)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        regression = covariance[:, best] / covariance[best, best]
        with_shares -= np.outer(regression, with_shares[best])
        covariance -= np.outer(regression, covariance[best])
    return np.array(chosen, np.int64)
