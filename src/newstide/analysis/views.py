"""Timelines of some of a study's articles: those that a filter passes, and each group of them."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from newstide.analysis.columns import memberships
from newstide.analysis.filters import ArticleFilter
from newstide.analysis.lines import Lines
from newstide.analysis.timeline import period_sizes
from newstide.errors import NewstideError
from newstide.numeric.arrays import Bools, Ints
from newstide.settings.schema import TimelineSettings

_MOST_ROWS = 20_000_000


@dataclass(frozen=True)
class View:
    """Some articles and periods of a study.

    Periods outside the dates are kept but not shown, so that cropping changes no trailing mean or
    interval.
    """

    periods: pl.DataFrame
    period_of: Ints  # -1 for an article that is left out
    shown: Bools  # for each period

    @classmethod
    def of(
        cls, articles: pl.DataFrame, periods: pl.DataFrame, period_of: Ints, only: ArticleFilter
    ) -> Self:
        """A period that the dates cut is partial, and has its days' part of the outlet's total."""
        chosen = only.has_values(articles)
        if not (only.first or only.last):
            return cls(periods, np.where(chosen, period_of, -1), np.ones(len(periods), bool))
        first, last = only.first or date.min, only.last or date.max
        start, end = pl.col("start"), pl.col("end")
        overlaps = (end >= first) & (start <= last)
        shown = periods.select(overlaps).to_series().to_numpy()
        if not shown.any():
            raise NewstideError(f"No period lies within those dates. {_extent(periods)}")
        chosen &= only.within_dates(articles) | ~shown[period_of]
        cut = overlaps & ((start < first) | (end > last))
        # The total of an unfinished period is that of its days so far.
        end = end.clip(upper_bound=max(date.today(), periods["start"][-1]))
        inside = end.clip(upper_bound=last) - start.clip(lower_bound=first)
        part = (inside.dt.total_days() + 1).clip(0) / ((end - start).dt.total_days() + 1)
        periods = periods.with_columns(
            status=pl.when(cut, status="ok").then(pl.lit("partial")).otherwise("status"),
            outlet=pl.when(cut).then(pl.col("outlet") * part).otherwise("outlet"),
        )
        return cls(periods, np.where(chosen, period_of, -1), shown)

    @property
    def labels(self) -> pl.Series:
        """The names of the periods that are shown."""
        return self.periods["period"].filter(self.shown)

    @property
    def shown_in(self) -> Ints:
        """`period_of`, but -1 in the periods that are not shown."""
        return np.where(np.append(self.shown, False)[self.period_of], self.period_of, -1)

    @property
    def sizes(self) -> Ints:
        """The number of articles in each period that is shown."""
        return period_sizes(self.period_of, len(self.periods))[self.shown]

    def among(self, members: Bools) -> Self:
        """Return the same view with only these articles."""
        return replace(self, period_of=np.where(members, self.period_of, -1))

    def timeline(self, lines: Lines, settings: TimelineSettings) -> pl.DataFrame:
        table = lines.timeline(self.periods, self.period_of, settings)
        return table.filter(np.repeat(self.shown, len(lines.table)))

    def split_timeline(
        self, lines: Lines, settings: TimelineSettings, groups: pl.Series
    ) -> pl.DataFrame:
        """A timeline for each group that has articles in view, after a column that names it.

        That column is `group` if the timeline has one of the same name, such as `topic`.
        """
        members = memberships(groups)
        in_view = members.filter(self.shown_in[members["row"].to_numpy()] >= 0)["group"].unique()
        if (size := len(in_view) * len(self.labels) * len(lines.table)) > _MOST_ROWS:
            raise NewstideError(
                f"{groups.name} has {len(in_view):,} values, which would make {size:,} rows. "
                f"Choose some with --where {groups.name}=VALUE, or fewer periods with --from."
            )
        rows_of = dict(members.group_by("group").agg("row").iter_rows())
        tables = []
        for group in in_view.sort().to_list() or [None]:
            rows = np.array(rows_of.get(group, []), int)
            own = Lines(lines.table, lines.weights[rows], lines.leading[rows], lines.top3[rows])
            table = replace(self, period_of=self.period_of[rows]).timeline(own, settings)
            name = "group" if groups.name.lower() in (*table.columns, "subject") else groups.name
            tables.append(table.insert_column(0, pl.Series(name, [group] * len(table), pl.String)))
        return pl.concat(tables, how="vertical_relaxed") if len(in_view) else tables[0].clear()


def _extent(periods: pl.DataFrame) -> str:
    if periods.is_empty():
        return "The study's articles have no dates."
    return f"The study runs from {periods['start'][0]} to {periods['end'][-1]}."
