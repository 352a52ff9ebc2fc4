"""A starting point for NMF from the leading singular vectors (Boutsidis and Gallopoulos, 2008)."""

import numpy as np

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.gram import gram
from newstide.numeric.products import Bands, multiply_in_place, sparse_dot
from newstide.numeric.simd import padded_zeros
from newstide.numeric.threads import blocks, thread_map

_POWER_ITERATIONS = 3
_SPARE_VECTORS = 8


def singular_vectors(
    X: Sparse, XT: Sparse | Bands, k: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return U and V S of the truncated SVD, padded, by randomised subspace iteration."""
    U = padded_zeros(X.shape[0], k + _SPARE_VECTORS)
    rng.random(out=U, dtype=np.float32)
    U -= 0.5
    V = sparse_dot(XT, U)
    for _ in range(_POWER_ITERATIONS):
        sparse_dot(X, V, U)
        # Whitening through the small Gram matrix replaces QR, and survives a low rank.
        values, vectors = np.linalg.eigh(gram(U))
        scale = np.where(values > 1e-7 * values[-1], values, np.inf) ** -0.5
        sparse_dot(XT, multiply_in_place(U, vectors * scale), V)
    rotation = np.linalg.eigh(gram(V))[1][:, ::-1]
    return multiply_in_place(U, rotation), multiply_in_place(V, rotation)


def nndsvd(
    X: Sparse, XT: Sparse | Bands, k: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return a padded starting W and H', from the positive parts of the singular vectors.

    Each pair of vectors takes the sign that makes those parts larger.
    """
    U, V = (A[:, :k] for A in singular_vectors(X, XT, k, rng))
    (u_plus, u_minus), (v_plus, v_minus) = _signed_squares(U), _signed_squares(V)
    sign = np.where(u_plus * v_plus >= u_minus * v_minus, 1, -1).astype(np.float32)
    return _positive_part(U, sign), _positive_part(V, sign)


def _signed_squares(A: Floats) -> Floats:
    def of_block(rows: slice) -> list[Floats]:
        return [np.square(side(A[rows], 0)).sum(0) for side in (np.maximum, np.minimum)]

    squares: Floats = np.sum(thread_map(of_block, blocks(len(A))), axis=0, dtype=np.float64)
    return squares


def _positive_part(A: Floats, sign: Floats) -> Floats:
    part = padded_zeros(*A.shape)
    thread_map(
        lambda rows: np.maximum(A[rows] * sign, 0, out=part[rows, : A.shape[1]]), blocks(len(A))
    )
    return part
