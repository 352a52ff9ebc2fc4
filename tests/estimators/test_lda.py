"""The LDA estimator's conventions and parameters."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from newstide.estimators.lda import LDA


@pytest.mark.slow
def test_scikit_learns_checks_pass():
    check_estimator(LDA(3, max_iter=3))


@pytest.mark.parametrize("bad", [{"n_components": 0}, {"doc_topic_prior": -1}, {"max_iter": 0.5}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        LDA(**bad).fit(np.ones((3, 3)))


@pytest.mark.parametrize("X", [np.zeros((4, 3)), np.eye(1), np.eye(3) * 1e9, np.eye(3) * 1e-9])
def test_odd_matrices_give_mixtures(X):
    np.testing.assert_allclose(LDA(5, random_state=0).fit_transform(X).sum(1), 1)
