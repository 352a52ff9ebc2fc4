"""Where articles lack the text that is modelled. What is left there is not a fair sample.

A gap is a stretch of periods in which the corpus, an outlet or a section has significantly and
materially fewer texts than at other times. An even loss makes no trend, and is no gap.

Each function takes articles with `date`, `precision`, `source`, `section` and a boolean `usable`.
"""

import numpy as np
import polars as pl
from scipy.special import entr

from newstide.analysis.outliers import outlying
from newstide.analysis.periods import DAYS_IN, Span, period_start
from newstide.analysis.spellings import GROUP_COLUMNS, group_key
from newstide.numeric.arrays import Bools, Floats
from newstide.settings.schema import Period

_MATERIAL = 0.1  # of the texts that a stretch would have at the usual rate
_FALSE_ALARMS = 0.01  # the chance of finding any gap in an even loss
_FEW = 4  # so many missing texts change neither the kind of text nor which articles count
_NEGLIGIBLE = 0.01  # of all articles
_LEAST_GROUP = 10  # articles, or missing texts, for an outlet or a section to be tested

_usable, _lacking = pl.col("usable").sum(), (~pl.col("usable")).sum()
_missing = pl.col("expected") - pl.col("found")


def is_evenly_covered(articles: pl.DataFrame, period: Period) -> bool:
    """Whether half of all articles are usable, with no gap and no large group wholly left out.

    Gaps that hold a negligible part of the corpus may stay: `thin_spans` marks them instead.
    """
    if articles["usable"].all():
        return True
    absent = pl.any_horizontal(
        pl.col(name).is_in(_absent_spellings(articles, name)[name].implode()).fill_null(False)
        for name in GROUP_COLUMNS
    )
    if articles.select((_lacking > pl.len() / 2) | (absent.mean() > _MATERIAL)).item():
        return False
    # A gap can hide inside a long period, and the user may yet choose a shorter one.
    dated = articles.with_columns(precision=pl.lit(None, pl.String))
    gaps = _gaps(dated, min(period, "month", key=DAYS_IN.__getitem__))
    matters = (pl.sum("size") > _NEGLIGIBLE * articles["date"].count()) & (_missing.sum() > _FEW)
    return not gaps.group_by("group").agg(matters=matters)["matters"].any()


def thin_spans(articles: pl.DataFrame, period: Period) -> list[Span]:
    """Return a span of one day at the start of each period that lies in a gap."""
    if articles["usable"].all():
        return []
    return [(start, start) for start in _gaps(articles, period)["start"].unique().sort()]


def in_depleted_period(articles: pl.DataFrame, period: Period) -> pl.Series:
    """Whether each article's period lies in a gap, and has under half the usual share of texts."""
    if articles["usable"].all():
        return ~articles["usable"]
    depleted = _gaps(articles, period).filter(
        pl.col("group") == 0, _missing > (pl.col("expected") / 2).clip(_FEW)
    )
    inside = period_start(period).is_in(depleted["start"].implode()).fill_null(False)
    return articles.select(inside).to_series()


def groups_without_texts(articles: pl.DataFrame) -> list[str]:
    """The outlets and sections, of ten articles or more, that have no usable article at all."""
    return [
        name
        for column in GROUP_COLUMNS
        for name in _absent_spellings(articles, column)
        .group_by(key=group_key(column))
        .agg(pl.min(column))[column]
        .sort()
    ]


def _absent_spellings(articles: pl.DataFrame, column: str) -> pl.DataFrame:
    """A row for each spelling of each large enough group that has no usable article."""
    spellings = articles.group_by(column).agg(usable=_usable, size=pl.len())
    absent = (_usable == 0) & (pl.sum("size") >= _LEAST_GROUP)
    return spellings.filter(absent.over(group_key(column)), group_key(column).is_not_null())


def _gaps(articles: pl.DataFrame, period: Period) -> pl.DataFrame:
    """The periods in gaps: `group`, `start`, `size`, and the texts `found` and `expected`.

    Group 0 is the corpus. Outlets and sections are tested too, since a small one's gap would pull
    its topics down while the corpus looks nearly complete.
    """
    dated = articles.select(period_start(period), "usable", *GROUP_COLUMNS)
    dated = dated.filter(~outlying(articles["date"])).drop_nulls("start")
    least = max(_LEAST_GROUP, _NEGLIGIBLE * len(dated))
    groups = [dated]
    for column in GROUP_COLUMNS if dated.select(_lacking).item() >= least else ():
        key = group_key(column)
        lossy = dated.filter(_lacking.over(key).is_between(least, pl.len().over(key) - 1))
        groups += [group for _, group in lossy.group_by(key) if len(group) < len(dated)]
    gaps = []
    for number, group in enumerate(groups):
        tally = group.group_by("start").agg(size=pl.len(), found=_usable).sort("start")
        size, found = tally.select("size", "found").to_numpy().astype(float).T
        inside = _in_gap(size, found, tests=len(tally) * (len(groups) if number else 1))
        usual = found[~inside].sum() / max(size[~inside].sum(), 1)
        gap = tally.filter(inside).with_columns(group=number, expected=pl.col("size") * usual)
        gaps.append(gap.filter(_missing.sum() >= least) if number else gap)
    return pl.concat(gaps)


def _in_gap(size: Floats, found: Floats, tests: int) -> Bools:
    """Whether each period, with texts `found` for `size` articles, lies in a gap.

    This is a scan statistic over stretches of 1, 2, 4... periods. The clearest gap is set aside
    and the search repeated, so that one gap hides no other.
    """
    count = len(size)
    inside = np.zeros(count, bool)
    if count < 2:
        return inside
    lengths = 2 ** np.arange(count.bit_length() + 1)
    ends = np.concatenate([np.arange(1, count + length) for length in lengths])
    starts = (ends - np.repeat(lengths, count + lengths - 1)).clip(0)
    ends = ends.clip(max=count)
    while True:
        sizes, founds = (np.r_[0, np.cumsum(values * ~inside)] for values in (size, found))
        n, k = sizes[ends] - sizes[starts], founds[ends] - founds[starts]
        rest_n, rest_k = sizes[-1] - n, founds[-1] - k
        usual = rest_k / np.maximum(rest_n, 1)
        expected = n * usual
        material = expected - k > np.maximum(_MATERIAL * expected, (expected / 2).clip(1, _FEW))
        # A few unusually whole periods do not make a gap of all the others.
        material &= rest_k >= _MATERIAL * found.sum()
        ratio = _log_likelihood(k, n) + _log_likelihood(rest_k, rest_n)
        ratio = material * (ratio - _log_likelihood(founds[-1], sizes[-1]))
        significant = ratio > np.log(tests / _FALSE_ALARMS)  # Bonferroni's correction
        if not significant.any():
            return inside
        best = ratio.argmax()
        stretch = slice(starts[best], ends[best])
        inside[stretch] |= found[stretch] < usual[best] * size[stretch]
        inside |= significant[:count]  # single periods need no search of their own


def _log_likelihood(found: Floats, size: Floats) -> Floats:
    """The binomial log-likelihood at the observed rate, without its constant."""
    likelihood: Floats = entr(size) - entr(found) - entr(size - found)
    return likelihood
