"""Spikes: the rises in a topic's share that chance does not explain."""

from dataclasses import dataclass

import numpy as np
import polars as pl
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
_LEAST_LED = 2  # articles whose heaviest topic it is; without them, a rise is another story's echo


@dataclass(frozen=True)
class Spike:
    column: int
    start: int
    peak: int
    end: int
    score: float  # -log10 of the peak's p-value
    ratios: tuple[float, ...]  # each period's share over its baseline, from start to end

    @property
    def ratio(self) -> float:
        """The peak's share over its baseline."""
        return self.ratios[self.peak - self.start]


def find_spikes(
    weights: Sparse, members: Sparse, period_of: Ints, periods: int, stories: Ints | None = None
) -> list[Spike]:
    """Test each period of each topic, and join significant neighbours into one spike.

    `stories` has the same number for all the copies of an article. Copies are not independent
    evidence, so the tests count a story once in a period; ratios count all, as the line does.
    """
    volume = np.bincount(period_of[period_of >= 0], minlength=periods).astype(float)
    filled = np.flatnonzero(volume)
    if len(filled) <= _LEAST_BASELINE:
        return []
    once = period_of if stories is None else _without_copies(period_of, stories)
    n = np.bincount(once[once >= 0])[filled, None].astype(float)

    def summed(matrix: Sparse, placed: Ints = once) -> Floats:
        return by_period(matrix, placed, periods)[filled]

    powers = weights, weights.power(2), weights.power(3)
    sums, led = summed(weights), summed(heaviest(weights, 1).sign())
    by_weight = _test(sums, summed(powers[1]), summed(powers[2]), n)
    # Small weights from unrelated articles dilute a burst, so leading articles are tested too.
    by_count = _test(led, led, led, n)
    ratio = drawn_ratio = sums / by_weight[1]
    share = sums / n
    if (once != period_of).any():
        drawn, squares, cubes = (summed(matrix, period_of) for matrix in powers)
        share = drawn / volume[filled, None]
        drawn_ratio = drawn / _test(drawn, squares, cubes, volume[filled, None])[1]
    visible = (
        (drawn_ratio >= _LEAST_VISIBLE) & (summed(members) >= _LEAST_ARTICLES) & (led >= _LEAST_LED)
    )
    large = np.stack([ratio, led / by_count[1]]) >= LEAST_RATIO
    tests = np.where(large & visible, np.stack([by_weight[0], by_count[0]]), 1)
    p = tests.min(0)
    found, raised = p <= _threshold(tests), p <= 0.01
    spikes = []
    for column in np.flatnonzero(found.any(0)).tolist():
        rows = np.flatnonzero(raised[:, column])
        for run in np.split(rows, np.flatnonzero(np.diff(filled[rows]) > 1) + 1):
            if len(tested := run[found[run, column]]):
                peak = tested[np.argmax(share[tested, column])]
                score = -np.log10(max(p[peak, column], 1e-300))
                start, top, end = filled[[run[0], peak, run[-1]]].tolist()
                ratios = tuple(drawn_ratio[run, column].tolist())
                spikes.append(Spike(column, start, top, end, float(score), ratios))
    return spikes


def _without_copies(period_of: Ints, stories: Ints) -> Ints:
    """`period_of`, but -1 for each article whose story is already in its period."""
    first = pl.DataFrame({"story": stories, "period": period_of}).to_struct().is_first_distinct()
    return np.where(first, period_of, -1)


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
    """The largest p-value that Benjamini and Hochberg's procedure accepts, over all cells."""
    ordered = np.sort(p, axis=None)
    passing = ordered <= FALSE_DISCOVERIES * np.arange(1, p.size + 1) / p.size
    # Many true spikes must not let in a p-value that one topic's periods yield by chance.
    return float(min(ordered[passing].max(initial=-1), 0.003))
