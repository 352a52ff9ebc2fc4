"""Dates that lie far outside the rest of a corpus, such as 1020 typed for 2020."""

from datetime import date

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools, Ints

_YEAR = 365.25
_LONG_GAP, _HUGE_GAP = 20 * _YEAR, 300 * _YEAR
_ISOLATION = 3  # a gap must be this many times as long as the dates on each side of it span
_FEW_DATES, _FEW_ARTICLES, _SMALL_SHARE = 3, 9, 0.05
# What Unix (also west of Greenwich), spreadsheets and databases write for an unknown date.
_PLACEHOLDERS = [
    *(date(year, 1, 1) for year in (1601, 1753, 1900, 1904, 1970)),
    *(date(1899, 12, 30), date(1899, 12, 31), date(1969, 12, 31)),
]


def outlying(dates: pl.Series, today: date | None = None) -> Bools:
    """Whether each date is a typo or a placeholder that a long, empty gap cuts off from the rest.

    A sparse history is not outlying: its dates are many, or spread about as widely as its gaps.
    """
    known = dates.drop_nulls().sort()
    if not (np.diff(_days(known)) >= _LONG_GAP).any():
        return np.zeros(len(dates), bool)
    known = known.filter(~_in_placeholder_era(known, today or date.today()))
    days = _days(known)
    early, late = _leading_outliers(days), _leading_outliers(-days[::-1])
    kept = known[early : len(known) - late]
    return (~dates.is_in(kept.implode())).fill_null(False).to_numpy()


def _days(dates: pl.Series) -> Ints:
    return dates.to_physical().cast(pl.Int64).to_numpy()


def _in_placeholder_era(dates: pl.Series, today: date) -> pl.Series:
    """Whether each sorted date is in an era of only impossible dates, or only placeholders."""
    day = pl.col("day")
    era = (day.diff().dt.total_days() >= _LONG_GAP).fill_null(False).cum_sum()
    listed = day.is_in(_PLACEHOLDERS)
    # Where bare years are usual, 1900-01-01 is the year 1900.
    bare_years = (day.filter(~listed).dt.ordinal_day() == 1).mean() > _SMALL_SHARE
    is_placeholder = (day > today) | (day.dt.year() < 100) | (listed & ~bare_years)
    eras = dates.to_frame("day").select(era=era, is_placeholder=is_placeholder.fill_null(False))
    cut_off = pl.col("is_placeholder").all().over("era")
    return eras.select(cut_off & (cut_off.mean() < 0.5)).to_series()


def _leading_outliers(days: Ints) -> int:
    """How many of these sorted days are outliers at their start."""
    few = int(_SMALL_SHARE * len(days))
    most = min(max(few, _FEW_DATES), (len(days) - 1) // 2)
    end, outliers = days[-1 - few], 0  # the other end may have outliers too
    for cut in (np.flatnonzero(np.diff(days[: most + 1]) >= _LONG_GAP) + 1).tolist():
        candidates, gap = days[outliers:cut], days[cut] - days[cut - 1]
        isolated = (
            cut <= few
            and (len(candidates) <= _FEW_ARTICLES or len(np.unique(candidates)) <= _FEW_DATES)
            and gap > _ISOLATION * max(np.ptp(candidates), end - days[cut])
        )
        if isolated or gap >= _HUGE_GAP:
            outliers = cut
    return outliers
