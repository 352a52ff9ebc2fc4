"""A start for the NMF of a large matrix, from the topics of a sample of its rows.

A sample shows the large topics, but cannot tell which small ones matter most. So it is given more
topics than are wanted, and all the rows then choose among them. From there a fit needs a third of
the iterations that it would from the singular vectors.
"""

import numpy as np

from newstide.models.nmf.alternation import Factor, alternate, squared_norm
from newstide.models.nmf.nndsvd import nndsvd
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.products import Bands, transposed
from newstide.numeric.simd import padded_zeros
from newstide.numeric.threads import blocks, thread_map

# What a sample needs for each topic. Fewer than _FEWEST_TOPICS need as much as that many.
_ROWS, _NON_ZEROS, _COLUMNS, _FEWEST_TOPICS = 80, 20_000, 100, 100
_SMALLEST_SHARE, _LARGEST_SHARE = 1 / 6, 0.3
_CANDIDATES, _ITERATIONS = 1.4, 10
_LEAST_EVENNESS = 0.25  # Kish's effective number of rows, as a share of all


def sample_rows(X: Sparse, k: int, rng: np.random.Generator) -> Sparse:
    """Draw enough of a large matrix's rows to show k topics."""
    size = int(max(_share_needed(X, k), _SMALLEST_SHARE) * X.shape[0])
    return X[np.sort(rng.choice(X.shape[0], size, replace=False))]


def is_large(X: Sparse, k: int) -> bool:
    """Whether a minority of the rows would show k topics."""
    return _share_needed(X, k) <= _LARGEST_SHARE and _CANDIDATES * k < X.shape[1]


def has_even_rows(X: Sparse) -> bool:
    """Whether the rows are of like length. A sample would miss a few very long ones."""
    parts = thread_map(lambda rows: _squared_lengths(X, rows), blocks(X.shape[0]))
    squares = np.concatenate(parts, dtype=np.float64)
    return bool(squares.sum() ** 2 >= _LEAST_EVENNESS * len(squares) * (squares @ squares))


def _squared_lengths(X: Sparse, rows: slice) -> Floats:
    """Of those of the rows that are not empty."""
    starts = X.indptr[rows.start : rows.stop + 1]
    filled = starts[:-1][np.diff(starts) > 0]
    return np.add.reduceat(np.square(X.data[starts[0] : starts[-1]]), filled - starts[0])


def _share_needed(X: Sparse, k: int) -> float:
    return float(max(k, _FEWEST_TOPICS) * max(_ROWS / X.shape[0], _NON_ZEROS / max(X.nnz, 1)))


def candidate_topics(sample: Sparse, k: int, rng: np.random.Generator) -> Floats:
    """Return a rough H with more than k topics, from the sample's heaviest columns alone."""
    weights = np.bincount(sample.indices, np.square(sample.data), sample.shape[1])
    columns = np.sort(np.argsort(-weights, kind="stable")[: _COLUMNS * max(k, _FEWEST_TOPICS)])
    X, many = sample[:, columns], int(_CANDIDATES * k)
    XT = transposed(X)
    W, HT = nndsvd(X, XT, many, rng)
    rough = alternate(Factor(X, W, many), Factor(XT, HT, many), squared_norm(X), _ITERATIONS, 0)
    basis = np.zeros((sample.shape[1], many), np.float32)
    basis[columns] = rough.H.T
    return basis.T


def carried_over(X: Sparse, XT: Bands, H: Floats, k: int) -> tuple[Floats, Floats]:
    """Fit a sample's topics to all of X, and return a padded W and H' of the k most useful."""
    W = Factor(X, padded_zeros(X.shape[0], len(H)), len(H))
    HT = Factor(XT, _columns(H.T, np.arange(len(H))), len(H))
    W.update(HT, sweeps=3)
    HT.update(W, sweeps=2)
    if len(H) == k:
        return W.ahead, HT.ahead
    kept = most_useful(W.gram[: len(H), : len(H)], HT.gram[: len(H), : len(H)], k)
    return _columns(W.ahead, kept), _columns(HT.ahead, kept)


def most_useful(WTW: Floats, HHT: Floats, k: int) -> Ints:
    """Drop topics one by one, each time the one that the others could best stand in for.

    What is lost with topic j is the part of W[:, j] H[j] that the other columns of W and rows of H
    do not span. Its squared norm is 1 / (inv(W'W)[j, j] inv(HH')[j, j]).
    """
    ridged = (G + np.diag(1e-6 * np.diag(G) + 1e-20) for G in (WTW, HHT))
    inverses = [np.linalg.inv(G) for G in ridged]
    kept = np.ones(len(WTW), bool)
    for _ in range(len(kept) - k):
        j = np.where(kept, np.diag(inverses[0]) * np.diag(inverses[1]), -np.inf).argmax()
        kept[j] = False
        for inverse in inverses:  # becomes the inverse of the matrix without topic j
            inverse -= np.outer(inverse[j], inverse[j] / inverse[j, j])
    return np.flatnonzero(kept)


def _columns(A: Floats, chosen: Ints) -> Floats:
    copy = padded_zeros(len(A), len(chosen))
    thread_map(
        lambda rows: np.copyto(copy[rows, : len(chosen)], A[rows].take(chosen, 1)), blocks(len(A))
    )
    return copy
