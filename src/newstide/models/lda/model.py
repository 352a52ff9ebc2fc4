"""LDA of term counts, as a kind of topic model. Its error is perplexity."""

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

_LEAST_TOKENS = 0.05
_ALWAYS_KEPT = 3  # the dominant, secondary and tertiary topics
_LEAST_WORDS, _LEAST_SHARE, _RANKED = 0.5, 0.02, 3


class LdaModel:
    method = "latent Dirichlet allocation"
    error_name, error_label = "perplexity", "Perplexity"
    embeds = False

    def fit(
        self,
        texts: TextFeatures,
        topics: int,
        seed: int,
        on_iteration: OnIteration = lambda iteration, error: None,
    ) -> FittedTopics:
        from newstide.models.lda.allocate import allocate

        rng = np.random.default_rng(seed)
        fitted = allocate(texts.counts, topics, rng, on_iteration=on_iteration)
        return FittedTopics(unit_rows(fitted.topics), fitted.perplexity, fitted.iterations)

    def extend(self, texts: TextFeatures, kept: TopicSet, more: int, seed: int) -> FittedTopics:
        from newstide.models.lda.extension import refined
        from newstide.models.nmf.extension import extend

        start = extend(texts.X, kept.H, more, np.random.default_rng(seed)).H
        H, steps = refined(texts.counts, start, len(kept.H), _mixture_prior(len(start)))
        return FittedTopics(H, self.errors(texts, TopicSet(H))["perplexity"], steps)

    def fit_with_scikit_learn(self, texts: TextFeatures, topics: int, seed: int) -> TopicSet:
        from sklearn.decomposition import LatentDirichletAllocation

        model = LatentDirichletAllocation(topics, random_state=seed)
        return TopicSet(unit_rows(model.fit(texts.counts).components_))

    def transform(self, topics: TopicSet) -> Transform:
        from newstide.numeric.products import sparse_dot
        from newstide.numeric.simd import padded

        k, wide = len(topics.H), padded(topics.H.T)
        return lambda texts: (_sparse_counts(texts.counts, wide, k), sparse_dot(texts.X, wide))

    def without_traces(self, W: Floats, of_passages: bool) -> Floats:
        """Keep the topics that account for enough words. W is word counts plus the prior, 1/k.

        The second and third topics need only half a word, so nearly every long text has three.
        """
        k = W.shape[1]
        ordered = np.sort(W, 1)
        first, third = ordered[:, [-1]], ordered[:, [-min(k, _RANKED)]]
        least = np.minimum(third, _LEAST_SHARE * W.sum(1, keepdims=True))
        least = np.minimum(first, np.maximum(least, _LEAST_WORDS + 1 / k))
        return np.where(least <= W, W, 0)

    def errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        from newstide.models.lda.likelihood import likelihood, mixtures

        counts, H = texts.counts, topics.H
        shares = mixtures(counts, H, _mixture_prior(len(H)))
        return {"perplexity": likelihood(counts, shares, H).perplexity}

    def held_out_errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        from newstide.models.lda.likelihood import completion

        counts, H = texts.counts, topics.H
        found = completion(counts, H, _mixture_prior(len(H)), np.random.default_rng(0))
        return {"log_likelihood": found.log_likelihood, "perplexity": found.perplexity}


def _mixture_prior(k: int) -> float:
    """Return a prior that sums to one token, so that it does not outweigh a headline's words."""
    return 1 / k


def _sparse_counts(counts: Sparse, basis: Floats, k: int) -> Floats:
    """Return topic counts plus the prior, with zero for negligible topics, to keep them sparse."""
    from newstide.models.lda.likelihood import topic_counts

    found = topic_counts(counts, basis, k, _mixture_prior(k))
    place = -min(k, _ALWAYS_KEPT)
    least = np.minimum(np.partition(found, place)[:, [place]], _LEAST_TOKENS)
    kept = (found >= least) & found.any(1, keepdims=True)
    return (found + np.float32(_mixture_prior(k))) * kept


MODEL: TopicModel = LdaModel()
