"""Non-negative matrix factorisation of a sparse matrix: a start, and then the iterations."""

import numpy as np
from scipy import sparse

from newstide.memory import return_freed_memory
from newstide.models.nmf.alternation import Factor, alternate, squared_norm
from newstide.models.nmf.nndsvd import nndsvd
from newstide.models.nmf.sampling import (
    candidate_topics,
    carried_over,
    has_even_rows,
    is_large,
    sample_rows,
)
from newstide.models.protocol import FittedTopics, OnIteration
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.products import transposed
from newstide.numeric.threads import serial_blas

MAX_ITER, TOLERANCE = 200, 1e-4
# After a start from a sample, the same error is reached at a looser tolerance.
_LOOSER = 10


def as_float32_csr(X: Sparse) -> Sparse:
    X = sparse.csr_matrix(X, dtype=np.float32)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def factorise(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    max_iter: int = MAX_ITER,
    tolerance: float = TOLERANCE,
    on_iteration: OnIteration = lambda iteration, error: None,
) -> FittedTopics:
    """Fit k topics to a float32 CSR matrix, so that X is near W H, with W and H non-negative."""
    largest = X.data.max(initial=0)
    if largest and not 1e-3 < largest < 1e3:  # its fourth power must fit in a float32
        X = as_float32_csr(X / largest)
    with serial_blas():
        H = _topics_of_a_sample(X, k, rng) if is_large(X, k) and has_even_rows(X) else None
        XT = transposed(X)
        return_freed_memory()
        if H is None:
            W, HT = nndsvd(X, XT, k, rng)
        else:
            W, HT = carried_over(X, XT, H, k)
            tolerance *= _LOOSER
        factors = Factor(X, W, k), Factor(XT, HT, k)
        return alternate(*factors, squared_norm(X), max_iter, tolerance, on_iteration)


def _topics_of_a_sample(X: Sparse, k: int, rng: np.random.Generator) -> Floats:
    sample = sample_rows(X, k, rng)
    return factorise(sample, k, rng).H if is_large(sample, k) else candidate_topics(sample, k, rng)
