"""Shares, trailing means and intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from newstide.analysis.timeline import interval, rolling_mean


def test_the_interval_of_whole_articles_is_wilsons():
    low, high = interval(np.array([[3.0]]), np.array([[3.0]]), np.array([[20.0]]))
    assert (low.item(), high.item()) == pytest.approx(
        binomtest(3, 20).proportion_ci(method="wilson")
    )


def test_intervals_cover_the_true_share():
    weights = np.random.default_rng(0).dirichlet(np.full(20, 0.05), (400, 100))
    low, high = interval(weights.sum(1), (weights**2).sum(1), np.full((400, 1), 100.0))
    assert 0.93 < ((low <= 0.05) & (high >= 0.05)).mean() < 0.98


@given(st.lists(st.none() | st.floats(0, 1), min_size=2), st.integers(1, 5))
def test_smoothing_is_the_mean_of_the_last_periods_with_data(values, window):
    slow = [
        np.nan
        if value is None
        else np.mean([v for v in values[: at + 1] if v is not None][-window:])
        for at, value in enumerate(values)
    ]
    fast = rolling_mean(np.array(values, float)[:, None], window)
    np.testing.assert_allclose(fast.ravel(), slow, atol=1e-9)
