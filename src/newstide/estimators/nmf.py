"""Non-negative matrix factorisation."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from newstide.estimators.topic_estimator import TopicEstimator, check_positive_integers
from newstide.models.nmf import als
from newstide.models.nmf.alternation import squared_norm
from newstide.models.nmf.factorise import MAX_ITER, TOLERANCE, factorise
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.nnls import coefficients
from newstide.numeric.simd import padded


class NMF(TopicEstimator):
    """X ~ W @ components_, with both factors non-negative, under the Frobenius norm.

    `components_` is (n_components, features) with rows of unit length, and W holds each row's
    non-negative least-squares coefficients. The fit ends when an iteration adds less than `tol`
    of what is already explained. A large X whose rows are of like length starts from the topics of
    a sample of them, and then ends at ten times `tol`. Arithmetic is float32; results have the
    input's type.

    `solver` is "cd" (coordinate descent from an SVD start) or "als" (the textbook method: a random
    start, least squares, clip at zero). `reconstruction_err_` is |X - W H|, and
    `mean_squared_error_` its square over the number of cells; W H is never formed.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str = "cd",
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITER,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        matrix, dtype = self._validate(X, reset=True)
        k = matrix.shape[1] if self.n_components is None else self.n_components
        check_positive_integers(n_components=k, max_iter=self.max_iter)
        if self.solver not in ("cd", "als"):
            raise ValueError(f"solver must be 'cd' or 'als', not {self.solver!r}.")
        solve = als.factorise if self.solver == "als" else factorise
        fitted = solve(matrix, k, self._generator(), self.max_iter, self.tol)
        self.components_ = fitted.H.astype(dtype, copy=False)
        self.n_components_ = self._n_features_out = k
        self.n_iter_ = fitted.iterations
        W, gain = self._solve(matrix, dtype)
        self.reconstruction_err_ = float(np.sqrt(max(squared_norm(matrix) - gain, 0)))
        self.mean_squared_error_ = self.reconstruction_err_**2 / matrix.shape[0] / matrix.shape[1]
        return W

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._solve(*self._validate(X, reset=False))[0]

    def inverse_transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        product: Floats = check_array(X, accept_sparse=True) @ self.components_
        return product

    def _solve(self, matrix: Sparse, dtype: np.dtype[Any]) -> tuple[Floats, float]:
        W, _, gain = coefficients(matrix, padded(self.components_.T))
        return W[:, : self.n_components_].astype(dtype), gain
