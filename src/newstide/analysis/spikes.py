"""Spikes: the rises in a topic's share that chance does not explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse, special

from newstide.analysis.timeline import by_period
from newstide.analysis.weights import heaviest
from newstide.numeric.arrays import Floats, Ints, Sparse

FALSE_DISCOVERIES = 0.1
_LARGEST_P = 0.003
LEAST_RATIO = 2.0
_LEAST_VISIBLE = 1.2  # the rise that the topic's line must show
_BASELINE_RADIUS = 12  # periods on each side that make a baseline
_LEAST_BASELINE = 3
_LEAST_ARTICLES = 5  # below this, the tests' approximations are too generous
_LEAST_LED = 2  # articles whose heaviest topic it is, or the rise may be another story's
_ALPHA_TO_JOIN = 0.01  # with this p-value, a period joins a spike beside it
_CELLS_AT_ONCE = 1 << 20
_TINY = 1e-12


@dataclass(frozen=True)
class Spike:
    column: int
    start: int
    peak: int
    end: int
    scores: tuple[float, ...]  # -log10 of each period's p-value, from start to end
    ratios: tuple[float, ...]  # each period's share over its baseline

    @property
    def score(self) -> float:
        """-log10 of the peak's p-value."""
        return self.scores[self.peak - self.start]

    @property
    def ratio(self) -> float:
        """The peak's share over its baseline."""
        return self.ratios[self.peak - self.start]


def find_spikes(
    weights: Sparse,
    members: Sparse,
    period_of: Ints,
    stories: Ints | None = None,
    outlet_of: Ints | None = None,
    overlapping: bool = False,
) -> list[Spike]:
    """Test each period of each topic, and join significant neighbours into one spike.

    `stories` has the same number for all the copies of an article. Copies are not independent
    evidence, so the tests count a story once in a period; ratios count all, as the line does.
    With `outlet_of`, a rise must also hold when each outlet is set against its own baseline.
    `overlapping` lines do not compete for an article, so each leads all of its `members`.
    """
    filled = np.unique(period_of[period_of >= 0])
    if len(filled) <= _LEAST_BASELINE:
        return []
    tested_in = period_of if stories is None else without_copies(period_of, stories)
    cells = _Cells.of(tested_in)
    every = _Cells.of(period_of) if (tested_in != period_of).any() else cells
    # Small weights from unrelated articles dilute a burst, so leading articles are tested too.
    matrices = weights, members if overlapping else heaviest(weights, 1).sign()
    tests, ratios = np.stack([_test(matrix, cells) for matrix in matrices], 1)
    share = every.summed(weights) / every.n
    line_ratio = ratios[0] if every is cells else _test(weights, every)[1]
    visible = (
        (line_ratio >= _LEAST_VISIBLE)
        & (cells.summed(members) >= _LEAST_ARTICLES)
        & (cells.summed(matrices[1]) >= _LEAST_LED)
    )
    tests = np.where((ratios >= LEAST_RATIO) & visible, tests, 1)
    if outlet_of is not None and np.ptp(outlet_of[tested_in >= 0]):
        _retest_by_outlet(tests, matrices, _Cells.of(tested_in, outlet_of))
    p = tests.min(0)
    found, raised = p <= _threshold(tests), p <= _ALPHA_TO_JOIN
    spikes = []
    for column in np.flatnonzero(found.any(0)).tolist():
        rows = np.flatnonzero(raised[:, column])
        for run in np.split(rows, np.flatnonzero(np.diff(filled[rows]) > 1) + 1):
            if len(tested := run[found[run, column]]):
                peak = tested[np.argmax(share[tested, column])]
                scores = tuple((-np.log10(p[run, column].clip(1e-300))).tolist())
                start, top, end = filled[[run[0], peak, run[-1]]].tolist()
                own = tuple(line_ratio[run, column].tolist())
                spikes.append(Spike(column, start, top, end, scores, own))
    return spikes


def _retest_by_outlet(tests: Floats, matrices: Sequence[Sparse], cells: "_Cells") -> None:
    """Raise each p-value in `tests` to that of the rise within outlets, if that is larger."""
    step = max(1, _CELLS_AT_ONCE // len(cells.period))
    for p, matrix in zip(tests, matrices, strict=True):
        raised = np.flatnonzero((p <= _ALPHA_TO_JOIN).any(0))
        for start in range(0, len(raised), step):
            columns = raised[start : start + step]
            within, ratio = _test(matrix[:, columns], cells, by_outlet=True)
            p[:, columns] = np.where(ratio >= LEAST_RATIO, np.maximum(p[:, columns], within), 1)


def without_copies(period_of: Ints, stories: Ints) -> Ints:
    """`period_of`, but -1 for each article whose story is already in its period."""
    shared = np.flatnonzero(np.bincount(stories)[stories] > 1)
    pairs = pl.DataFrame({"story": stories[shared], "period": period_of[shared]}).to_struct()
    tested_in = period_of.copy()
    tested_in[shared[~pairs.is_first_distinct().to_numpy()]] = -1
    return tested_in


@dataclass(frozen=True)
class _Cells:
    """There is a cell for each outlet in each period in which it has articles.

    Cells are in the order of their outlets, and then of their periods.
    """

    cell_of: Ints  # each article's, or -1
    period: Ints  # counting only the periods that have data
    n: Floats  # (cells, 1): their articles
    start: Ints  # the range of the same outlet's cells in the nearby periods
    stop: Ints

    @classmethod
    def of(cls, period_of: Ints, outlet_of: Ints | int = 0) -> Self:
        dated = period_of >= 0
        filled, place, _ = _numbered(period_of[dated])
        count = len(filled)
        outlet = np.broadcast_to(outlet_of, dated.shape)[dated]
        codes, cells, n = _numbered(outlet * count + place)
        cell_of, period = np.full(len(dated), -1), codes % count
        cell_of[dated] = cells
        first = np.clip(period - _BASELINE_RADIUS, 0, max(count - 2 * _BASELINE_RADIUS - 1, 0))
        window = np.stack([first, np.minimum(first + 2 * _BASELINE_RADIUS + 1, count)])
        start, stop = np.searchsorted(codes, codes - period + window)
        return cls(cell_of, period, n[:, None].astype(float), start, stop)

    def summed(self, matrix: Sparse, power: int = 1) -> Floats:
        return by_period(matrix, self.cell_of, len(self.period), power)

    def neighbours_sum(self, values: Floats) -> Floats:
        """For each cell, sum the same outlet's other cells in the nearby periods."""
        running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values, 0)])
        nearby: Floats = np.maximum(running[self.stop] - running[self.start] - values, 0)
        return nearby

    def by_period(self, values: Floats) -> Floats:
        cells = np.arange(len(self.period))
        sums: Floats = sparse.csr_matrix((np.ones(len(cells)), (self.period, cells))) @ values
        return sums


def _numbered(values: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct values, each one's place among them, and their counts, without a sort."""
    counts = np.bincount(values)
    distinct = np.flatnonzero(counts)
    return distinct, (np.cumsum(counts > 0) - 1)[values], counts[distinct]


def _test(weights: Sparse, cells: _Cells, by_outlet: bool = False) -> tuple[Floats, Floats]:
    """The p-value, and the ratio to its baseline, of each line in each period that has data.

    An outlet's baseline pools its nearby periods, less those that are high themselves. A sum of
    weights is taken as a shifted, scaled count with the same variance and skew.
    """
    sums, n = cells.summed(weights), cells.n
    moments = [cells.summed(weights, power).sum(0) for power in (2, 3)]
    dispersion = moments[0] / (sums.sum(0) + _TINY) + _TINY
    scale = moments[1] / (moments[0] + _TINY) + _TINY
    # A pseudo-count of one article keeps a topic that is new from having a baseline of zero.
    pseudo_count = dispersion * n / cells.by_period(n)[cells.period]
    usual = np.ones(sums.shape, bool)
    for _ in range(4):
        pooled = cells.neighbours_sum(n * usual)
        # An outlet's articles count only as far as it has others to compare them with.
        coverage = np.minimum(pooled / n, 1) if by_outlet else 1
        pooled = np.maximum(pooled, 1)
        own = coverage * n * (cells.neighbours_sum(sums * usual) + pseudo_count) / pooled
        found, expected = cells.by_period(coverage * sums), cells.by_period(own) + _TINY
        usual = (found <= expected + 3 * np.sqrt(expected * dispersion))[cells.period]
    variance = cells.by_period(coverage * own * (1 + n / pooled)) * dispersion + _TINY
    mean_count = variance / scale**2
    count = (found - expected) / scale + mean_count
    return special.gammainc(np.maximum(count + 0.5, _TINY), mean_count), found / expected


def discovery_threshold(p: Floats, rate: float) -> float:
    """The largest p-value that Benjamini and Hochberg's procedure accepts, or -1 if none."""
    ordered = np.sort(p, axis=None)
    return float(ordered[ordered <= rate * np.arange(1, p.size + 1) / p.size].max(initial=-1))


def _threshold(p: Floats) -> float:
    # With many true spikes, the procedure alone would accept p-values that chance often gives.
    return min(discovery_threshold(p, FALSE_DISCOVERIES), _LARGEST_P)
