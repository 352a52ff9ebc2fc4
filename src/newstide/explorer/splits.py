"""Each line's sums in each group of articles, such as a source or a country."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from newstide.analysis.columns import memberships
from newstide.analysis.lines import Lines
from newstide.explorer.assets import Asset, data_asset, indexed, sharded
from newstide.explorer.details import in_lists, listed
from newstide.explorer.tallies import rounded, summands
from newstide.numeric.arrays import Ints
from newstide.numeric.row_sums import row_sums

_FEWEST_PANELS, _MOST_PANELS = 6, 48
_CELLS_IN_A_BLOCK, _SUMS_IN_A_SHARD = 1200, 6000


@dataclass(frozen=True)
class Split:
    """The articles' groups in one column, largest first. A cell is one group in one period.

    The largest groups get a panel each. Any others are also summed, as one more group.
    """

    names: list[str]
    panels: int
    members: pl.DataFrame  # row, period and group, by row; an article may be in several groups

    @classmethod
    def by(cls, values: pl.Series, period_of: Ints) -> Self | None:
        placed = memberships(values).rename({"group": "value"})
        if values.dtype == pl.List:
            placed = placed.unique(maintain_order=True)
        placed = placed.with_columns(period=period_of[placed["row"].to_numpy()])
        placed = placed.filter(pl.col("period") >= 0)
        ranked = (
            placed.group_by("value")
            .agg(size=pl.len().cast(pl.Int64), cells=pl.col("period").n_unique())
            .sort(-pl.col("size"), "value")
        )
        if len(ranked) < 2:
            return None
        affordable = int((ranked["cells"].cum_sum() <= _CELLS_IN_A_BLOCK).sum())
        panels = min(max(affordable, _FEWEST_PANELS), _MOST_PANELS)
        names = ranked["value"].to_list()
        panels = len(names) if len(names) <= panels + 1 else panels
        group = pl.col("value").replace_strict(names, range(len(names)), return_dtype=pl.Int64)
        own = placed.select("row", "period", group=group)
        rest = own.filter(pl.col("group") >= panels).unique("row", maintain_order=True)
        rest = rest.with_columns(group=pl.lit(len(names), pl.Int64))
        return cls(names, panels, own.merge_sorted(rest, "row", maintain_order=True).rechunk())

    def groups_of(self, rows: slice) -> pl.Series:
        """The groups of each of these articles."""
        cuts = self.members["row"].search_sorted(pl.Series([rows.start, rows.stop]))
        own = self.members[cuts[0] : cuts[1]]
        sizes = np.bincount(own["row"] - rows.start, minlength=rows.stop - rows.start)
        return in_lists(own["group"], sizes)

    def assets(self, name: str, lines: Lines) -> Iterator[Asset]:
        """Groups are filed in blocks, so that the page loads little more than those it draws."""
        ordered = self.members.sort("group", "period", "row")
        cells = ordered.group_by("group", "period", maintain_order=True).len("totals")
        rows, starts = ordered["row"].to_numpy(), np.append(0, cells["totals"].cum_sum())
        first_cell = pl.col("group").rank("min") - 1
        cells = cells.with_columns(block=(first_cell // _CELLS_IN_A_BLOCK).rank("dense") - 1)
        groups = cells.group_by("group", maintain_order=True).agg(
            pl.sum("totals"), pl.first("block")
        )
        index = {
            "names": self.names,
            "panels": self.panels,
            "articles": groups["totals"].to_list(),
            "blocks": groups["block"].to_list(),
        }

        def blocks() -> Iterator[Asset]:
            for (number,), block in cells.with_row_index().group_by("block", maintain_order=True):
                own = rows[starts[block["index"][0]] : starts[block["index"][-1] + 1]]
                table = _sparse_tallies(lines, own, block["totals"].to_numpy())
                size = _SUMS_IN_A_SHARD * len(table) // max(table["cells"].list.len().sum(), 1)
                layout = block.select("group", "period", "totals").to_dict(as_series=False)
                yield data_asset(f"{name}-{number}", layout | {"shard": max(int(size), 1)})
                yield from sharded(f"{name}-{number}", table, max(int(size), 1))

        return indexed(name, index, blocks())


def _sparse_tallies(lines: Lines, rows: Ints, sizes: Ints) -> pl.DataFrame:
    """A row for each line, with its sums in only those `cells` in which it has any.

    `rows` has each cell's articles in turn, and `sizes` says how many those are.
    """
    cell_of = np.repeat(np.arange(len(sizes)), sizes)
    grids = {
        key: row_sums(matrix, rows, cell_of, len(sizes), power).T
        for key, (matrix, power) in summands(lines).items()
    }
    found = np.nonzero(np.any(list(grids.values()), axis=0))
    kept = rounded({key: grid[found] for key, grid in grids.items()})
    table = pl.DataFrame({"line": found[0], "cells": found[1], **kept})
    values = {column: pl.col(column) for column in table.columns[1:]}
    return listed(table, "line", len(grids["sums"]), **values)
