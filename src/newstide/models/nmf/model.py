"""NMF of TF-IDF, as a kind of topic model."""

import numpy as np

from newstide.models.protocol import FittedTopics, OnIteration, TopicModel, Transform
from newstide.models.weights import trace_level
from newstide.numeric.arrays import Floats, Sparse, unit_rows


class NmfModel:
    method = "non-negative matrix factorisation of sublinear TF-IDF"
    error_name, error_label = "error", "Fit error"

    def fit(
        self,
        counts: Sparse,
        idf: Floats,
        topics: int,
        seed: int,
        on_iteration: OnIteration = lambda iteration, error: None,
    ) -> FittedTopics:
        from newstide.models.nmf.factorise import factorise
        from newstide.text.tfidf import tfidf

        rng = np.random.default_rng(seed)
        return factorise(tfidf(counts, idf), topics, rng, on_iteration=on_iteration)

    def fit_with_scikit_learn(self, counts: Sparse, idf: Floats, topics: int, seed: int) -> Floats:
        from sklearn.decomposition import NMF

        from newstide.text.tfidf import tfidf

        return unit_rows(NMF(topics, random_state=seed).fit(tfidf(counts, idf)).components_)

    def transform(self, basis: Floats) -> Transform:
        from newstide.models.nmf.least_squares import LeastSquares

        return LeastSquares(basis)

    def without_traces(self, W: Floats) -> Floats:
        """Soft thresholding: a weight just above the trace level counts for nearly nothing too."""
        shrunk: Floats = np.maximum(W - trace_level(W), 0)
        return shrunk

    def errors(self, counts: Sparse, idf: Floats, H: Floats) -> dict[str, float]:
        from newstide.models.nmf.least_squares import relative_error
        from newstide.text.tfidf import tfidf

        X = tfidf(counts, idf)
        error = relative_error(X, H)
        mean_square = np.square(X.data).sum(dtype=float) / X.shape[0] / X.shape[1]
        return {"error": error, "mean_squared_error": error**2 * mean_square}

    def held_out_errors(self, counts: Sparse, idf: Floats, H: Floats) -> dict[str, float]:
        return {"error": self.errors(counts, idf, H)["error"]}


MODEL: TopicModel = NmfModel()
