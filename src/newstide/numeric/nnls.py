"""Non-negative least squares by coordinate descent, one row at a time.

Each row w minimises |x - w H|^2, given G = H H' and b = x H'. The slope b - w G is kept up to
date, so a coordinate that stays at zero (most do) costs one comparison.
"""

import numpy as np

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.gram import gram
from newstide.numeric.kernels import kernel
from newstide.numeric.products import add_combination, sparse_dot
from newstide.numeric.simd import LANES, add, load, multiply, padded, store
from newstide.numeric.threads import blocks, serial_blas, thread_map

_EXACT_SWEEPS, _EXACT_TOLERANCE = 2000, 1e-6


def descend(W: Floats, G: Floats, B: Floats, sweeps: int, tolerance: float) -> float:
    """Improve W in place, and return the gain, which is |X|^2 - |X - W H|^2."""
    square = padded(G)
    return sum(
        thread_map(
            lambda rows: descend_rows(W[rows], square, B[rows], sweeps, tolerance), blocks(len(W))
        )
    )


def coefficients(X: Sparse, basis: Floats, G: Floats | None = None) -> tuple[Floats, Floats, float]:
    """Return the best W >= 0, X H' and the gain. `basis` is H', padded, and G is H H'."""
    with serial_blas():
        B = sparse_dot(X, basis)
        W = np.zeros_like(B)
        G = gram(basis) if G is None else G
        return W, B, descend(W, G, B, _EXACT_SWEEPS, _EXACT_TOLERANCE)


@kernel
def inverse_diagonal(G: Floats) -> Floats:
    """Return 1 / G[j, j] for each topic, or zero for an empty one, which then takes no step."""
    inverse = np.zeros(G.shape[1], np.float32)
    for j in range(len(G)):
        if G[j, j] > 0:
            inverse[j] = 1 / G[j, j]
    return inverse


@kernel
def descend_rows(W: Floats, G: Floats, B: Floats, sweeps: int, tolerance: float) -> float:
    """Sweep each row until its largest step is at most `tolerance` times its first sweep's."""
    k = W.shape[1]
    inverse = inverse_diagonal(G)
    slope = np.empty((1, k), np.float32)
    indices, scales = np.empty(k, np.int32), np.empty(k, np.float32)
    gain = 0.0
    for i in range(len(W)):
        used = 0
        for j in range(k):
            slope[0, j] = B[i, j]
            indices[used], scales[used] = j, -W[i, j]
            used += W[i, j] != 0
        add_combination(slope, 0, G, indices[:used], scales[:used], 0, k)
        first = np.float32(0)
        for sweep in range(sweeps):
            largest = np.float32(0)
            for j in range(k):
                step = max(slope[0, j] * inverse[j], -W[i, j])
                if step != 0:
                    W[i, j] += step
                    for at in range(0, G.shape[1], LANES):
                        change = multiply(load(G, j, at), -step)
                        store(slope, 0, at, add(load(slope, 0, at), change))
                    largest = max(largest, abs(step))
            if sweep == 0:
                first = largest
            if largest <= tolerance * first:
                break
        for j in range(k):
            gain += W[i, j] * (B[i, j] + slope[0, j])
    return gain
