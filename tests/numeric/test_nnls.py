"""Non-negative least squares against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import nnls

from newstide.numeric.nnls import coefficients
from newstide.numeric.simd import padded
from support.matrices import random_sparse


def test_coefficients_are_the_non_negative_least_squares_solution():
    X, H = random_sparse(50, 300), random_sparse(25, 300, 1).toarray()
    W, _, _ = coefficients(X, padded(H.T))
    np.testing.assert_allclose(W[:, :25], [nnls(H.T, x)[0] for x in X.toarray()], atol=1e-4)


def test_an_empty_topic_gets_no_weight_and_the_gain_is_the_fall_in_squared_error():
    X, H = random_sparse(20, 100), random_sparse(5, 100, 1).toarray()
    H[2] = 0
    W, _, gain = coefficients(X, padded(H.T))
    assert not W[:, 2].any()
    dense = X.toarray()
    assert gain == pytest.approx((dense**2).sum() - ((dense - W[:, :5] @ H) ** 2).sum(), 1e-3)
