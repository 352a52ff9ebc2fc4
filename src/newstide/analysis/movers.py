"""The lines that rose or fell in one period, against the periods before it.

It is a permutation test, stratified by outlet: each outlet's articles are shuffled among these
periods. So an outlet that enters, leaves or grows moves nothing. The test in `differences.py` needs
several periods on each side, and so cannot serve here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from newstide.analysis.spikes import discovery_threshold
from newstide.analysis.timeline import by_period, period_sizes
from newstide.numeric.arrays import Floats, Ints, Sparse

# Spikes, movers and stories share one chance in twenty of any finding where nothing changed.
FALSE_ALARMS = 0.05 / 3
LEAST_FACTOR = 1.25
_TINY = 1e-12


@dataclass(frozen=True)
class Moments:
    """`sums[k]` is (periods, outlets, lines), and adds up the weights to the power of k + 1."""

    articles: Floats  # (periods, outlets)
    sums: Floats

    @classmethod
    def of(cls, values: Sparse, period_of: Ints, outlet_of: Ints, periods: int) -> Self:
        """An article in period -1 counts nowhere."""
        outlets = int(outlet_of.max(initial=0)) + 1
        cell_of, cells = (
            np.where(period_of >= 0, period_of * outlets + outlet_of, -1),
            periods * outlets,
        )
        sums = np.stack([by_period(values, cell_of, cells, k) for k in (1, 2, 3)])
        articles = period_sizes(cell_of, cells).astype(float)
        return cls(articles.reshape(periods, outlets), sums.reshape(3, periods, outlets, -1))

    def comparable(self, now: int, before: Sequence[int]) -> float:
        """How many articles the smaller side has, counted outlet by outlet."""
        return float(np.minimum(self.articles[now], self.articles[list(before)].sum(0)).sum())

    def test(self, now: int, before: Sequence[int]) -> tuple[Floats, Floats]:
        """Each line's two-sided p-value, and its ratio to the same outlets' earlier share.

        The sum is taken as a gamma variable with the mean, variance and skew of the permutations.
        """
        pooled = [*before, now]
        n, total = self.articles[now], self.articles[pooled].sum(0)
        shared = (n > 0) & (n < total)
        n, total, observed = n[shared, None], total[shared, None], self.sums[0, now, shared]
        sum1, sum2, sum3 = self.sums[:, pooled].sum(1)[:, shared]
        mean, fraction = sum1 / total, n / total
        factor = fraction * (1 - fraction) * total / (total - 1)
        variance = (factor * (sum2 - mean * sum1)).sum(0).clip(_TINY)
        cubes = sum3 - 3 * mean * sum2 + 2 * mean**2 * sum1
        third_moment = (factor * (1 - 2 * fraction) * total / (total - 2).clip(1) * cubes).sum(0)
        skew = third_moment / variance**1.5
        excess = (observed - n * mean).sum(0)
        # Half of a usual article's weight is the correction for continuity.
        step = sum2.sum(0) / (sum1.sum(0) + _TINY)
        z = (np.abs(excess) - step / 2).clip(0) / np.sqrt(variance)
        # A gamma's short tail ends too soon, so that side is taken as normal.
        shape = 4 / (skew * np.sign(excess)).clip(0.01) ** 2
        p = 2 * special.gammaincc(shape, shape + z * np.sqrt(shape))
        ratio = ((1 - fraction) * observed).sum(0) / ((fraction * (sum1 - observed)).sum(0) + _TINY)
        return p.clip(0, 1), ratio


def directions(moments: Moments, now: int, before: Sequence[int]) -> Ints:
    """For each line, 1 if it rose beyond chance and by a quarter, -1 if it fell so, or else 0."""
    p, ratio = moments.test(now, before)
    return (p <= discovery_threshold(p, FALSE_ALARMS)) * material_direction(ratio)


def material_direction(ratio: Floats) -> Ints:
    """Return 1 for a ratio of `LEAST_FACTOR` or more, -1 for its inverse or less, or else 0."""
    signs: Ints = (ratio >= LEAST_FACTOR).astype(int) - (ratio <= 1 / LEAST_FACTOR)
    return signs
