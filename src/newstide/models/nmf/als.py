"""NMF by alternating least squares: start at random, solve for each factor, and clip at zero."""

import numpy as np

from newstide.models.nmf.alternation import squared_norm
from newstide.models.nmf.factorise import MAX_ITER, TOLERANCE, as_float32_csr
from newstide.models.protocol import FittedTopics
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.gram import gram
from newstide.numeric.products import sparse_dot, transposed
from newstide.numeric.simd import padded
from newstide.numeric.threads import blocks, serial_blas, thread_map

_PATIENCE = 5


def _solve(B: Floats, G: Floats) -> Floats:
    """Return B G^-1, clipped at zero. A pseudo-inverse is used because a topic may be empty."""
    inverse, solved = np.linalg.pinv(G, 1e-6, hermitian=True).astype(np.float32), padded(B)
    thread_map(lambda rows: np.maximum(B[rows] @ inverse, 0, out=solved[rows]), blocks(len(B)))
    return solved


def _unit_columns(A: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->j", A, A))
    A /= np.where(lengths > 0, lengths, 1)
    return A


def factorise(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    max_iter: int = MAX_ITER,
    tolerance: float = TOLERANCE,
) -> FittedTopics:
    """Fit k topics to a float32 CSR matrix.

    Clipping can raise the error, so the result is the best iteration and not always the last.
    """
    X = as_float32_csr(X / (X.data.max(initial=0) or 1))
    XT, total = transposed(X), squared_norm(X) or 1.0
    best = HT = _unit_columns(padded(rng.random((X.shape[1], k), np.float32)))
    gains: list[float] = []
    with serial_blas():
        while len(gains) < max_iter:
            W = _unit_columns(_solve(sparse_dot(X, HT), gram(HT)))
            B, G = sparse_dot(XT, W), gram(W)
            HT = _solve(B, G)
            # |X|^2 - |X - W H|^2 = 2 <X'W, H'> - <W'W, H H'>, so W H is never formed.
            gains.append(2 * np.einsum("ij,ij->", B, HT, dtype=float) - np.vdot(G, gram(HT)))
            HT = _unit_columns(HT)
            if gains[-1] == max(gains):
                best = HT
            recent = gains[-_PATIENCE:]
            if len(gains) > _PATIENCE and np.ptp(recent) <= tolerance * abs(total - gains[-1]) / 10:
                break
    error = float(np.sqrt(max(1 - max(gains) / total, 0)))
    return FittedTopics(np.ascontiguousarray(best[:, :k].T), error, len(gains))
