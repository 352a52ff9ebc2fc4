"""Each line's sums over time, from which the page works out shares, means and intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newstide.analysis.lines import Lines
from newstide.analysis.timeline import by_period
from newstide.explorer.assets import Asset, data_asset, sharded
from newstide.numeric.arrays import Floats, Ints, Sparse

# The first chart waits for a shard of each of its lines, so those are small.
_CELLS_IN_A_SHARD, _CELLS_IN_A_SPLIT_SHARD = 2000, 16_000
_FEWEST_GROUPS, _MOST_GROUPS, _MOST_SPLIT_CELLS = 6, 48, 1200


def tallies(lines: Lines, cell_of: Ints, cells: int) -> pl.DataFrame:
    """A row for each line; each column lists one sum over the cells' articles."""

    def summed(matrix: Sparse) -> Floats:
        return by_period(matrix, cell_of, cells).T

    grids = {
        "sums": summed(lines.weights).round(5),
        "squares": summed(lines.weights.power(2)).round(5),
        "articles": summed(lines.leading).astype(np.int32),
        "top3": summed(lines.top3).astype(np.int32),
    }
    return pl.DataFrame({name: _lists(grid) for name, grid in grids.items()})


def _lists(grid: NDArray[Any]) -> pl.Series:
    if not grid.size:
        return pl.Series([[]] * len(grid), dtype=pl.List(pl.Int32))
    return pl.Series(np.ascontiguousarray(grid)).arr.to_list()


def lines_in_a_shard(cells: int, most_cells: int = _CELLS_IN_A_SHARD) -> int:
    return max(1, most_cells // max(cells, 1))


@dataclass(frozen=True)
class Split:
    """Articles in groups, such as their sources. The smallest groups are pooled in a last one."""

    names: list[str]
    pooled: int
    group_of: Ints

    @classmethod
    def by(cls, values: pl.Series, period_of: Ints) -> Self | None:
        placed = pl.DataFrame({"value": values.fill_null(""), "period": period_of})
        ranked = (
            placed.filter(pl.col("period") >= 0)
            .group_by("value")
            .agg(size=pl.len().cast(pl.Int64), cells=pl.col("period").n_unique())
            .sort(-pl.col("size"), "value")
        )
        if len(ranked) < 2:
            return None
        affordable = int((ranked["cells"].cum_sum() <= _MOST_SPLIT_CELLS).sum())
        shown = min(max(affordable, _FEWEST_GROUPS), _MOST_GROUPS)
        names = ranked["value"].head(shown + (len(ranked) == shown + 1)).to_list()
        groups = placed["value"].replace_strict(names, range(len(names)), default=len(names))
        return cls(names, len(ranked) - len(names), groups.to_numpy())

    def assets(self, name: str, lines: Lines, period_of: Ints) -> Iterator[Asset]:
        """There is a cell for each period in which a group has articles."""
        dated, periods = period_of >= 0, int(period_of.max()) + 1
        codes, inverse, totals = np.unique(
            (self.group_of * periods + period_of)[dated], return_inverse=True, return_counts=True
        )
        cell_of = np.full(len(period_of), -1)
        cell_of[dated] = inverse
        layout = {
            "names": self.names,
            "pooled": self.pooled,
            "group": (codes // periods).tolist(),
            "period": (codes % periods).tolist(),
            "totals": totals.tolist(),
            "shard": (size := lines_in_a_shard(len(codes), _CELLS_IN_A_SPLIT_SHARD)),
        }
        yield data_asset(name, layout)
        yield from sharded(name, tallies(lines, cell_of, len(codes)), size)
