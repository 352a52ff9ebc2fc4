"""What the stages need of any kind of topic model."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from newstide.arrays import Floats, Sparse
from newstide.models import nmf
from newstide.models.nnls import coefficients
from newstide.text.tfidf import tfidf


def fit_topics(
    kind: str,
    counts: Sparse,
    idf: Floats,
    topics: int,
    seed: int,
    on_iteration: Callable[[int, float], None] = lambda iteration, error: None,
) -> nmf.Factorisation:
    rng = np.random.default_rng(seed)
    return nmf.factorise(tfidf(counts, idf), topics, rng, on_iteration=on_iteration)


def topic_weights(
    kind: str, counts: Sparse, X: Sparse, basis: Floats, k: int
) -> tuple[Sparse, Floats]:
    """Each text's weights, which sum to 1 unless it has none, and its projections X H'.

    X is the TF-IDF of `counts`, and `basis` the padded H' of k topics.
    """
    W, projections, _ = coefficients(X, basis)
    sums = W.sum(1, keepdims=True)
    W /= np.where(sums > 0, sums, 1)
    return sparse.csr_matrix(W[:, :k]), projections[:, :k]
