"""Non-negative matrix factorisation."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from newstide.arrays import Floats, Sparse
from newstide.models import nmf
from newstide.models.nnls import coefficients
from newstide.models.simd import padded


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """X ~ W @ components_, with both factors non-negative, under the Frobenius norm.

    `components_` is (n_components, features) with rows of unit length, and W holds each row's
    non-negative least-squares coefficients. The fit ends when an iteration adds less than `tol`
    of what is already explained. Arithmetic is float32; results have the input's type.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        tol: float = nmf.TOLERANCE,
        max_iter: int = nmf.MAX_ITER,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        matrix, dtype = self._validate(X, reset=True)
        k = matrix.shape[1] if self.n_components is None else self.n_components
        for name, value in (("n_components", k), ("max_iter", self.max_iter)):
            if not isinstance(value, Integral | int) or value < 1:
                raise ValueError(f"{name} must be a positive integer, not {value!r}.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        fitted = nmf.factorise(matrix, k, rng, self.max_iter, self.tol)
        self.components_ = fitted.H.astype(dtype, copy=False)
        self.n_components_ = self._n_features_out = k
        self.n_iter_ = fitted.iterations
        W, gain = self._solve(matrix, dtype)
        self.reconstruction_err_ = float(np.sqrt(max(nmf.squared_norm(matrix) - gain, 0)))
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

    def _validate(self, X: Any, reset: bool) -> tuple[Sparse, np.dtype[Any]]:
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)
        check_non_negative(X, "NMF (input X)")
        return nmf.as_float32_csr(X), X.dtype

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
