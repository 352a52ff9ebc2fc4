"""Sparse coding of embeddings, against scikit-learn's solvers and planted topics."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, Lasso

from newstide.models.embedding import model, sparse_coding
from newstide.models.protocol import TextFeatures, TopicSet
from newstide.numeric.arrays import unit_rows

rng = np.random.default_rng(0)
D = unit_rows(rng.normal(size=(8, 40)).astype(np.float32))
PAIRS = np.array([rng.choice(8, 2, replace=False) for _ in range(600)])
E = unit_rows(D[PAIRS[:, 0]] + 0.5 * D[PAIRS[:, 1]] + rng.normal(0, 0.03, (600, 40)).astype("f"))


def test_the_weights_are_the_non_negative_lasso():
    lasso = Lasso(sparse_coding.PENALTY / 40, positive=True, fit_intercept=False)
    weights, _ = sparse_coding.encode(E[:30], D)
    assert weights.toarray() == pytest.approx(lasso.fit(D.T, E[:30].T).coef_, abs=0.01)


def test_a_text_is_weighed_by_the_elastic_net_of_its_vector_and_its_terms():
    H = unit_rows(rng.random((8, 25), np.float32) ** 4)
    counts = sparse.csr_matrix(rng.poisson(0.3, (30, 25)).astype(np.float32))
    texts = TextFeatures(counts, np.ones(25, np.float32), E[:30])
    topics = TopicSet(H, directions=D, centre=np.zeros(40, np.float32))
    weights, _ = model.MODEL.transform(topics)(texts)

    def joined(vectors, terms):
        return np.hstack(
            [vectors * (1 - model._TERMS_SHARE) ** 0.5, terms * model._TERMS_SHARE**0.5]
        )

    both = sparse_coding.PENALTY + model._RIDGE
    net = ElasticNet(
        both / 65, l1_ratio=sparse_coding.PENALTY / both, positive=True, fit_intercept=False
    )
    expected = net.fit(joined(D, H).T, joined(E[:30], texts.X.toarray()).T).coef_
    assert weights == pytest.approx(expected, abs=0.002)
    assert weights.any(1).all()


def test_planted_directions_are_found_among_their_mixtures():
    start = sparse_coding.spherical_kmeans(E, 8, np.random.default_rng(1))
    found, _ = sparse_coding.learn_directions(E, start)
    assert (D @ found.T).max(1).min() > max(0.97, (D @ start.T).max(1).min())
