"""Texts' topic weights: a model's raw weights, less their traces, scaled to sum to 1.

Every model gives a text tiny weights on topics that it is not about. Summed over a corpus, those
traces would outweigh a narrow topic's own articles.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from newstide.models.protocol import TextFeatures, TopicSet, topic_model
from newstide.numeric.arrays import Floats, Ints, Sparse

_TRACE, _TRACE_OF_LARGEST = 0.025, 0.15


@dataclass(frozen=True)
class ScoredArticles:
    counts: Sparse
    X: Sparse  # TF-IDF
    weights: Sparse
    projections: Floats
    explained: Floats  # a text's weighted mean cosine with its topics


class Weigher:
    """Gives texts their weights under fixed topics."""

    def __init__(self, kind: str, topics: TopicSet) -> None:
        self._model = topic_model(kind)
        self._transform, self._k = self._model.transform(topics), len(topics.H)

    def __call__(self, texts: TextFeatures) -> tuple[Sparse, Floats]:
        """Each text's weights, which sum to 1 unless it has none, and its projections."""
        W, projections = self._unscaled(texts)
        return _scaled(W), projections

    def of_articles(self, passages: TextFeatures, owners: Ints) -> ScoredArticles:
        """Score the articles that `owners` numbers.

        Passages' weights are summed before they are scaled, so that a passage counts for as much
        as the topics explain of it. The rest is averaged.
        """
        W, projections = self._unscaled(passages)
        explained = np.vecdot(W, projections) / np.maximum(W.sum(1), np.finfo(W.dtype).tiny)
        if owners[-1] + 1 == len(owners):
            return ScoredArticles(passages.counts, passages.X, _scaled(W), projections, explained)
        sums = sparse.csr_matrix((np.ones(len(W), np.float32), (owners, np.arange(len(W)))))
        whole = TextFeatures((sums @ passages.counts).sorted_indices(), passages.idf)
        sizes = np.bincount(owners).astype(np.float32)
        means = sums @ projections / sizes[:, None], sums @ explained / sizes
        return ScoredArticles(whole.counts, whole.X, _scaled(sums @ W), *means)

    def _unscaled(self, texts: TextFeatures) -> tuple[Floats, Floats]:
        raw, projections = self._transform(texts)
        W = self._model.without_traces(raw[:, : self._k], texts.are_passages)
        return W, projections[:, : self._k]


def _scaled(W: Floats) -> Sparse:
    sums = W.sum(1, keepdims=True)
    W /= np.where(sums > 0, sums, 1)
    return sparse.csr_matrix(W)


def trace_level(values: Floats) -> Floats:
    """For each row of a unit vector's coefficients or cosines, the size up to which one is a trace.

    The level is lower for a text that fits all topics weakly, so that it keeps its best ones.
    """
    level: Floats = np.minimum(_TRACE, _TRACE_OF_LARGEST * values.max(1, keepdims=True))
    return level
