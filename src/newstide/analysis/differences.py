"""The difference in each line between two groups, or two times, with its interval.

Periods are pooled into a few blocks. A block's mean varies by the sampling of its articles, which
is known, and by an autoregressive effect of its time. The data tell that effect's size and
persistence only roughly, so the error is a mixture of normal distributions over a grid of both,
each weighted by its posterior probability.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, special

from newstide.analysis.timeline import by_period, period_sizes
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse

ALPHA = 0.05
_BLOCKS = 24
_CORRELATIONS = np.arange(10) / 10  # of neighbouring blocks
# The variance of the effect of time over the sampling variance; the prior favours no effect.
_VARIANCE_RATIOS = np.array([0, *2 ** np.arange(-4, 9, 0.5)])
_RATIO_PRIOR = np.array([16, *[1] * (len(_VARIANCE_RATIOS) - 1)])
_VARIANCE_FLOOR = 0.1  # a period's least variance, as a part of the line's usual one


@dataclass(frozen=True)
class Tally:
    """`sums` and `squares` of the weights are (periods, lines); `totals` are the denominators."""

    sums: Floats
    squares: Floats
    totals: Floats

    @classmethod
    def of(cls, values: Sparse, period_of: Ints, periods: int) -> Self:
        sums, squares = (by_period(values, period_of, periods, power) for power in (1, 2))
        return cls(sums, squares, period_sizes(period_of, periods).astype(float))

    def within(self, periods: Bools) -> "Tally":
        return Tally(self.sums[periods], self.squares[periods], self.totals[periods])

    @property
    def shares(self) -> Floats:
        return self.sums / self.totals[:, None]


@dataclass(frozen=True)
class Difference:
    """For each line, `a` - `b` ± `margin` is a 95% interval, and `p` a two-sided p-value."""

    a: Floats
    b: Floats
    margin: Floats
    p: Floats

    def reversed(self) -> "Difference":
        return Difference(self.b, self.a, self.margin, self.p)


def between_groups(a: Tally, b: Tally) -> Difference:
    """Compare within periods, by Mantel and Haenszel's weights. Each period has both groups."""
    n = (a.totals + b.totals)[:, None]
    weights = a.totals * b.totals / (a.totals + b.totals)
    variance = (a.squares + b.squares - (a.sums + b.sums) ** 2 / n).clip(0) / (n - 1)
    variance += _pseudo_observation(a, b) / weights.sum()
    blocks = _Blocks.of(a.shares - b.shares, variance, weights, _BLOCKS)
    shares = [weights @ side.shares / weights.sum() for side in (a, b)]
    return _difference(shares[0], shares[1], [blocks], _VARIANCE_FLOOR)


def between_times(after: Tally, before: Tally, counts: bool = False) -> Difference:
    """Compare two times. With `counts`, each period's total is 1, and not its articles."""
    sides, periods = (before, after), len(before.totals) + len(after.totals)
    mean = sum(side.sums.sum(0) for side in sides) / sum(side.totals.sum() for side in sides)
    centre, blocks = 0 if counts else mean, []
    for side in sides:
        variance = side.squares / side.totals[:, None] - 2 * centre * side.shares + centre**2
        variance = variance.clip(0) + _pseudo_observation(*sides) / side.totals.sum()
        most = -(-_BLOCKS * len(side.totals) // periods)
        blocks.append(_Blocks.of(side.shares, variance, side.totals, most))
    shares = [side.sums.sum(0) / side.totals.sum() for side in (after, before)]
    # If the times do not differ, a quiet one could as well have varied as much as the other.
    return _difference(shares[0], shares[1], blocks, 1)


def _pseudo_observation(a: Tally, b: Tally) -> Floats:
    """Return the squared weight of one added article, so that no line has zero variance."""
    squares, sums = a.squares.sum(0) + b.squares.sum(0), a.sums.sum(0) + b.sums.sum(0)
    weight: Floats = (squares + 1) / (sums + 1)
    return weight**2


@dataclass(frozen=True)
class _Blocks:
    """Runs of neighbouring periods, each with about the same total weight."""

    means: Floats  # (blocks, lines)
    variance: Floats  # (blocks, lines): a mean's sampling variance, times its weight
    weights: Floats

    @classmethod
    def of(cls, values: Floats, variance: Floats, weights: Floats, most: int) -> Self:
        middles = (np.cumsum(weights) - weights / 2) / weights.sum()
        starts = np.unique((middles * most).astype(int), return_index=True)[1]
        total = np.add.reduceat(weights, starts)
        means, variances = (
            np.add.reduceat(grid * weights[:, None], starts) / total[:, None]
            for grid in (values, variance)
        )
        return cls(means, variances, total)


def _difference(a: Floats, b: Floats, sides: list[_Blocks], floor: float) -> Difference:
    errors, posterior = _standard_errors(sides, floor)

    def tail_probability(distance: Floats) -> Floats:
        tails: Floats = 2 * (posterior * special.ndtr(-distance / errors)).sum(0)
        return tails

    low, high = -special.ndtri(ALPHA / 2) * np.array([errors.min(0), errors.max(0)])
    for _ in range(24):  # bisection, for all lines at once
        middle = np.sqrt(low * high)
        short = tail_probability(middle) > ALPHA
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return Difference(a, b, high, tail_probability(np.abs(a - b)).clip(0, 1))


def _standard_errors(sides: list[_Blocks], floor: float) -> tuple[Floats, Floats]:
    """The difference's standard error under each model of the blocks, and that model's probability.

    Both are (models, lines). Each side has its own mean, and the likelihood is the restricted one.
    """
    weights = np.concatenate([side.weights for side in sides])
    variance = np.concatenate([side.variance for side in sides])
    variance = np.maximum(variance, floor * weights @ variance / weights.sum())
    scale = np.sqrt(variance / weights[:, None])
    design = linalg.block_diag(*(np.ones((len(side.weights), 1)) for side in sides))
    signs = np.array([1, -1])[: len(sides)]
    contrast = scale * (weights * (design @ (signs / (weights @ design))))[:, None]
    if not (degrees_of_freedom := len(weights) - len(sides)):  # nothing tells how periods vary
        return np.linalg.norm(contrast, axis=0)[None], np.ones((1, 1))
    centred = [side.means - side.weights @ side.means / side.weights.sum() for side in sides]
    residuals = np.concatenate(centred) / scale
    ratios = _VARIANCE_RATIOS[:, None, None] * ((residuals**2).sum(0) / degrees_of_freedom).clip(1)
    relative = np.sqrt(np.outer(weights, weights)) / weights.mean()
    variances, log_posterior = [], []
    for rho in _CORRELATIONS:
        # Over `scale`, the covariance is I + ratio · effect, which one basis makes diagonal.
        values, basis = np.linalg.eigh(linalg.toeplitz(rho ** np.arange(len(weights))) * relative)
        diagonal = 1 + ratios * values[:, None]  # (ratios, blocks, lines)
        columns = basis.T @ np.stack([*(design.T[:, :, None] / scale), residuals])
        gram = np.einsum("ibl,jbl,sbl->slij", columns, columns, 1 / diagonal)
        of_design = np.linalg.slogdet(gram[..., :-1, :-1])[1]
        squares = np.linalg.det(gram) / np.exp(of_design)  # the residual sum of squares
        deviance = np.log(diagonal).sum(1) + of_design + squares
        log_posterior.append(np.log(_RATIO_PRIOR)[:, None] - deviance / 2)
        variances.append(((basis.T @ contrast) ** 2 * diagonal).sum(1))
    return np.sqrt(np.concatenate(variances)), special.softmax(
        np.concatenate(log_posterior), axis=0
    )
