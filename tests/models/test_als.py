"""Alternating least squares against the same steps in dense arithmetic."""

import numpy as np
import pytest

from newstide.models.nmf import als
from newstide.numeric.arrays import unit_rows
from support.matrices import random_sparse


def test_als_is_the_textbook_method():
    X = random_sparse(80, 50, density=0.3)
    dense, H = X.toarray().astype(float), np.random.default_rng(1).random((50, 4), np.float32).T
    for _ in range(3):
        W = np.linalg.lstsq(H.T, dense.T)[0].T.clip(0)
        H = np.linalg.lstsq(W, dense)[0].clip(0)
    fitted = als.factorise(X, 4, np.random.default_rng(1), max_iter=3)
    np.testing.assert_allclose(fitted.H, unit_rows(H), atol=1e-3)
    assert fitted.error == pytest.approx(
        np.linalg.norm(dense - W @ H) / np.linalg.norm(dense), 1e-4
    )
