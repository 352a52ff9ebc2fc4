import numpy as np
from scipy import sparse

from newstide.models.semantic import semantic_basis


def test_the_basis_spans_the_leading_singular_vectors_and_no_more_than_the_rank():
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(rng.random((60, 4)) @ rng.random((4, 40)), dtype=np.float32)
    basis = semantic_basis(X, X.T.tocsr(), 10, rng)
    exact = np.linalg.svd(X.toarray())[2][:4]
    np.testing.assert_allclose(abs(exact @ basis), np.eye(4), atol=0.01)
