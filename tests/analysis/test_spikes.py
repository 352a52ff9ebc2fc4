"""Which rises are spikes."""

import numpy as np
from scipy import sparse

from newstide.analysis.spikes import find_spikes
from newstide.analysis.weights import top_three


def spikes_of(counts, seed=0):
    """`counts` is (periods, topics); each article is mostly one topic."""
    rng = np.random.default_rng(seed)
    period_of, topic = (
        np.repeat(axis.ravel(), counts.ravel()) for axis in np.indices(counts.shape)
    )
    weights = rng.dirichlet(np.full(counts.shape[1], 0.05), len(topic)) * 0.25
    weights[np.arange(len(topic)), topic] += 0.75
    matrix = sparse.csr_matrix(weights.astype(np.float32))
    return find_spikes(matrix, top_three(matrix), period_of)


def test_planted_bursts_are_found_with_their_extent():
    counts = np.full((60, 40), 10)
    counts[20:23, 0] = 30, 45, 30
    counts[np.arange(1, 40), np.arange(1, 40)] = 30
    found = [(spike.column, spike.start, spike.peak, spike.end) for spike in spikes_of(counts)]
    assert found == [(0, 20, 21, 22), *((n, n, n, n) for n in range(1, 40))]


def test_chance_and_a_busy_month_make_no_spikes():
    volume = np.where(np.arange(100) == 50, 100, 10)[:, None]
    counts = np.random.default_rng(0).poisson(volume, (100, 40))
    assert len({spike.column for spike in spikes_of(counts)}) <= 2


def test_a_spike_does_not_reach_across_empty_periods():
    counts = np.full((90, 10), 10)
    counts[21:53] = 0
    counts[[20, 53], 0] = 50
    assert [(spike.start, spike.end) for spike in spikes_of(counts)] == [(20, 20), (53, 53)]


def test_a_spike_starts_with_articles_that_its_topic_leads():
    period_of = np.repeat(np.arange(30), 100)
    weights = np.tile([0.0, 1.0], (len(period_of), 1))
    weights[2000:2040] = 0.2, 0.8  # another story that shares some of its words
    weights[2100:2150] = 0.9, 0.1
    matrix = sparse.csr_matrix(weights)
    (spike,) = find_spikes(matrix, top_three(matrix), period_of)
    assert (spike.column, spike.start, spike.end) == (0, 21, 21)
