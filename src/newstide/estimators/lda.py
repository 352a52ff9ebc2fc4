"""Latent Dirichlet allocation."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from newstide.estimators.topic_estimator import TopicEstimator, check_positive_integers
from newstide.models.lda.allocate import MAX_ITER, TOLERANCE, allocate
from newstide.models.lda.likelihood import Likelihood, completion, mixtures
from newstide.numeric.arrays import Floats


class LDA(TopicEstimator):
    """Topics from a matrix of term counts, by collapsed variational Bayes.

    `components_` is (n_components, features): expected counts plus `topic_word_prior_`. A prior
    that is None is learnt from the data, and `doc_topic_prior_` has a value for each topic. The
    fit ends when an iteration moves under `tol` of the tokens to another topic.

    `score` and `perplexity` estimate each row's mixture from half of its tokens and score the
    other half, so they can choose `n_components`. scikit-learn's are of a lower bound instead.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITER,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        matrix, dtype = self._validate(X, reset=True)
        check_positive_integers(n_components=self.n_components, max_iter=self.max_iter)
        for name in ("doc_topic_prior", "topic_word_prior"):
            prior = getattr(self, name)
            if prior is not None and not (isinstance(prior, Real) and 1e-8 <= float(prior) <= 1e8):
                raise ValueError(f"{name} must be None or from 1e-8 to 1e8, not {prior!r}.")
        fitted = allocate(
            matrix,
            self.n_components,
            self._generator(),
            self.doc_topic_prior,
            self.topic_word_prior,
            self.max_iter,
            self.tol,
        )
        self.components_ = fitted.topics.astype(dtype, copy=False)
        self.doc_topic_prior_, self.topic_word_prior_ = fitted.topic_prior, fitted.term_prior
        self.n_iter_, self._n_features_out = fitted.iterations, self.n_components
        return self

    def transform(self, X: Any) -> Floats:
        """Return each row's topic mixture, which sums to 1. An empty row gets the prior's."""
        check_is_fitted(self)
        matrix, dtype = self._validate(X, reset=False)
        return mixtures(matrix, self.components_, self.doc_topic_prior_).astype(dtype)

    def score(self, X: Any, y: object = None) -> float:
        """Return the log-likelihood of a held-out half of each row's tokens."""
        return self._completion(X).log_likelihood

    def perplexity(self, X: Any) -> float:
        return self._completion(X).perplexity

    def _completion(self, X: Any) -> Likelihood:
        check_is_fitted(self)
        matrix, _ = self._validate(X, reset=False)
        return completion(matrix, self.components_, self.doc_topic_prior_, np.random.default_rng(0))
