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
_SIZES = np.array([0, *2 ** np.arange(-4, 9, 0.5)])  # the effect's variance, over the blocks' own
_SIZE_PRIOR = np.array([16, *[1] * (len(_SIZES) - 1)])
_QUIETEST = 0.1  # a period's least variance, as a part of the line's usual one


@dataclass(frozen=True)
class Tally:
    """`sums` and `squares` of the weights are (periods, lines); `totals` are the denominators."""

    sums: Floats
    squares: Floats
    totals: Floats

    @classmethod
    def of(cls, values: Sparse, period_of: Ints, periods: int) -> Self:
        sums, squares = (by_period(grid, period_of, periods) for grid in (values, values.power(2)))
        return cls(sums, squares, period_sizes(period_of, periods).astype(float))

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

    def reversed(self) -> "Difference":
        return Difference(self.b, self.a, self.margin, self.p)


def between_groups(a: Tally, b: Tally) -> Difference:
    """Compare within each period, with Mantel and Haenszel's weights. Both must have every one."""
    n = (a.totals + b.totals)[:, None]
    weights = a.totals * b.totals / (a.totals + b.totals)
    spread = (a.squares + b.squares - (a.sums + b.sums) ** 2 / n).clip(0) / (n - 1)
    spread += _imagined(a, b) / weights.sum()
    blocks = _Blocks.of(a.shares - b.shares, spread, weights, _BLOCKS)
    shares = [weights @ side.shares / weights.sum() for side in (a, b)]
    return _difference(shares[0], shares[1], [blocks], _QUIETEST)


def between_times(after: Tally, before: Tally, counts: bool = False) -> Difference:
    """With `counts`, the totals are 1 for each period, and not numbers of articles."""
    sides, periods = (before, after), len(before.totals) + len(after.totals)
    mean = sum(side.sums.sum(0) for side in sides) / sum(side.totals.sum() for side in sides)
    centre, blocks = 0 if counts else mean, []
    for side in sides:
        spread = side.squares / side.totals[:, None] - 2 * centre * side.shares + centre**2
        spread = spread.clip(0) + _imagined(*sides) / side.totals.sum()
        most = -(-_BLOCKS * len(side.totals) // periods)
        blocks.append(_Blocks.of(side.shares, spread, side.totals, most))
    shares = [side.sums.sum(0) / side.totals.sum() for side in (after, before)]
    # If the times do not differ, a quiet one could as well have varied as much as the other.
    return _difference(shares[0], shares[1], blocks, 1)


def _imagined(a: Tally, b: Tally) -> Floats:
    """The squared weight of one imagined article, which gives a line that has few an interval."""
    squares, sums = a.squares.sum(0) + b.squares.sum(0), a.sums.sum(0) + b.sums.sum(0)
    weight: Floats = (squares + 1) / (sums + 1)
    return weight**2


@dataclass(frozen=True)
class _Blocks:
    """Runs of periods that weigh about the same."""

    means: Floats  # (blocks, lines)
    spread: Floats  # (blocks, lines): a mean's sampling variance, times its weight
    weights: Floats

    @classmethod
    def of(cls, values: Floats, spread: Floats, weights: Floats, most: int) -> Self:
        middles = (np.cumsum(weights) - weights / 2) / weights.sum()
        starts = np.unique((middles * most).astype(int), return_index=True)[1]
        total = np.add.reduceat(weights, starts)
        means, spreads = (
            np.add.reduceat(grid * weights[:, None], starts) / total[:, None]
            for grid in (values, spread)
        )
        return cls(means, spreads, total)


def _difference(a: Floats, b: Floats, sides: list[_Blocks], quietest: float) -> Difference:
    errors, chances = _fits(sides, quietest)

    def beyond(distance: Floats) -> Floats:
        tails: Floats = 2 * (chances * special.ndtr(-distance / errors)).sum(0)
        return tails

    low, high = -special.ndtri(ALPHA / 2) * np.array([errors.min(0), errors.max(0)])
    for _ in range(24):  # bisection, for all lines at once
        middle = np.sqrt(low * high)
        short = beyond(middle) > ALPHA
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return Difference(a, b, high, beyond(np.abs(a - b)).clip(0, 1))


def _fits(sides: list[_Blocks], quietest: float) -> tuple[Floats, Floats]:
    """The difference's standard error under each model of the blocks, and that model's probability.

    Both are (models, lines). Each side has its own mean, and the likelihood is the restricted one.
    """
    weights = np.concatenate([side.weights for side in sides])
    spread = np.concatenate([side.spread for side in sides])
    spread = np.maximum(spread, quietest * weights @ spread / weights.sum())
    scale = np.sqrt(spread / weights[:, None])
    design = linalg.block_diag(*(np.ones((len(side.weights), 1)) for side in sides))
    signs = np.array([1, -1])[: len(sides)]
    contrast = scale * (weights * (design @ (signs / (weights @ design))))[:, None]
    if not (freedom := len(weights) - len(sides)):  # nothing tells how periods vary
        return np.linalg.norm(contrast, axis=0)[None], np.ones((1, 1))
    centred = [side.means - side.weights @ side.means / side.weights.sum() for side in sides]
    residuals = np.concatenate(centred) / scale
    sizes = _SIZES[:, None, None] * ((residuals**2).sum(0) / freedom).clip(1)
    relative = np.sqrt(np.outer(weights, weights)) / weights.mean()
    variances, scores = [], []
    for rho in _CORRELATIONS:
        # Over `scale`, the covariance is I + size · effect, which one basis makes diagonal.
        values, basis = np.linalg.eigh(linalg.toeplitz(rho ** np.arange(len(weights))) * relative)
        diagonal = 1 + sizes * values[:, None]  # (sizes, blocks, lines)
        columns = basis.T @ np.stack([*(design.T[:, :, None] / scale), residuals])
        gram = np.einsum("ibl,jbl,sbl->slij", columns, columns, 1 / diagonal)
        of_design = np.linalg.slogdet(gram[..., :-1, :-1])[1]
        squares = np.linalg.det(gram) / np.exp(of_design)  # what the sides' means leave
        deviance = np.log(diagonal).sum(1) + of_design + squares
        scores.append(np.log(_SIZE_PRIOR)[:, None] - deviance / 2)
        variances.append(((basis.T @ contrast) ** 2 * diagonal).sum(1))
    return np.sqrt(np.concatenate(variances)), special.softmax(np.concatenate(scores), axis=0)
