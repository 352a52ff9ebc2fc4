"""Shares, trailing means and intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from newstide.analysis.timeline import interval, rolling_mean


@pytest.mark.parametrize("count", [0, 3, 20])
def test_the_interval_of_whole_articles_is_wilsons(count):
    sums = np.array([[float(count)]])
    low, high = interval(sums, sums, np.array([[20.0]]))
    wilson = binomtest(count, 20).proportion_ci(method="wilson")
    assert (low.item(), high.item()) == pytest.approx(wilson)


@pytest.mark.parametrize("size", [10, 30, 300])
@pytest.mark.parametrize(("topics", "evenness"), [(20, 0.05), (100, 0.03), (5, 0.3), (3, 3)])
def test_intervals_cover_the_true_share(topics, evenness, size):
    shape = evenness, evenness * (topics - 1)  # one topic's part of a Dirichlet mixture
    weights = np.random.default_rng(0).beta(*shape, (60, 40, size))
    low, high = interval(weights.sum(2), (weights**2).sum(2), np.full((60, 1), float(size)))
    assert 0.93 <= ((low <= 1 / topics) & (high >= 1 / topics)).mean() <= 0.97


@pytest.mark.parametrize(
    ("size", "before", "after"),
    [(100, (0.3, 0.05), (0.02, 1)), (200, (0.4, 1), (0.1, 0.1))],
    ids=["small weights, then a few whole articles", "quiet after a burst"],
)
def test_intervals_follow_a_topic_whose_weights_change(size, before, after):
    rate, mean = np.repeat([before, after], 12, 0).T[:, :, None, None]
    rng, shape = np.random.default_rng(0), (24, 300, size)
    weights = (rng.random(shape) < rate) * rng.random(shape) ** (1 / mean - 1)
    low, high = interval(weights.sum(2), (weights**2).sum(2), np.full((24, 1), float(size)))
    truth = (rate * mean)[:, 0]
    assert 0.93 <= ((low <= truth) & (truth <= high))[12:].mean() <= 0.97


def test_a_period_without_a_total_moves_no_later_bound():
    sums, totals = np.array([[3.0], [2.0], [0.5]]), np.array([[20], [np.nan], [20]])
    _, high = interval(sums, sums / 4, totals)
    assert high[-1] == interval(sums[::2], sums[::2] / 4, totals[::2])[1][-1]


@pytest.mark.parametrize("totals", [np.full((2, 1), 19.0), None])
@pytest.mark.parametrize("earlier", [0.0, 0.01, 6.0])
def test_intervals_are_continuous_at_zero(totals, earlier):
    sums = np.array([[earlier] * 2, [0, 0.006]])
    low, high = interval(sums, np.minimum(sums**2, sums / 3), totals)
    assert low[1, 0] == 0
    assert high[1, 1] == pytest.approx(high[1, 0], rel=0.02)


@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=5), min_size=2, max_size=5))
def test_an_interval_holds_its_share_and_no_later_period_moves_it(periods):
    sums, squares, totals = (
        np.array([[np.power(weights, power).sum()] for weights in periods]) for power in (1, 2, 0)
    )
    low, high = interval(sums, squares, totals)
    assert ((low >= 0) & (low <= sums / totals) & (sums / totals <= high) & (high <= 1)).all()
    assert (high - low > 0.01).all()
    before = interval(sums[:-1], squares[:-1], totals[:-1])
    np.testing.assert_array_equal(before, (low[:-1], high[:-1]))


@given(st.lists(st.none() | st.floats(0, 1), min_size=2), st.integers(1, 5))
def test_smoothing_is_the_mean_of_those_of_the_last_periods_that_have_data(values, window):
    slow = [
        np.nan
        if value is None
        else np.mean([v for v in values[: at + 1][-window:] if v is not None])
        for at, value in enumerate(values)
    ]
    fast = rolling_mean(np.array(values, float)[:, None], window)
    np.testing.assert_allclose(fast.ravel(), slow, atol=1e-9)
