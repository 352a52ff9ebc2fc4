"""The base class of the topic estimators, which take a non-negative (texts, terms) matrix."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_non_negative, validate_data

from newstide.models.nmf.factorise import as_float32_csr
from newstide.numeric.arrays import Sparse


class TopicEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def _validate(self, X: Any, reset: bool) -> tuple[Sparse, np.dtype[Any]]:
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset)
        check_non_negative(X, f"{type(self).__name__} (input X)")
        return as_float32_csr(X), X.dtype

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def check_positive_integers(**parameters: object) -> None:
    for name, value in parameters.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a positive integer, not {value!r}.")
