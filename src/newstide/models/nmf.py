"""X ~ W H with W, H >= 0, by HALS with extrapolation (Ang and Gillis, 2019)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from newstide.arrays import Floats, Sparse
from newstide.models.nndsvd import nndsvd
from newstide.models.nnls import descend_rows
from newstide.models.products import gram, sparse_dot
from newstide.models.simd import padded
from newstide.parallel import blocks, kernel, serial_blas, thread_map

MAX_ITER, TOLERANCE = 200, 1e-4
_SWEEPS = 1
_PATIENCE = 3
PARAMS = dict(b=0.5, g=1.05, gb=1.01, eta=1.5, sw=1, sh=1)


@dataclass(frozen=True)
class Factorisation:
    H: Floats  # (topics, terms); each row has unit length, or is zero
    error: float  # |X - W H| / |X|
    iterations: int


def as_float32_csr(X: Sparse) -> Sparse:
    X = sparse.csr_matrix(X, dtype=np.float32)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def squared_norm(X: Sparse) -> float:
    return float(np.square(X.data).sum(dtype=np.float64))


class _Factor:
    """W or H', with the extrapolated point that the other factor is fitted against."""

    def __init__(self, X: Sparse, start: Floats) -> None:
        self.X, self.ahead, self.solved = X, start, padded(start)
        self.target = padded(start)
        self.gram = gram(start)

    def update(self, other: "_Factor", momentum: float, sweeps: int) -> float:
        B, G = sparse_dot(self.X, other.ahead, self.target), padded(other.gram)

        def update_block(rows: slice) -> tuple[float, Floats]:
            block = self.ahead[rows]
            gain = descend_rows(block, G, B[rows], sweeps, 0.1)
            _extrapolate(block, self.solved[rows], np.float32(momentum))
            return gain, block.T @ block

        gains, grams = zip(*thread_map(update_block, blocks(len(B), 1024)), strict=True)
        self.gram = np.sum(grams, axis=0, dtype=np.float64)
        return float(sum(gains))


@kernel
def _extrapolate(ahead: Floats, solved: Floats, momentum: np.float32) -> None:
    for i in range(ahead.shape[0]):
        for j in range(ahead.shape[1]):
            new = ahead[i, j]
            ahead[i, j] = max(new + momentum * (new - solved[i, j]), np.float32(0))
            solved[i, j] = new


def factorise(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    max_iter: int = MAX_ITER,
    tolerance: float = TOLERANCE,
    on_iteration: Callable[[int, float], None] = lambda iteration, error: None,
) -> Factorisation:
    """X is float32 CSR. Stops when an iteration explains under `tolerance` more of X."""
    XT = X.T.tocsr()
    total = squared_norm(X) or 1.0
    p = PARAMS
    with serial_blas():
        W, HT = (_Factor(*side) for side in zip((X, XT), nndsvd(X, XT, k, rng), strict=True))
        momentum, ceiling = p["b"], 1.0
        gains = [0.0]
        for iteration in range(1, max_iter + 1):
            W.update(HT, momentum * (iteration > 1), p["sw"])
            gains.append(HT.update(W, momentum * (iteration > 1), p["sh"]))
            error = float(np.sqrt(max(1 - gains[-1] / total, 0)))
            on_iteration(iteration, error)
            if gains[-1] < gains[-2]:
                momentum, ceiling = momentum / p["eta"], momentum
            else:
                momentum, ceiling = min(ceiling, momentum * p["g"]), min(1, ceiling * p["gb"])
            if (
                iteration > _PATIENCE
                and abs(gains[-1] - gains[-1 - _PATIENCE]) <= _PATIENCE * tolerance * gains[-1]
            ):
                break
    H = np.ascontiguousarray(HT.solved[:, :k].T)
    lengths = np.sqrt(np.einsum("ij,ij->i", H, H, dtype=np.float64)).astype(np.float32)
    H /= np.where(lengths > 0, lengths, 1)[:, None]
    return Factorisation(H, error, iteration)
