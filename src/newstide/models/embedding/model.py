"""Sparse coding of sentence embeddings, as a kind of topic model."""

import numpy as np

from newstide.models.protocol import (
    FittedTopics,
    OnIteration,
    TextFeatures,
    TopicModel,
    TopicSet,
    Transform,
)
from newstide.numeric.arrays import Floats, Sparse, unit_rows

_TERMS_SHARE, _RIDGE = 0.35, 4.0
_POOR_SHARE = 0.3  # new topics start from this share of the texts, the worst explained


class EmbeddingModel:
    method = "non-negative sparse coding of sentence embeddings"
    error_name, error_label = "error", "Fit error"
    embeds = True

    def fit(
        self,
        texts: TextFeatures,
        topics: int,
        seed: int,
        on_iteration: OnIteration = lambda iteration, error: None,
    ) -> FittedTopics:
        from newstide.models.embedding.sparse_coding import learn_directions, spherical_kmeans

        E = _centred(texts, centre := _centre(texts))
        start = spherical_kmeans(E, topics, np.random.default_rng(seed))
        return _with_terms(texts, centre, *learn_directions(E, start, on_iteration=on_iteration))

    def extend(self, texts: TextFeatures, kept: TopicSet, more: int, seed: int) -> FittedTopics:
        from newstide.models.embedding import sparse_coding

        D, centre = _space(kept)
        E = _centred(texts, centre)
        left = E - sparse_coding.encode(E, D)[0] @ D
        worst = np.argsort(-np.linalg.norm(left, axis=1), kind="stable")
        poor = unit_rows(left[worst[: max(more, round(_POOR_SHARE * len(E)))]])
        start = sparse_coding.spherical_kmeans(poor, more, np.random.default_rng(seed))
        learnt = sparse_coding.learn_directions(E, np.vstack([D, start]), fixed=len(D))
        fitted = _with_terms(texts, centre, *learnt)
        fitted.H[: len(D)] = kept.H
        return fitted

    def fit_with_scikit_learn(self, texts: TextFeatures, topics: int, seed: int) -> TopicSet:
        from sklearn.decomposition import MiniBatchDictionaryLearning

        from newstide.models.embedding.sparse_coding import PENALTY

        model = MiniBatchDictionaryLearning(
            topics, alpha=PENALTY, fit_algorithm="cd", positive_code=True, random_state=seed
        ).fit(_centred(texts, centre := _centre(texts)))
        return _with_terms(texts, centre, unit_rows(model.components_), model.n_iter_)

    def transform(self, topics: TopicSet) -> Transform:
        """Weigh texts by an elastic net, on their embeddings and their terms side by side.

        Terms tell apart the names that the network does not know. The lasso alone would give all
        of a text to one of two like topics, by chance; the ridge shares it between them.
        """
        from newstide.models.embedding.sparse_coding import penalised_weights
        from newstide.numeric.products import sparse_dot
        from newstide.numeric.simd import padded

        (D, centre), H = _space(topics), topics.H
        basis, ridge = padded(H.T), _RIDGE * np.eye(len(D), dtype=np.float32)
        gram = (1 - _TERMS_SHARE) * (D @ D.T) + _TERMS_SHARE * (H @ H.T) + ridge

        def weigh(texts: TextFeatures) -> tuple[Floats, Floats]:
            cosines = (1 - _TERMS_SHARE) * (_centred(texts, centre) @ D.T)
            cosines += _TERMS_SHARE * sparse_dot(texts.X, basis)[:, : len(D)]
            W, _ = penalised_weights(cosines.__getitem__, len(cosines), gram)
            return W.toarray(), np.maximum(cosines, 0)

        return weigh

    def without_traces(self, W: Floats, of_passages: bool) -> Floats:
        """The lasso's penalty has removed them already."""
        return W

    def errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        from newstide.models.embedding.sparse_coding import encode, relative_error

        D, centre = _space(topics)
        E = _centred(texts, centre)
        return {"error": relative_error(E, D, encode(E, D)[0])}

    def held_out_errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        return self.errors(texts, topics)


def _space(topics: TopicSet) -> tuple[Floats, Floats]:
    assert topics.directions is not None
    assert topics.centre is not None
    return topics.directions, topics.centre


def _centre(texts: TextFeatures) -> Floats:
    assert texts.embeddings is not None
    centre: Floats = texts.embeddings.mean(0, dtype=float).astype(np.float32)
    return centre


def _centred(texts: TextFeatures, centre: Floats) -> Floats:
    """Take away what the corpus's texts have in common. A text with no vector stays at zero."""
    assert texts.embeddings is not None
    return unit_rows((texts.embeddings - centre) * texts.embeddings.any(1, keepdims=True))


def _with_terms(texts: TextFeatures, centre: Floats, D: Floats, iterations: int) -> FittedTopics:
    from newstide.models.embedding.sparse_coding import encode, relative_error

    E = _centred(texts, centre)
    W, _ = encode(E, D)
    error = relative_error(E, D, W)
    return FittedTopics(_terms(texts.X, W), error, iterations, directions=D, centre=centre)


def _terms(X: Sparse, W: Sparse) -> Floats:
    """Weigh each term by its mean TF-IDF in a topic, times the log of its ratio to the usual."""
    W = W.power(2)  # so that the texts that are most about a topic name it
    sizes, usual = np.asarray(W.sum(0)).ravel(), np.asarray(X.mean(0)).ravel()
    H = (W.T @ X).tocoo()
    means = H.data / sizes[H.row]
    H.data = means * np.log1p(means / usual[H.col])
    return unit_rows(H.toarray())


MODEL: TopicModel = EmbeddingModel()
