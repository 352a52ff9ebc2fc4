"""Rises that chance does not explain."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from newstide.analysis.timeline import by_period
from newstide.analysis.weights import heaviest
from newstide.numeric.arrays import Floats, Ints, Sparse

FALSE_DISCOVERIES = 0.1
LEAST_RATIO = 2.0
_LEAST_VISIBLE = 1.2  # the rise that the topic's line must show
_REACH = 12  # periods on each side that make a baseline
_LEAST_BASELINE = 3
_LEAST_ARTICLES = 5  # below this, the tests' approximations are too generous


@dataclass(frozen=True)
class Spike:
    column: int
    start: int
    peak: int
    end: int
    score: float  # -log10 of the peak's p-value
    ratio: float  # the peak's share over its baseline


def find_spikes(weights: Sparse, members: Sparse, period_of: Ints, periods: int) -> list[Spike]:
    """Test each period of each topic, and join significant neighbours into one spike."""
    volume = np.bincount(period_of[period_of >= 0], minlength=periods).astype(float)
    filled = np.flatnonzero(volume)
    if len(filled) <= _LEAST_BASELINE:
        return []
    n = volume[filled, None]

    def summed(matrix: Sparse) -> Floats:
        return by_period(matrix, period_of, periods)[filled]

    sums, led = summed(weights), summed(heaviest(weights, 1).sign())
    by_weight = _test(sums, summed(weights.power(2)), summed(weights.power(3)), n)
    # Small weights from unrelated articles dilute a burst, so leading articles are tested too.
    by_count = _test(led, led, led, n)
    ratio = sums / by_weight[1]
    visible = (ratio >= _LEAST_VISIBLE) & (summed(members) >= _LEAST_ARTICLES)
    large = np.stack([ratio, led / by_count[1]]) >= LEAST_RATIO
    tests = np.where(large & visible, np.stack([by_weight[0], by_count[0]]), 1)
    p = tests.min(0)
    found, raised = p <= _threshold(tests), p <= 0.01
    spikes = []
    for column in np.flatnonzero(found.any(0)).tolist():
        rows = np.flatnonzero(raised[:, column])
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
            if len(tested := run[found[run, column]]):
                peak = tested[np.argmax((sums / n)[tested, column])]
                score = -np.log10(max(p[peak, column], 1e-300))
                places = filled[[run[0], peak, run[-1]]].tolist()
                spikes.append(Spike(column, *places, float(score), float(ratio[peak, column])))  # type: ignore[call-arg]
    return spikes


def _test(sums: Floats, squares: Floats, cubes: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Each cell's p-value and expected sum.

    The baseline pools the nearby periods, less those that are high themselves. A sum of weights
    is taken as a shifted, scaled count with the same variance and skew.
    """
    tiny = 1e-12
    second = squares.sum(0) / (sums.sum(0) + tiny) + tiny
    piece = cubes.sum(0) / (squares.sum(0) + tiny) + tiny
    rate, pooled = _baseline(sums, n, np.ones(sums.shape, bool), second)
    for _ in range(3):
        usual = sums <= n * rate + 3 * np.sqrt(n * rate * second)
        rate, pooled = _baseline(sums, n, usual, second)
    expected = n * rate
    variance = expected * second * (1 + n / pooled)
    mean_count = variance / piece**2
    count = (sums - expected) / piece + mean_count
    return special.gammainc(np.maximum(count + 0.5, tiny), mean_count), expected


def _baseline(sums: Floats, n: Floats, usual: Floats, piece: Floats) -> tuple[Floats, Floats]:
    def around(values: Floats) -> Floats:
        running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values, 0)])
        start = np.clip(np.arange(len(values)) - _REACH, 0, max(len(values) - 2 * _REACH - 1, 0))
        stop = np.minimum(start + 2 * _REACH + 1, len(values))
        nearby: Floats = running[stop] - running[start] - values
        return nearby

    pooled = np.maximum(around(n * usual), 1)
    # One imagined article keeps a topic that is new from having a baseline of zero.
    return (np.maximum(around(sums * usual), 0) + piece) / pooled, pooled


def _threshold(p: Floats) -> float:
    """Benjamini and Hochberg's, over every topic and period."""
    ordered = np.sort(p, axis=None)
    passing = ordered <= FALSE_DISCOVERIES * np.arange(1, p.size + 1) / p.size
    # Many true spikes must not let in a p-value that one topic's periods yield by chance.
    return float(min(ordered[passing].max(initial=-1), 0.003))
