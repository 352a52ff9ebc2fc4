"""NMF's iterations: hierarchical alternating least squares, extrapolated (Ang and Gillis, 2019)."""

from functools import partial
from typing import Any

import numpy as np

from newstide.models.nmf import hals
from newstide.models.protocol import FittedTopics, OnIteration
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.products import Bands, sparse_dot
from newstide.numeric.simd import padded, padded_zeros
from newstide.numeric.threads import blocks, thread_map

_MOMENTUM = 0.45  # from about 0.5, the two factors push each other into oscillation
_PATIENCE = 3
_BLOCK, _ROWS_AT_ONCE = 1024, 1 << 16  # the second bounds the memory that products take
_ROUNDING_IS_SMALL = 0.2  # above this relative error, rounding to bfloat16 does no harm


def squared_norm(X: Sparse) -> float:
    return float(np.einsum("i,i->", X.data, X.data, dtype=np.float64))


class Factor:
    """One factor, W or H', with the extrapolated point that the other is fitted against.

    The sparse products are limited by memory speed, so they read a bfloat16 copy of that point. The
    point itself is rounded to match, which keeps each step an exact least-squares step.
    """

    def __init__(self, X: Sparse | Bands, start: Floats, k: int) -> None:
        self.X, self.k = X, k
        self.ahead, self.solved = start, padded_zeros(*start.shape)
        self._target = padded_zeros(min(len(start), _ROWS_AT_ONCE), k)
        self._operand = self._halves = padded_zeros(len(start), k, np.uint16)
        grams = thread_map(lambda rows: self._gram_of(rows, True), blocks(len(start), _BLOCK))
        self.gram: Any = np.sum(grams, axis=0, dtype=np.float64)

    def update(
        self, other: "Factor", momentum: float = 0, rounded: bool = True, sweeps: int = 1
    ) -> float:
        """Update this factor with the other held fixed.

        After one sweep, the result is |X|^2 minus the squared error.
        """
        G, results = padded(other.gram), []

        def update_block(first: int, B: Floats, own: slice) -> tuple[float, Floats]:
            rows = slice(first + own.start, first + own.stop)
            block = self.ahead[rows], self.solved[rows], B[own]
            gains = [hals.step(*block, G, self.k, np.float32(momentum)) for _ in range(sweeps)]
            return gains[0], self._gram_of(rows, rounded)

        for first in range(0, len(self.ahead), _ROWS_AT_ONCE):
            B = sparse_dot(self.X, other._operand, self._target[: len(self.ahead) - first], first)
            results += thread_map(partial(update_block, first, B), blocks(len(B), _BLOCK))
        gains, grams = zip(*results, strict=True)
        gain = sum(gains) - np.vdot(self.gram, other.gram)
        self.gram = np.sum(grams, axis=0, dtype=np.float64)
        self._operand = self._halves if rounded else self.ahead
        return float(gain)

    def _gram_of(self, rows: slice, rounded: bool) -> Floats:
        block = self.ahead[rows]
        if rounded:
            hals.round_to_bfloat16(block.view(np.uint32), self._halves[rows])
        return block.T @ block


def alternate(
    W: Factor,
    HT: Factor,
    total: float,
    max_iter: int,
    tolerance: float,
    on_iteration: OnIteration = lambda iteration, error: None,
) -> FittedTopics:
    """Update each factor in turn. `total` is |X|^2.

    It stops when an iteration improves the explained part of that by less than `tolerance` of it.
    """
    momentum, total = _MOMENTUM, total or 1.0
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
    return FittedTopics(_unit_columns(HT.solved[:, : HT.k]).T, error, iteration)


def _unit_columns(A: Floats) -> Floats:
    parts, unit = blocks(len(A)), np.empty(A.shape, np.float32)
    squares = thread_map(lambda rows: np.square(A[rows]).sum(0, np.float64), parts)
    lengths = np.sqrt(np.sum(squares, axis=0)).astype(np.float32)
    thread_map(lambda rows: np.divide(A[rows], lengths + (lengths == 0), unit[rows]), parts)
    return unit
