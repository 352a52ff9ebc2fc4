"""What the stages need of any kind of topic model."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from newstide.models.nmf import factorise as nmf
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.nnls import coefficients
from newstide.numeric.products import gram, sparse_dot
from newstide.numeric.simd import padded
from newstide.numeric.threads import serial_blas
from newstide.text.tfidf import tfidf

_LEAST_TOKENS = 0.05
_ALWAYS_KEPT = 3  # the dominant, secondary and tertiary topics


def fit_topics(
    kind: str,
    counts: Sparse,
    idf: Floats,
    topics: int,
    seed: int,
    on_iteration: Callable[[int, float], None] = lambda iteration, error: None,
) -> nmf.Factorisation:
    """LDA's `error` is its perplexity on these texts."""
    rng = np.random.default_rng(seed)
    if kind != "lda":
        return nmf.factorise(tfidf(counts, idf), topics, rng, on_iteration=on_iteration)
    from newstide.models.lda.allocate import allocate

    fitted = allocate(counts, topics, rng, on_iteration=on_iteration)
    return nmf.Factorisation(unit_rows(fitted.topics), fitted.perplexity, fitted.iterations)


def relative_error(X: Sparse, H: Floats) -> float:
    """|X - W H| / |X| for the best non-negative W."""
    *_, gain = coefficients(X, padded(H.T))
    return float(np.sqrt(max(1 - gain / (nmf.squared_norm(X) or 1), 0)))


def mixture_prior(k: int) -> float:
    """One token's worth in all, so that even a headline's mixture follows its own words."""
    return 1 / k


class Weigher:
    """Gives texts their weights under fixed topics. `basis` is H', of (terms, topics)."""

    def __init__(self, kind: str, basis: Floats) -> None:
        self.kind, self.k, self.basis = kind, basis.shape[1], basis
        with serial_blas():
            self.gram = None if kind == "lda" else gram(basis)

    @cached_property
    def _padded(self) -> Floats:
        return padded(self.basis)

    def __call__(self, counts: Sparse, X: Sparse) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections X H'.

        X is the TF-IDF of `counts`.
        """
        if self.kind == "lda":
            W, projections = _lda_counts(counts, self._padded, self.k), sparse_dot(X, self._padded)
        elif 0 < X.nnz < len(self.basis) / 10:  # a short text need not wait for the whole copy
            used = np.unique(X.indices)
            W, projections, _ = coefficients(X[:, used], padded(self.basis[used]), self.gram)
        else:
            W, projections, _ = coefficients(X, self._padded, self.gram)
        sums = W.sum(1, keepdims=True)
        W /= np.where(sums > 0, sums, 1)
        return sparse.csr_matrix(W[:, : self.k]), projections[:, : self.k]


def _lda_counts(counts: Sparse, basis: Floats, k: int) -> Floats:
    """Counts plus prior. A topic with nothing but the prior is left out, so weights stay sparse."""
    from newstide.models.lda.likelihood import topic_counts

    found = topic_counts(counts, basis, k, mixture_prior(k))
    place = -min(k, _ALWAYS_KEPT)
    least = np.minimum(np.partition(found, place)[:, [place]], _LEAST_TOKENS)
    kept = (found >= least) & found.any(1, keepdims=True)
    return (found + np.float32(mixture_prior(k))) * kept
