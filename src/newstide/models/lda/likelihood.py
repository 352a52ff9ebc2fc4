"""Texts under fixed LDA topics: their mixtures, and how likely they are."""

from typing import NamedTuple

import numpy as np

from newstide.models.lda import cvb
from newstide.models.lda.allocate import csr_parts, log_likelihood, row_blocks
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.simd import padded, padded_zeros
from newstide.numeric.threads import thread_map


class Likelihood(NamedTuple):
    log_likelihood: float
    tokens: float

    @property
    def perplexity(self) -> float:
        return float(np.exp(-self.log_likelihood / self.tokens)) if self.tokens else np.nan


def topic_counts(X: Sparse, basis: Floats, k: int, prior: Floats | float) -> Floats:
    """Return each text's expected tokens from each topic, as (texts, k).

    `basis` is (terms, topics) and padded. Its columns may have any scale.
    """
    topics, counts = padded_zeros(3, k), padded_zeros(X.shape[0], k)
    topics[cvb.OWN_PRIOR, :k] = prior
    topics[cvb.INVERSE_SIZE, :k] = 1 / basis.sum(0, dtype=np.float64)[:k]
    thread_map(
        lambda rows: cvb.fold_in(*csr_parts(X, rows), basis, topics, counts[rows]), row_blocks(X)
    )
    return counts[:, :k]


def mixtures(X: Sparse, topics: Floats, prior: Floats | float) -> Floats:
    """Return each text's topic shares, which sum to 1. `topics` is (k, terms)."""
    counts = topic_counts(X, padded(topics.T), len(topics), prior) + np.float64(prior)
    shares: Floats = counts / counts.sum(1, keepdims=True)
    return shares


def likelihood(X: Sparse, shares: Floats, topics: Floats) -> Likelihood:
    scaled = padded(shares / topics.sum(1, dtype=np.float64))
    return Likelihood(log_likelihood(X, scaled, padded(topics.T)), float(X.data.sum(dtype=float)))


def completion(
    X: Sparse, topics: Floats, prior: Floats | float, rng: np.random.Generator
) -> Likelihood:
    """Estimate each text's mixture from a random half of its tokens, and score the other half.

    Scoring the same tokens that gave the mixture would always favour more topics.
    """
    seen, unseen = X.copy(), X.copy()
    whole, fraction = np.divmod(X.data, 1)
    seen.data[:] = rng.binomial(whole.astype(np.int64), 0.5) + fraction * rng.integers(
        2, size=X.nnz
    )
    unseen.data -= seen.data
    seen.eliminate_zeros()
    return likelihood(unseen, mixtures(seen, topics, prior), topics)
