"""The difference in each line between two groups, or two times, with its interval.

Articles of one period are alike, and so are neighbouring periods. So periods are pooled into a
few blocks, and the interval comes from how the blocks vary (the method of batch means). The
blocks may be autocorrelated, by an amount that the data tell only roughly, so the error is a
mixture of Student's distributions over all the amounts, each weighted by how well it fits.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy import linalg, special

from newstide.analysis.timeline import by_period
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse

_ALPHA = 0.05
_BLOCKS = 24
_CORRELATIONS = np.arange(10) / 10  # of neighbouring blocks
_PRIOR = np.array([4, 1, 1, 1, 1, 1, 1, 1, 1, 1])
_SAMPLING_PARTS = (0, 0.5, 1)  # of a block's variance; the rest is its periods' own
_TINY = 1e-30


@dataclass(frozen=True)
class Tally:
    """`sums` and `squares` of the weights are (periods, lines); `totals` are the denominators."""

    sums: Floats
    squares: Floats
    totals: Floats

    @classmethod
    def of(cls, values: Sparse, period_of: Ints, periods: int) -> Self:
        sums, squares = (by_period(grid, period_of, periods) for grid in (values, values.power(2)))
        return cls(sums, squares, np.bincount(period_of + 1, minlength=periods + 1)[1:] * 1.0)

    def within(self, periods: Bools) -> "Tally":
        return Tally(self.sums[periods], self.squares[periods], self.totals[periods])

    @property
    def shares(self) -> Floats:
        return self.sums / self.totals[:, None]


@dataclass(frozen=True)
class Difference:
    """For each line: `a` less `b` lies within `margin` of the truth, 95% of the time."""

    a: Floats
    b: Floats
    margin: Floats
    p: Floats


def between_groups(a: Tally, b: Tally) -> Difference:
    """Compare within each period, with Mantel and Haenszel's weights. Both must have every one."""
    n = (a.totals + b.totals)[:, None]
    weights = a.totals * b.totals / (a.totals + b.totals)
    spread = (a.squares + b.squares - (a.sums + b.sums) ** 2 / n).clip(0) / (n - 1)
    sampling = (weights @ spread + 1) / weights.sum() ** 2  # with one imagined article
    shares = [weights @ side.shares / weights.sum() for side in (a, b)]
    blocks = _Blocks.of(a.shares - b.shares, weights, _BLOCKS)
    return _difference(shares[0], shares[1], sampling, [blocks], np.ones(1))


def between_times(after: Tally, before: Tally, counts: bool = False) -> Difference:
    """With `counts`, the totals are 1 for each period, and not numbers of articles."""
    sides = before, after
    totals = np.array([side.totals.sum() for side in sides])
    shares = np.array([side.sums.sum(0) for side in sides]) / totals[:, None]
    spread = sum(side.squares.sum(0) for side in sides) / totals.sum()
    if not counts:
        spread = (spread - (totals @ shares / totals.sum()) ** 2).clip(0)
    sampling = spread * (1 / totals).sum() + (1 / totals**2).sum()
    periods = len(before.totals) + len(after.totals)
    blocks = [
        _Blocks.of(side.shares, side.totals, -(-_BLOCKS * len(side.totals) // periods))
        for side in sides
    ]
    # A line varies more where it is higher, and the longer side's calm must not hide that.
    sizes = np.array([len(side.weights) for side in blocks])
    level = (1 / sizes) @ shares / (1 / sizes).sum() / (sizes @ shares / sizes.sum() + _TINY)
    return _difference(shares[1], shares[0], sampling, blocks, level.clip(1))


@dataclass(frozen=True)
class _Blocks:
    """Runs of periods that weigh about the same."""

    means: Floats  # (blocks, lines)
    weights: Floats
    periods: Floats  # the effective number in each

    @classmethod
    def of(cls, values: Floats, weights: Floats, most: int) -> Self:
        middles = (np.cumsum(weights) - weights / 2) / weights.sum()
        starts = np.unique((middles * most).astype(int), return_index=True)[1]
        sums, total, squares = (
            np.add.reduceat(grid, starts)
            for grid in (values * weights[:, None], weights, weights**2)
        )
        return cls(sums / total[:, None], total, total**2 / squares)


def _difference(
    a: Floats, b: Floats, sampling: Floats, sides: list[_Blocks], inflation: Floats
) -> Difference:
    """No interval is narrower than that of independent articles, whose variance is `sampling`."""
    size, error = np.abs(a - b), np.sqrt(sampling)
    margin, p = -special.ndtri(_ALPHA / 2) * error, 2 * special.ndtr(-size / error)
    if not (freedom := sum(len(side.weights) - 1 for side in sides)):
        return Difference(a, b, margin, p)
    variances, chances = _fits(sides, freedom)
    errors = np.sqrt(variances * inflation)

    def beyond(distance: Floats) -> Floats:
        tails: Floats = 2 * (chances * special.stdtr(freedom, -distance / errors)).sum(0)
        return tails

    low, high = margin, np.maximum(-special.stdtrit(freedom, _ALPHA / 2) * errors.max(0), margin)
    for _ in range(24):  # bisection, for all lines at once
        middle = (low + high) / 2
        short = beyond(middle) > _ALPHA
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return Difference(a, b, high, np.maximum(p, beyond(size)).clip(0, 1))


def _fits(sides: list[_Blocks], freedom: int) -> tuple[Floats, Floats]:
    """The difference's variance under each model of the blocks, and that model's probability.

    Both are (models, lines). Each side has its own mean, and the likelihood is the restricted one.
    """
    means = np.concatenate([side.means for side in sides])
    weights = np.concatenate([side.weights for side in sides])
    periods = np.concatenate([side.periods for side in sides])
    design = linalg.block_diag(*(np.ones((len(side.weights), 1)) for side in sides))
    signs = np.array([1, -1])[: len(sides)]
    contrast = weights * (design @ (signs / (weights @ design)))
    variances, scores = [], []
    for (rho, prior), part in product(zip(_CORRELATIONS, _PRIOR, strict=True), _SAMPLING_PARTS):
        scale = np.sqrt(part * weights.mean() / weights + (1 - part) * periods.mean() / periods)
        covariance = linalg.toeplitz(rho ** np.arange(len(scale))) * np.outer(scale, scale)
        root = np.linalg.cholesky(covariance)
        basis, triangle = np.linalg.qr(np.linalg.solve(root, design))
        white = np.linalg.solve(root, means)
        residual = ((white - basis @ (basis.T @ white)) ** 2).sum(0) + _TINY
        variances.append(residual / freedom * (contrast @ covariance @ contrast))
        volume = np.log(np.diag(root)).sum() + np.log(np.abs(np.diag(triangle))).sum()
        scores.append(np.log(prior) - volume - freedom / 2 * np.log(residual))
    return np.array(variances), special.softmax(scores, axis=0)
