"""NMF by hierarchical alternating least squares (HALS), extrapolated (Ang and Gillis, 2019)."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from newstide.models.nmf import hals
from newstide.models.nmf.nndsvd import nndsvd
from newstide.models.protocol import FittedTopics
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.products import Bands, gram, sparse_dot, transposed
from newstide.numeric.simd import padded, padded_zeros
from newstide.numeric.threads import blocks, serial_blas, thread_map

MAX_ITER, TOLERANCE = 200, 1e-4
_MOMENTUM = 0.45  # from about 0.5, the two factors push each other into oscillation
_PATIENCE = 3
_ROUNDING_IS_SMALL = 0.2  # above this relative error, rounding to bfloat16 does no harm


def as_float32_csr(X: Sparse) -> Sparse:
    X = sparse.csr_matrix(X, dtype=np.float32)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def squared_norm(X: Sparse) -> float:
    return float(np.einsum("i,i->", X.data, X.data, dtype=np.float64))


class _Factor:
    """One factor, W or H', with the extrapolated point that the other is fitted against.

    The sparse products are limited by memory speed, so they read a bfloat16 copy of that point. The
    point itself is rounded to match, which keeps each step an exact least-squares step.
    """

    def __init__(self, X: Sparse | Bands, start: Floats, k: int) -> None:
        self.X, self.k = X, k
        self.ahead, self.solved, self.target = start, padded(start), padded_zeros(*start.shape)
        self.halves = padded_zeros(len(start), k, np.uint16)
        self.operand, self.gram = start, gram(start)

    def update(self, other: "_Factor", momentum: float, rounded: bool) -> float:
        """Update this factor with the other held fixed. Return  X ^2 minus the squared error."""
        B, G = sparse_dot(self.X, other.operand, self.target), padded(other.gram)

        def update_block(rows: slice) -> tuple[float, Floats]:
            block = self.ahead[rows]
            gain = hals.step(block, self.solved[rows], B[rows], G, self.k, np.float32(momentum))
            if rounded:
                hals.round_to_bfloat16(block.view(np.uint32), self.halves[rows])
            return gain, block.T @ block

        gains, grams = zip(*thread_map(update_block, blocks(len(B), 1024)), strict=True)
        gain = sum(gains) - np.vdot(self.gram, other.gram)
        self.gram = np.sum(grams, axis=0, dtype=np.float64)
        self.operand = self.halves if rounded else self.ahead
        return float(gain)


def factorise(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    max_iter: int = MAX_ITER,
    tolerance: float = TOLERANCE,
    on_iteration: Callable[[int, float], None] = lambda iteration, error: None,
) -> FittedTopics:
    """Fit k topics to a float32 CSR matrix, so that X is near W H, with W and H non-negative.

    It stops when an iteration improves the explained part of  X ^2 by less than `tolerance` of it.
    """
    largest = X.data.max(initial=0)
    if largest and not 1e-3 < largest < 1e3:  # its fourth power must fit in a float32
        X = as_float32_csr(X / largest)
    XT = transposed(X)
    total = squared_norm(X) or 1.0
    with serial_blas():
        W, HT = (_Factor(*side, k) for side in zip((X, XT), nndsvd(X, XT, k, rng), strict=True))
        momentum = _MOMENTUM
        gains, error = [0.0], 1.0
        for iteration in range(1, max_iter + 1):
            # The start is not a solution, so the first step is not extrapolated.
            pace = momentum if iteration > 1 else 0, error > _ROUNDING_IS_SMALL
            W.update(HT, *pace)
            gains.append(HT.update(W, *pace))
            error = float(np.sqrt(max(1 - gains[-1] / total, 0)))
            on_iteration(iteration, error)
            momentum = min(_MOMENTUM, momentum * (1.02 if gains[-1] >= gains[-2] else 0.8))
            recent = gains[-1 - _PATIENCE :]
            # Near an exact fit, what is left to explain is the scale that matters.
            scale = max(min(gains[-1], total - gains[-1]), 1e-3 * total)
            if max(recent) - min(recent) <= _PATIENCE * tolerance * scale:
                break
    H = np.ascontiguousarray(HT.solved[:, :k].T)
    lengths = np.sqrt(np.einsum("ij,ij->i", H, H, dtype=np.float64)).astype(np.float32)
    H /= np.where(lengths > 0, lengths, 1)[:, None]
    return FittedTopics(H, error, iteration)
