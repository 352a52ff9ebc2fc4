"""How far topics agree with an outlet's sections."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import normalized_mutual_info_score

from newstide.analysis.sections import topics_by_section
from support.matrices import random_sparse


def test_agreement_is_normalised_mutual_information():
    weights = random_sparse(80, 50, density=0.3)[:, :6]
    sections = np.random.default_rng(0).choice(["Arts", "Sport", "World", ""], 80)
    found = topics_by_section(weights, pl.Series(sections))
    counted = (sections != "") & (weights.getnnz(axis=1) > 0)
    dense, sections = weights.toarray()[counted], sections[counted]
    assert found.agreement == pytest.approx(normalized_mutual_info_score(sections, dense.argmax(1)))
    np.testing.assert_allclose(
        found.shares[:, 0], dense[sections == found.sections[0]].mean(0), 1e-5
    )
    assert topics_by_section(weights, pl.Series(["Arts", "ARTS "] * 40)) is None
