"""Contrasts' intervals hold their level when periods are alike, and still find differences."""

from dataclasses import astuple
from itertools import product

import numpy as np
import pytest
from scipy import linalg, signal, special

from newstide.analysis.differences import (
    _CORRELATIONS,
    _RATIO_PRIOR,
    _VARIANCE_RATIOS,
    Tally,
    _Blocks,
    _standard_errors,
    between_groups,
    between_times,
)

LINES = 400


def tally(rng, totals, share=0.2, drift=0.0, correlation=0.0):
    """Whole articles, whose rate wanders around `share` with a deviation of `drift`."""
    noise = rng.normal(0, drift * np.sqrt(1 - correlation**2), (len(totals) + 100, LINES))
    rates = share + signal.lfilter([1], [1, -correlation], noise, axis=0)[100:]
    sums = rng.binomial(totals[:, None], rates.clip(0, 1)).astype(float)
    return Tally(sums, sums, totals.astype(float))


def misses(found, truth=0.0):
    assert ((found.p < 0.05) == (np.abs(found.a - found.b) > found.margin)).all()
    return np.mean(np.abs(found.a - found.b - truth) > found.margin)


@pytest.mark.parametrize(
    ("periods", "drift", "correlation"), [(1, 0, 0), (24, 0.05, 0), (60, 0, 0), (120, 0.05, 0.8)]
)
def test_groups_are_covered(periods, drift, correlation):
    rng = np.random.default_rng(0)
    a = tally(rng, rng.integers(20, 200, periods), 0.3, drift, correlation)
    b = tally(rng, rng.integers(20, 200, periods), 0.2, drift, correlation)
    assert 0.005 < misses(between_groups(a, b), 0.1) <= 0.07


@pytest.mark.parametrize(("cut", "correlation"), [(60, 0), (60, 0.8), (110, 0.8)])
def test_times_are_covered(cut, correlation):
    rng = np.random.default_rng(0)
    whole, later = tally(rng, rng.integers(20, 200, 120), 0.2, 0.05, correlation), np.arange(120)
    found = between_times(whole.within(later >= cut), whole.within(later < cut))
    assert 0.005 < misses(found) <= 0.07


def test_a_real_difference_is_found():
    rng, totals = np.random.default_rng(0), np.full(36, 100)
    a, b = tally(rng, totals, 0.25), tally(rng, totals, 0.2)
    assert misses(between_groups(a, b)) > 0.9
    assert misses(between_times(a, b)) > 0.8


def test_a_group_that_grows_as_a_line_rises_does_not_differ_for_that():
    rates, growing = np.linspace(0.1, 0.5, 24)[:, None], np.linspace(10, 200, 24)
    a, b = (Tally(rates * n[:, None], rates * n[:, None], n) for n in (growing, growing[::-1]))
    found = between_groups(a, b)
    assert found.a == pytest.approx(found.b)


def test_a_line_with_no_articles_has_an_interval():
    none = Tally(np.zeros((12, 1)), np.zeros((12, 1)), np.full(12, 10.0))
    for found in between_groups(none, none), between_times(none, none):
        assert found.p == pytest.approx(1)
        assert 0.01 < found.margin[0] < 0.05


def test_the_models_agree_with_dense_generalised_least_squares():
    rng = np.random.default_rng(0)
    sides = [
        _Blocks(rng.normal(size=(n, 1)), rng.uniform(1, 3, (n, 1)), rng.uniform(5, 20, n))
        for n in (5, 3)
    ]
    y, variance, weights = (
        np.concatenate(part).ravel() for part in zip(*map(astuple, sides), strict=True)
    )
    X = np.repeat(np.eye(2), [5, 3], axis=0)
    averages = (X * weights[:, None] / (weights @ X)).T
    dispersion = max(((y - X @ averages @ y) ** 2 * weights / variance).sum() / 6, 1)
    errors, scores = [], []
    for rho, (size, prior) in product(
        _CORRELATIONS, zip(_VARIANCE_RATIOS, _RATIO_PRIOR, strict=True)
    ):
        effect = linalg.toeplitz(rho ** np.arange(8)) * np.sqrt(np.outer(variance, variance))
        V = np.diag(variance / weights) + size * dispersion * effect / weights.mean()
        information = X.T @ np.linalg.solve(V, X)
        left = y - X @ np.linalg.solve(information, X.T @ np.linalg.solve(V, y))
        volume = np.log(np.linalg.det(V) * np.linalg.det(information))
        scores.append(np.log(prior) - (volume + left @ np.linalg.solve(V, left)) / 2)
        errors.append(np.sqrt([1, -1] @ averages @ V @ averages.T @ [1, -1]))
    found = np.hstack(_standard_errors(sides, 0))
    assert found == pytest.approx(np.c_[errors, special.softmax(scores)])
