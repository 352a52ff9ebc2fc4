"""Where articles lack the text that is modelled. What is left there is not a fair sample.

Each function takes articles with `date`, `precision`, `source`, `section` and a boolean `usable`.
"""

from typing import get_args

import polars as pl

from newstide.analysis.outliers import outlying
from newstide.analysis.periods import Span, period_start
from newstide.analysis.spellings import GROUP_COLUMNS, group_key
from newstide.settings.schema import Period

_TOLERATED = 0.1  # the share of a period's articles that may lack their text
_FEW = 4  # so many may lack it in a period of any size
_NEGLIGIBLE = 0.01  # of all articles
_LEAST_RUN = 10

_usable, _lacking = pl.col("usable").sum(), (~pl.col("usable")).sum()


def is_evenly_covered(articles: pl.DataFrame, period: Period) -> bool:
    """Whether half of all articles are usable, and nearly all of those in each period.

    Periods that hold a negligible part of the corpus may fail: `thin_spans` marks them instead.
    """
    if articles["usable"].all():
        return True
    if articles.select(_lacking > pl.len() / 2).item():
        return False
    dated = _dated(articles)
    fails, negligible = _lacking > (_TOLERATED * pl.len()).clip(_FEW), _NEGLIGIBLE * len(dated)
    # A few in each short period can add up to many in a longer one, or in the whole.
    periods, passing = get_args(Period), dated
    for start in map(period_start, periods[periods.index(period) :]):
        passing = passing.filter(start.is_null() | ~fails.over(start))
    if len(dated) - len(passing) > negligible or passing.select(fails).item():
        return False
    return not _group_gaps(dated)


def thin_spans(articles: pl.DataFrame, period: Period) -> list[Span]:
    """The times in which the corpus, an outlet or a section has far fewer texts than is usual."""
    if articles["usable"].all():
        return []
    dated = _dated(articles)
    thin = _coverage(dated, period).filter("thin")["start"]
    return [(start, start) for start in thin] + _group_gaps(dated)


def in_depleted_period(articles: pl.DataFrame, period: Period) -> pl.Series:
    """Whether each article's period has less than half the usual share of usable articles."""
    if articles["usable"].all():
        return ~articles["usable"]
    depleted = _coverage(_dated(articles), period).filter("depleted")["start"]
    inside = period_start(period).is_in(depleted.implode()).fill_null(False)
    return articles.select(inside).to_series()


def groups_without_texts(articles: pl.DataFrame) -> list[str]:
    """The outlets and sections, of ten articles or more, that have no usable article at all."""
    return [
        name
        for column in GROUP_COLUMNS
        for name in articles.group_by(key=group_key(column))
        .agg(pl.min(column), absent=(_usable == 0) & (pl.len() >= _LEAST_RUN))
        .drop_nulls()
        .filter("absent")[column]
        .sort()
    ]


def _dated(articles: pl.DataFrame) -> pl.DataFrame:
    dated = articles.select("date", "precision", "usable", *GROUP_COLUMNS)
    return dated.filter(~outlying(dated["date"])).drop_nulls("date")


def _coverage(dated: pl.DataFrame, period: Period) -> pl.DataFrame:
    """For each period's `start`, whether it is `thin`, and whether it is even `depleted`."""
    size, found = pl.col("size"), pl.col("found")
    periods = dated.group_by(period_start(period)).agg(size=pl.len(), found=_usable).drop_nulls()
    periods = periods.with_columns(rate=found / size).sort("rate")
    # The usual rate is that around the upper quartile of usable articles, as gaps only lower it.
    usual = pl.col("rate").filter(found.cum_sum() >= 0.75 * found.sum()).first()
    expected = size * usual
    missing, chance = expected - found, 3 * (expected * (1 - usual)).sqrt()
    depleted = missing > pl.max_horizontal(expected / 2, chance, _FEW)
    thin = missing > pl.max_horizontal(_TOLERATED * expected, chance, (expected / 2).clip(1, _FEW))
    return periods.select("start", thin=thin, depleted=depleted)


def _group_gaps(dated: pl.DataFrame) -> list[Span]:
    """Long runs of days on which an outlet or section lacks the texts that it has elsewhere.

    Even a small group would seem to rise or fall there, though each period is nearly whole.
    """
    least = max(_LEAST_RUN, _NEGLIGIBLE * len(dated))
    spans: list[Span] = []
    for column in GROUP_COLUMNS:
        runs = (
            dated.group_by("date", key=group_key(column))
            .agg(found=_usable, lacking=_lacking)
            .sort("date")
            .with_columns(run=(pl.col("lacking") > pl.col("found")).rle_id().over("key"))
            .group_by("key", "run")
            .agg(pl.sum("found", "lacking"), first=pl.min("date"), last=pl.max("date"))
        )
        found, lacking = pl.col("found"), pl.col("lacking")
        found_elsewhere, lacking_elsewhere = (n.sum().over("key") - n for n in (found, lacking))
        gaps = runs.filter(
            lacking >= least,
            lacking > found,
            found_elsewhere >= pl.max_horizontal(lacking_elsewhere, _FEW),
        )
        spans += gaps.select("first", "last").rows()
    return sorted(spans)
