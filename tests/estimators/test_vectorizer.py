"""The Vectorizer as a scikit-learn estimator."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from newstide import Vectorizer


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_the_vectorizer_keeps_scikit_learns_conventions():
    from sklearn.utils import estimator_checks as checks

    check_estimator(Vectorizer())
    for check in (
        checks.check_no_attributes_set_in_init,
        checks.check_parameters_default_constructible,
        checks.check_get_params_invariance,
        checks.check_set_params,
    ):
        check("Vectorizer", Vectorizer())
    with pytest.raises(ValueError, match="not one string"):
        Vectorizer().fit("a single text")
