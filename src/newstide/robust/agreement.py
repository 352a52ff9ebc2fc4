"""How far two models draw the same lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.weights import top_three_projections
from newstide.numeric.arrays import Bools, Floats, Sparse
from newstide.workspace.series import Series

_THIN = 0.1  # of the median period's articles
_LEAST_PERIODS = 3  # two points always correlate perfectly
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Curves:
    """Columns of the `timeline` table as (periods, lines), with NaN in an empty period."""

    share: Floats
    smoothed: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, series: Series, lines: Lines) -> Self:
        table = series.timeline(lines).select("share", "smoothed", "low", "high")
        shape = len(series.periods), len(lines.table)
        return cls(*(column.to_numpy().reshape(shape) for column in table))

    @classmethod
    def of_weights(cls, series: Series, weights: Sparse, top3: Sparse | None) -> Self:
        """Make the timelines of any (articles, lines) weights, in the study's measure."""
        table = pl.select(topic=pl.int_range(weights.shape[1]), name=pl.lit(""))
        return cls.of(series, Lines(table, weights, weights, weights if top3 is None else top3))

    def columns(self, chosen: Sequence[int]) -> "Curves":
        return Curves(*(grid[:, chosen] for grid in vars(self).values()))


def top_three_if_measured(series: Series, projections: Sparse, merge: Sparse) -> Sparse | None:
    """Return what the `top3` measure counts, or None if the study has another measure."""
    if series.settings.measure != "top3":
        return None
    return top_three_projections(projections.toarray(), merge)


def well_filled(series: Series) -> Bools:
    """Mark the periods worth comparing. One with a handful of articles could sway a correlation."""
    articles = series.periods["articles"].to_numpy()
    filled: Bools = articles > (_THIN * np.median(articles[articles > 0]) if articles.any() else 0)
    return filled


def agreement(line: Curves, other: Curves, periods: Bools) -> tuple[Floats, Floats]:
    """Return each pair's correlation, and the share of `other`'s points in `line`'s intervals.

    The second is needed because a line that doubles still correlates perfectly. Either is NaN
    where it is not defined, as the correlation of a flat line is not.
    """
    rows = periods & ~np.isnan(line.share).any(1)
    ours, theirs = line.share[rows], other.share[rows]
    undefined = np.full(line.share.shape[1], np.nan)
    if not rows.any():
        return undefined, undefined
    inside = (theirs >= line.low[rows] - _ROUNDING) & (theirs <= line.high[rows] + _ROUNDING)
    if rows.sum() < _LEAST_PERIODS:
        return undefined, inside.mean(0)
    spreads = np.array([grid.std(0) for grid in (ours, theirs)])
    covariance = ((ours - ours.mean(0)) * (theirs - theirs.mean(0))).mean(0)
    correlation = covariance / np.where((spreads > _ROUNDING).all(0), spreads.prod(0), np.nan)
    return correlation.clip(-1, 1), inside.mean(0)
