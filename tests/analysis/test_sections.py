"""How far topics agree with an outlet's sections."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from newstide.analysis.sections import topics_by_section
from support.matrices import random_sparse


def test_agreement_is_normalised_mutual_information():
    weights = random_sparse(80, 50, density=0.3)[:, :6]
    sections = np.random.default_rng(0).choice(["Arts", "Sport", "World", ""], 80)
    found = topics_by_section(weights, pl.Series(sections))
    counted = (sections != "") & (weights.getnnz(axis=1) > 0)
    dense = weights.toarray()
    expected = normalized_mutual_info_score(sections[counted], dense[counted].argmax(1))
    assert found.agreement == pytest.approx(expected)
    for name, shares in zip(found.sections, found.shares.T, strict=True):
        np.testing.assert_allclose(shares, dense[sections == name].mean(0), 1e-5)
    assert topics_by_section(weights, pl.Series(["Arts", "Arts ", None, ""] * 20)) is None


def test_articles_with_no_section_are_counted_but_not_compared():
    weights = sparse.csr_matrix([[1.0, 0], [0, 1], [0, 0], [1, 0], [1, 0], [0, 1]])
    found = topics_by_section(weights, pl.Series(["Arts", "Sport", "Sport", None, " ", ""]))

    assert (found.sections, found.sizes.tolist()) == (["Sport", "Arts", ""], [2, 1, 3])
    assert found.dominant.tolist() == [[0, 1, 2], [1, 0, 1]]
    np.testing.assert_allclose(found.shares, [[0, 1, 2 / 3], [0.5, 0, 1 / 3]])
    assert (found.agreement, found.purity) == pytest.approx((1, 1))
