"""The products against SciPy's and NumPy's."""

import numpy as np
import pytest

from newstide.models.nmf import hals
from newstide.numeric.gram import gram
from newstide.numeric.products import multiply_in_place, sparse_dot, transposed
from newstide.numeric.simd import padded, padded_zeros
from support.matrices import random_sparse


@pytest.mark.parametrize("k", [1, 16, 17, 64, 96, 100, 200])
def test_the_sparse_product(k):
    X, dense = random_sparse(2500, 70), np.random.default_rng(0).random((70, k), np.float32)
    np.testing.assert_allclose(sparse_dot(X, padded(dense))[:, :k], X @ dense, rtol=1e-5)

    rounded, halves = padded(dense), padded_zeros(70, k, np.uint16)
    hals.round_to_bfloat16(rounded.view(np.uint32), halves)
    np.testing.assert_allclose(rounded[:, :k], dense, rtol=2**-8)
    np.testing.assert_allclose(sparse_dot(X, halves)[:, :k], X @ rounded[:, :k], rtol=1e-5)


def test_the_product_of_a_transpose_in_bands(monkeypatch):
    monkeypatch.setattr("newstide.numeric.products._BAND", 300)
    X, dense = (
        random_sparse(1000, 70),
        padded(np.random.default_rng(0).random((1000, 150), np.float32)),
    )
    used = padded(np.ones((70, 150)))
    np.testing.assert_allclose(sparse_dot(transposed(X), dense, used), X.T @ dense, rtol=1e-5)


def test_dense_products_in_blocks():
    rng = np.random.default_rng(0)
    tall, square = rng.random((9000, 5), np.float32), rng.random((5, 5))
    np.testing.assert_allclose(gram(tall), tall.T.astype(float) @ tall, rtol=1e-5)
    np.testing.assert_allclose(multiply_in_place(tall.copy(), square), tall @ square, rtol=1e-5)
