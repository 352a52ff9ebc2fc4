"""NMF of TF-IDF, as a kind of topic model."""

import numpy as np

from newstide.models.protocol import (
    FittedTopics,
    OnIteration,
    TextFeatures,
    TopicModel,
    TopicSet,
    Transform,
)
from newstide.models.weights import trace_level
from newstide.numeric.arrays import Floats, unit_rows


class NmfModel:
    method = "non-negative matrix factorisation of TF-IDF"
    error_name, error_label = "error", "Fit error"
    embeds = False

    def fit(
        self,
        texts: TextFeatures,
        topics: int,
        seed: int,
        on_iteration: OnIteration = lambda iteration, error: None,
    ) -> FittedTopics:
        from newstide.models.nmf.factorise import factorise

        X = texts.factorised
        del texts  # frees the counts, unless the caller holds them
        return factorise(X, topics, np.random.default_rng(seed), on_iteration=on_iteration)

    def extend(self, texts: TextFeatures, kept: TopicSet, more: int, seed: int) -> FittedTopics:
        from newstide.models.nmf.extension import extend

        return extend(texts.factorised, kept.H, more, np.random.default_rng(seed))

    def fit_with_scikit_learn(self, texts: TextFeatures, topics: int, seed: int) -> TopicSet:
        from sklearn.decomposition import NMF

        return TopicSet(unit_rows(NMF(topics, random_state=seed).fit(texts.factorised).components_))

    def transform(self, topics: TopicSet) -> Transform:
        from newstide.models.nmf.least_squares import LeastSquares

        solve = LeastSquares(topics.H.T)
        return lambda texts: solve(texts.factorised)

    def without_traces(self, W: Floats, of_passages: bool) -> Floats:
        """Soft thresholding: a weight just above the trace level counts for nearly nothing too.

        Passages lose half as much, since a long text touches on a subject in many of them.
        """
        shrunk: Floats = np.maximum(W - trace_level(W) / (2 if of_passages else 1), 0)
        return shrunk

    def errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        from newstide.models.nmf.least_squares import relative_error

        X = texts.factorised
        error = relative_error(X, topics.H)
        mean_square = np.square(X.data).sum(dtype=float) / X.shape[0] / X.shape[1]
        return {"error": error, "mean_squared_error": error**2 * mean_square}

    def held_out_errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        return {"error": self.errors(texts, topics)["error"]}


MODEL: TopicModel = NmfModel()
