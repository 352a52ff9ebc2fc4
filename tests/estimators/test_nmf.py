"""The NMF estimator, alone and inside scikit-learn."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from newstide import NMF, Vectorizer
from support.corpus import news
from support.matrices import random_sparse


@pytest.mark.parametrize("solver", ["cd", "als"])
def test_mean_squared_error_is_that_of_the_dense_product(solver):
    X, model = random_sparse(80, 50, density=0.3), NMF(5, solver=solver, random_state=0)
    residual = X.toarray() - model.fit_transform(X) @ model.components_
    assert model.mean_squared_error_ == pytest.approx(np.mean(residual**2), rel=1e-4)


@pytest.mark.slow
def test_als_passes_scikit_learns_checks():
    check_estimator(NMF(2, solver="als", max_iter=3))
    with pytest.raises(ValueError, match="solver"):
        NMF(solver="mu").fit(np.eye(2))


@pytest.mark.slow
@parametrize_with_checks([NMF(), NMF(2)])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_can_be_cloned_fitted_and_pickled():
    train, test = news(), news(seed=1)
    steps = make_pipeline(Vectorizer(ngram_range=(1, 2)), NMF(6), LogisticRegression())
    fitted = pickle.loads(pickle.dumps(clone(steps).fit(train["text"], train["section"])))
    assert fitted.score(test["text"], test["section"]) > 0.99
