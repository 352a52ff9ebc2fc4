"""One period against those before it, with many lines tested at once."""

import numpy as np
from scipy import sparse

from newstide.analysis.movers import Moments, directions

_BEFORE = [0, 1, 2]


def _weights(rng, articles, popularity):
    """Each article has three lines, with unequal weights."""
    lines = rng.choice(len(popularity), (articles, 3), p=popularity / popularity.sum())
    values = rng.dirichlet([2, 1, 0.5], articles)
    entries = values.ravel(), (np.repeat(np.arange(articles), 3), lines.ravel())
    return sparse.csr_matrix(entries, (articles, len(popularity)))


def _directions(weights, period_of, outlet_of=None):
    outlet_of = np.zeros(len(period_of), int) if outlet_of is None else outlet_of
    return directions(Moments.of(weights, period_of, outlet_of, 4), 3, _BEFORE)


def test_p_values_are_those_of_shuffling_each_outlets_articles_at_random():
    rng = np.random.default_rng(0)
    weights, outlet_of = _weights(rng, 600, np.ones(12)), np.repeat([0, 1], 300)
    period_of = np.concatenate([rng.choice(4, 300), rng.choice(4, 300, p=[0.1, 0.1, 0.2, 0.6])])
    p, _ = Moments.of(weights, period_of, outlet_of, 4).test(3, _BEFORE)

    now = (period_of == 3).reshape(2, 300)
    shuffled = rng.permuted(np.tile(now, (4000, 1, 1)), axis=2).reshape(4000, -1) @ weights
    found = now.ravel() @ weights
    slow = 2 * np.minimum((shuffled >= found).mean(0), (shuffled <= found).mean(0))
    assert (p >= slow - 0.03).all()
    assert np.abs(p - slow).max() < 0.15  # the correction for continuity


def test_two_hundred_steady_lines_seldom_raise_an_alarm():
    rng = np.random.default_rng(0)
    weights = _weights(rng, 2000, 1 / np.arange(1, 201))
    alarms = [_directions(weights, rng.integers(0, 4, 2000)).any() for _ in range(200)]
    assert np.mean(alarms) <= 0.02


def test_a_rise_and_a_fall_are_found_among_them():
    rng = np.random.default_rng(0)
    usual = np.r_[10, 10, np.ones(198)]
    parts = _weights(rng, 1500, usual), _weights(rng, 500, np.r_[25, 1, usual[2:]])
    moved = _directions(sparse.vstack(parts, "csr"), np.repeat(np.arange(4), 500))
    assert moved.tolist() == [1, -1, *[0] * 198]


def test_an_outlet_that_grows_moves_nothing():
    rng = np.random.default_rng(0)
    parts = _weights(rng, 800, np.ones(10)), _weights(rng, 800, np.r_[20, np.ones(9)])
    weights, outlet_of = sparse.vstack(parts, "csr"), np.repeat([0, 1], 800)
    period_of = np.r_[np.repeat(np.arange(4), 200), np.repeat(np.arange(4), [50, 50, 50, 650])]
    assert _directions(weights, period_of)[0] == 1
    assert not _directions(weights, period_of, outlet_of).any()
