"""Latent Dirichlet allocation by collapsed variational Bayes (CVB0; Asuncion et al., 2009).

Texts and terms are updated in turn, with momentum. Nothing is stored for each non-zero, so
memory grows as (texts + terms) x topics.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from newstide.models.lda import cvb
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.simd import LANES, padded, padded_zeros
from newstide.numeric.threads import thread_map

MAX_ITER, TOLERANCE = 200, 3e-3
_MOMENTUM = 0.6
# With little noise at the start, the corpus's main divisions decide how the topics separate.
_START_NOISE = 0.1
_FIRST_PRIORS, _PRIOR_LIMITS = (0.1, 0.03), (1e-3, 1.0)
_SETTLING, _PRIORS_EVERY, _PRIOR_CELLS = 15, 5, 100_000
_BLOCKS = 64
_MOST_STARTS, _STARTS_BUDGET = 4, 20_000_000  # in non-zeros times topics


@dataclass(frozen=True)
class Allocation:
    topics: Floats  # (topics, terms): expected counts plus `term_prior`
    topic_prior: Floats  # (topics,)
    term_prior: float
    perplexity: float  # of the texts that it was fitted to
    iterations: int


def row_blocks(X: Sparse) -> list[slice]:
    """Split the rows into blocks of equal work, since some have far more non-zeros than others."""
    work = X.indptr + 2 * np.arange(X.shape[0] + 1)
    count = min(_BLOCKS * (1 + X.shape[0] // 100_000), 1 + work[-1] // 20_000)
    cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1))).tolist()
    return list(map(slice, cuts, cuts[1:]))


def csr_parts(X: Sparse, rows: slice) -> tuple[Sparse, Sparse, Sparse]:
    return X.indptr[rows.start : rows.stop + 1], X.indices, X.data


def log_likelihood(X: Sparse, left: Floats, right: Floats) -> float:
    """Return the log-likelihood of X's counts under the probabilities `left @ right.T`."""
    return sum(
        thread_map(
            lambda rows: cvb.log_likelihood(*csr_parts(X, rows), left[rows], right), row_blocks(X)
        )
    )


class _Side:
    """The expected topic counts of each text, or of each term."""

    def __init__(self, X: Sparse, shares: Floats, prior: Floats) -> None:
        self.X, self.blocks, self.k = X, row_blocks(X), len(prior)
        self.tokens = np.asarray(X.sum(1, dtype=np.float64)).ravel()
        self.counts = padded(shares * (self.tokens[:, None] / self.k).astype(np.float32))
        self.prior, self.ahead = prior, padded(self.counts[:, : self.k] + np.float32(prior))
        # Topic sizes are those of the extrapolated counts; older sizes make the fit oscillate.
        self.sizes = self.ahead.sum(0, dtype=np.float64)[: self.k]

    def update(self, other: "_Side", inverse_sizes: Floats, momentum: float) -> float:
        """Update the counts with the other side's held fixed. Return how many tokens moved."""
        topics = padded(np.array([self.prior, other.prior, inverse_sizes]))

        def update_block(rows: slice) -> tuple[float, Floats]:
            ahead = self.ahead[rows]
            new, scratch = padded_zeros(*ahead.shape), padded_zeros(cvb.SCRATCH_ROWS, self.k)
            cvb.recount(*csr_parts(self.X, rows), ahead, other.ahead, topics, new, scratch)
            return cvb.extrapolate(new, self.counts[rows], ahead, topics, momentum), ahead.sum(0)

        blocks = self.blocks
        done = thread_map(update_block, blocks) if blocks[1:] else [update_block(blocks[0])]
        moved, sizes = zip(*done, strict=True)
        self.sizes = np.array(sizes, np.float64).sum(0)[: self.k]
        return float(sum(moved))

    def sample(self) -> slice:
        return slice(None, None, 1 + self.counts.size // _PRIOR_CELLS)


def _minka_numerator(counts: Floats, prior: Floats) -> Floats:
    """Return the numerator of Minka's fixed-point update of a Dirichlet prior, for each topic.

    The counts are expectations, so 0.1 is treated as one token that is present a tenth of the time.
    """
    present = -np.expm1(-counts)
    evidence: Floats = (present * (digamma(counts / present + prior) - digamma(prior))).sum(0)
    return evidence


def _minka_denominator(totals: Floats, prior_sum: float) -> float:
    return max(float((digamma(totals + prior_sum) - digamma(prior_sum)).sum()), 1e-9)


def _learn_topic_prior(texts: _Side) -> None:
    rows = texts.sample()
    evidence = _minka_numerator(texts.counts[rows, : texts.k], texts.prior)
    factor = evidence / _minka_denominator(texts.tokens[rows], texts.prior.sum())
    texts.prior = np.clip(texts.prior * factor, *_PRIOR_LIMITS)


def _learn_term_prior(terms: _Side) -> None:
    sample = terms.counts[terms.sample(), : terms.k]
    evidence = _minka_numerator(sample, terms.prior).sum() / len(sample)
    prior_sum = terms.prior[0] * len(terms.counts)
    factor = evidence / _minka_denominator(np.maximum(terms.sizes - prior_sum, 0), prior_sum)
    terms.prior = np.clip(terms.prior * factor, *_PRIOR_LIMITS)


def allocate(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    topic_prior: float | None = None,
    term_prior: float | None = None,
    max_iter: int = MAX_ITER,
    tolerance: float = TOLERANCE,
    on_iteration: Callable[[int, float], None] = lambda iteration, moved: None,
) -> Allocation:
    """Fit k topics to X, a float32 CSR matrix of counts. A prior that is None is learnt.

    It stops when an iteration moves under `tolerance` of the tokens to another topic. A random
    start can end with two subjects in one topic, so a small corpus gets the best of several.
    """
    starts = np.clip(_STARTS_BUDGET // (1 + X.nnz * max(k, LANES)), 1, _MOST_STARTS)
    fits = (
        _from_one_start(X, k, rng, topic_prior, term_prior, max_iter, tolerance, on_iteration)
        for _ in range(starts)
    )
    return min(fits, key=lambda fit: fit.perplexity)


def _from_one_start(
    X: Sparse,
    k: int,
    rng: np.random.Generator,
    topic_prior: float | None,
    term_prior: float | None,
    max_iter: int,
    tolerance: float,
    on_iteration: Callable[[int, float], None],
) -> Allocation:
    n, vocabulary = X.shape
    noise = 1 + _START_NOISE * (rng.random((vocabulary, k), np.float32) - 0.5)
    texts = _Side(X, np.ones((n, k), np.float32), np.full(k, topic_prior or _FIRST_PRIORS[0]))
    terms = _Side(X.T.tocsr(), noise, np.full(k, term_prior or _FIRST_PRIORS[1]))
    tokens, fastest, fastest_iteration = texts.tokens.sum() or 1, 0.0, 0
    for iteration in range(1, max_iter + 1):
        inverse_sizes = 1 / terms.sizes
        momentum = _MOMENTUM * min(1, iteration / 5)
        moved = texts.update(terms, inverse_sizes, momentum) / tokens
        terms.update(texts, inverse_sizes, momentum)
        on_iteration(iteration, moved)
        # Few tokens move at the start too, so convergence is tested only after the peak.
        if moved > fastest:
            fastest, fastest_iteration = moved, iteration
        if iteration >= fastest_iteration + _SETTLING and moved < tolerance:
            break
        if iteration >= fastest_iteration + _PRIORS_EVERY and iteration % _PRIORS_EVERY == 0:
            if topic_prior is None:
                _learn_topic_prior(texts)
            if term_prior is None:
                _learn_term_prior(terms)
    for side in (texts, terms):
        side.counts[:, :k] += side.prior.astype(np.float32)
    sizes = terms.counts[:, :k].sum(0, dtype=np.float64)
    texts.counts[:, :k] /= texts.counts.sum(1, keepdims=True) * sizes.astype(np.float32)
    perplexity = np.exp(-log_likelihood(X, texts.counts, terms.counts) / tokens)
    topics = np.ascontiguousarray(terms.counts[:, :k].T)
    return Allocation(topics, texts.prior, float(terms.prior[0]), float(perplexity), iteration)
