"""Non-negative sparse coding: each row of E is a sum of a few of the directions D.

E is (texts, dimensions) and D is (topics, dimensions), both with rows of unit length. The weights
W >= 0 minimise  |E - W D|^2 / 2 + PENALTY * sum(W).
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from newstide.models.dictionary import update_topics
from newstide.models.protocol import OnIteration
from newstide.numeric.arrays import Floats, Ints, Sparse, unit_rows
from newstide.numeric.nnls import descend_rows
from newstide.numeric.simd import padded
from newstide.numeric.threads import blocks, serial_blas, thread_map

PENALTY = 0.1
_MAX_ITER, _TOLERANCE = 40, 5e-4
_KMEANS_ITER, _SEEDING_TEXTS = 10, 10_000
_SWEEPS, _SWEEP_TOLERANCE = 200, 1e-2


def encode(E: Floats, D: Floats) -> tuple[Sparse, float]:
    """Return the best weights, and by how much they lower twice the objective."""
    return penalised_weights(lambda rows: E[rows] @ D.T, len(E), D @ D.T)


def penalised_weights(
    projections: Callable[[slice], Floats], texts: int, gram: Floats
) -> tuple[Sparse, float]:
    """Solve the lasso from the texts' products with the topics, and the topics' with each other."""
    G = padded(gram)

    def of_block(rows: slice) -> tuple[Sparse, float]:
        B = padded(projections(rows) - np.float32(PENALTY))
        W = np.zeros_like(B)
        gain = descend_rows(W, G, B, _SWEEPS, _SWEEP_TOLERANCE)
        return sparse.csr_matrix(W[:, : len(gram)]), gain

    with serial_blas():
        weights, gains = zip(*thread_map(of_block, blocks(texts)), strict=True)
    return sparse.vstack(weights, "csr"), float(sum(gains))


def relative_error(E: Floats, D: Floats, W: Sparse) -> float:
    """Return |E - W D| / |E|."""
    left = sum(float(np.square(E[rows] - W[rows] @ D).sum()) for rows in blocks(len(E)))
    return float(np.sqrt(left / (np.count_nonzero(E.any(1)) or 1)))


def learn_directions(
    E: Floats, start: Floats, fixed: int = 0, on_iteration: OnIteration = lambda step, error: None
) -> tuple[Floats, int]:
    """Alternate weights and directions, of which the first `fixed` do not move.

    Returns the directions and the number of iterations.
    """
    D, last = start.copy(), 0.0
    for iteration in range(1, _MAX_ITER + 1):
        W, gain = encode(E, D)
        on_iteration(iteration, float(np.sqrt(max(1 - gain / len(E), 0))))
        if gain - last <= _TOLERANCE * gain * (len(D) - fixed) / len(D):
            break
        free, last = W[:, fixed:].T.tocsr(), gain
        WW = (free @ W).toarray()
        with serial_blas():
            update_topics(D[fixed:], WW[:, fixed:], free @ E - WW[:, :fixed] @ D[:fixed], False)
    return D, iteration


def spherical_kmeans(E: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Return k centres of unit length, from a greedy k-means++ start."""
    with serial_blas():
        D = _seeds(E[rng.permutation(len(E))[:_SEEDING_TEXTS]], k, rng)
        for _ in range(_KMEANS_ITER):
            nearest = _nearest(E, D)
            members = np.ones(len(E), np.float32), (nearest, np.arange(len(E)))
            sums = sparse.csr_matrix(members, (k, len(E))) @ E
            D = np.where(sums.any(1, keepdims=True), unit_rows(sums), D)
    return D


def _nearest(E: Floats, D: Floats) -> Ints:
    return np.concatenate(thread_map(lambda rows: (E[rows] @ D.T).argmax(1), blocks(len(E))))


def _seeds(E: Floats, k: int, rng: np.random.Generator, tries: int = 6) -> Floats:
    """Draw texts that are far from the seeds so far, and keep the one that brings most nearer."""
    nearness, chosen = np.zeros(len(E), np.float32), []
    for _ in range(k):
        odds = np.maximum(1 - nearness, 1e-6).astype(float)
        drawn = rng.choice(len(E), tries, p=odds / odds.sum())
        candidates = np.maximum(E[drawn] @ E.T, nearness)
        chosen.append(drawn[best := candidates.sum(1).argmax()])
        nearness = candidates[best]
    return E[chosen]
