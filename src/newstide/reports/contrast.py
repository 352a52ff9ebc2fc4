"""`newstide contrast`: how lines differ between two groups, or before and after a date."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control

from newstide.analysis.columns import commonest_first, memberships, own_spelling
from newstide.analysis.differences import ALPHA, Difference, Tally, between_groups, between_times
from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter, in_groups
from newstide.analysis.lines import Lines
from newstide.analysis.views import View
from newstide.dates import Day, days_of
from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.numeric.arrays import Sparse
from newstide.reports.corpus_changes import corpus_changes
from newstide.workspace.series import Series

log = logging.getLogger(__name__)

_LEAST_SHARED = 0.25  # of either group's articles, for a comparison within periods
_FEW_PERIODS = 24  # below this, a slow drift makes false alarms well above 5%


@dataclass(frozen=True)
class _Sides:
    names: Sequence[str]
    articles: Sequence[int]
    periods: int
    difference: Difference


def contrast(
    series: Series,
    lines: Lines,
    line: str | int | None = None,
    by: str | None = None,
    groups: Sequence[str] | None = None,
    before: Day | None = None,
    only: ArticleFilter = EVERY_ARTICLE,
) -> pl.DataFrame:
    """A row for the line or, largest difference first, for every line."""
    if (by is None) == (before is None) or (groups and by is None):
        raise NewstideError(
            "Say what to compare: either --by COLUMN --groups A B, or --before DATE. "
            "To compare two times within one group, add --where COLUMN=VALUE to --before."
        )
    columns = np.arange(len(lines.table)) if line is None else [series.find_line(lines, line)]
    values = lines.values(series.settings.measure)[:, columns]
    if by is not None:
        sides = _groups(series, values, series.groups(by), groups, only)
    elif before is not None:
        sides = _times(series, values, days_of(before)[0], only)
    found = sides.difference
    if 1 < sides.periods < _FEW_PERIODS and (found.p < ALPHA).any():
        unit = str(series.settings.period)
        log.warning(
            f"This rests on only {counted(sides.periods, unit)}. A line that "
            "drifts slowly can pass for a lasting difference in so few, so look at its timeline."
        )
    difference = found.a - found.b
    return (
        lines.table[columns]
        .select(
            *("topic", "name", "kind"),
            a=pl.lit(sides.names[0]),
            b=pl.lit(sides.names[1]),
            share_a=found.a,
            share_b=found.b,
            difference=difference,
            low=difference - found.margin,
            high=difference + found.margin,
            p=found.p,
            p_adjusted=false_discovery_control(found.p),
            articles_a=pl.lit(sides.articles[0], pl.Int64),
            articles_b=pl.lit(sides.articles[1], pl.Int64),
            periods=pl.lit(sides.periods, pl.Int64),
        )
        .sort(pl.col("difference").abs(), descending=True, maintain_order=True)
    )


def _groups(
    series: Series,
    values: Sparse,
    column: pl.Series,
    asked: Sequence[str] | None,
    only: ArticleFilter,
) -> _Sides:
    names = _two_groups(column, asked)
    first, second = (in_groups(column, [name]) for name in names)
    if series.periods.is_empty() and not (only.first or only.last):  # undated: all one period
        period_of, periods = np.where(only.matches(series.articles), 0, -1), 1
    else:
        view = View.of(series.articles, series.periods, series.period_of, only)
        period_of, periods = view.shown_in, len(view.periods)
    if both := int((first & second & (period_of >= 0)).sum()):
        log.info(f"Left out for being in both groups: {counted(both, 'article')}.")
    a, b = (
        Tally.of(values, np.where(own & ~other, period_of, -1), periods)
        for own, other in [(first, second), (second, first)]
    )
    for name, side in zip(names, (a, b), strict=True):
        if not side.totals.any():
            raise NewstideError(
                f"No dated article of {name!r} is left to compare. Widen --from, --to or --where."
            )
    shared = (a.totals > 0) & (b.totals > 0)
    if any(side.totals[shared].sum() >= _LEAST_SHARED * side.totals.sum() for side in (a, b)):
        if alone := int((a.totals + b.totals)[~shared].sum()):
            log.info(
                f"Left out, as the other group has none at their time: {counted(alone, 'article')}."
            )
        used, a, b = int(shared.sum()), a.within(shared), b.within(shared)
        difference = between_groups(a, b)
    else:
        log.warning(
            f"The groups seldom or never share a {series.settings.period}, so each is taken over "
            "its own time. A difference between them may be a change over time."
        )
        used = int(np.count_nonzero(a.totals + b.totals))
        first_is_later = np.average(np.arange(periods), weights=a.totals) >= np.average(
            np.arange(periods), weights=b.totals
        )
        a, b = a.within(a.totals > 0), b.within(b.totals > 0)
        difference = between_times(a, b) if first_is_later else between_times(b, a).reversed()
    if len(a.totals) == len(b.totals) == 1:
        log.warning("Each group has only one period, so the interval says nothing of other times.")
    return _Sides(names, [int(side.totals.sum()) for side in (a, b)], used, difference)


def _two_groups(column: pl.Series, asked: Sequence[str] | None) -> list[str]:
    """The groups that were asked for or, if the column has just two values, those."""
    held = commonest_first(memberships(column).filter(pl.col("group") != "")["group"])
    names = [asked] if isinstance(asked, str) else list(map(str, asked or sorted(held)))
    if len(names) != 2 or names[0].strip().lower() == names[1].strip().lower():
        raise NewstideError(
            f"Name two different values of {column.name} with --groups A B. "
            f"It has {counted(len(held), 'value')}, such as: {', '.join(held[:10])}."
        )
    return [own_spelling(column, name) for name in names]


def _times(series: Series, values: Sparse, day: date, only: ArticleFilter) -> _Sides:
    if not (only.first or date.min) < day <= (only.last or date.max):
        raise NewstideError(f"--before {day} must lie after --from, and not after --to.")
    halves = {
        f"from {day}": replace(only, first=day),
        f"before {day}": replace(only, last=day - timedelta(1)),
    }
    tallies, sizes, spans = [], [], []
    for name, half in halves.items():
        view = View.of(series.articles, series.periods, series.period_of, half)
        tally = Tally.of(values, view.shown_in, len(view.periods))
        counts, used = tally.totals, tally.totals > 0
        if series.settings.denominator != "corpus":  # an incomplete period's count is too low
            used = view.shown & (view.periods["status"] == "ok").to_numpy()
            outlet = series.settings.denominator == "outlet"
            totals = view.periods["outlet"].to_numpy() if outlet else np.ones(len(used))
            tally = replace(tally, totals=totals)
        if not used.any():
            raise NewstideError(
                f"There is nothing to compare {name}: no {series.settings.period} there is whole "
                "and has such articles. Choose another date, or widen --from, --to or --where."
            )
        tallies.append(tally.within(used))
        sizes.append(int(counts[used].sum()))
        spans += view.periods["start", "end"].filter(used).rows()
    if len(spans) < 3:
        raise NewstideError(
            f"With one {series.settings.period} on each side, a change cannot be told from the "
            "usual ups and downs. Set a shorter `period` under [timeline], or widen --from or --to."
        )
    _warn_of_changes(series, min(spans)[0], max(spans)[1], only)
    difference = between_times(tallies[0], tallies[1], series.settings.denominator == "none")
    return _Sides(list(halves), sizes, len(set(spans)), difference)


def _warn_of_changes(series: Series, first: date, last: date, only: ArticleFilter) -> None:
    hints = {"queries": "", "outlets": " To follow one outlet, add --where source=NAME."}
    for what, days in corpus_changes(series, only.matches(series.articles), first, last).items():
        if days:
            listed = ", ".join(map(str, days))
            log.warning(f"The {what} changed on {listed}, which moves lines too.{hints[what]}")
