"""Each line's sums over time, from which the page works out shares, means and intervals."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newstide.analysis.lines import Lines
from newstide.analysis.outlets import mix_effects
from newstide.analysis.timeline import by_period
from newstide.numeric.arrays import Floats, Ints, Sparse

# The first chart waits for a shard of each of its lines, so those are small.
_PERIODS_IN_A_SHARD = 2000


def summands(lines: Lines) -> dict[str, tuple[Sparse, int]]:
    """What each article adds to each of a line's sums: its value in a matrix, to some power."""
    return {
        "sums": (lines.weights, 1),
        "squares": (lines.weights, 2),
        "articles": (lines.leading, 1),
        "top3": (lines.top3, 1),
    }


def rounded(sums: dict[str, Floats]) -> dict[str, NDArray[Any]]:
    return {
        name: values.round(5) if name in ("sums", "squares") else values.astype(np.int32)
        for name, values in sums.items()
    }


def tallies(lines: Lines, period_of: Ints, periods: int) -> pl.DataFrame:
    """A row for each line; each column lists one sum over each period's articles."""
    sums = {
        name: by_period(matrix, period_of, periods, power).T
        for name, (matrix, power) in summands(lines).items()
    }
    return pl.DataFrame({name: _lists(grid) for name, grid in rounded(sums).items()})


def mix(lines: Lines, sources: pl.Series, period_of: Ints, periods: int) -> pl.DataFrame | None:
    """For each line and measure, the part of each period's share that its outlets explain."""
    columns = {}
    for name, values in {"share": lines.weights, "top3": lines.top3}.items():
        if (effects := mix_effects(values, sources, period_of, periods)) is None:
            return None
        columns[name] = _lists(effects.T.round(6))
    return pl.DataFrame(columns)


def _lists(grid: NDArray[Any]) -> pl.Series:
    if not grid.size:
        return pl.Series([[]] * len(grid), dtype=pl.List(pl.Int32))
    return pl.Series(np.ascontiguousarray(grid)).arr.to_list()


def lines_in_a_shard(periods: int) -> int:
    return max(1, _PERIODS_IN_A_SHARD // max(periods, 1))
