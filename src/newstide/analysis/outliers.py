"""Dates that lie far outside the rest of a corpus, such as 1020 typed for 2020."""

from datetime import date

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools, Ints

_YEAR = 365.25
_LONG_GAP, _HUGE_GAP = 20 * _YEAR, 300 * _YEAR
_ISOLATION = 3  # a gap must be this many times as long as the dates on each side of it span
_FEW_DATES, _FEW_ARTICLES = 3, 0.05
_EPOCH = date(1970, 1, 1)


def outlying(dates: pl.Series, today: date | None = None) -> Bools:
    """Whether each date is one of a few that a long, empty gap cuts off from all the others.

    A sparse history is not outlying: its dates are many, or spread about as widely as its gaps.
    """
    days = dates.drop_nulls().to_physical().sort().cast(pl.Int64).to_numpy()
    if not (np.diff(days) >= _LONG_GAP).any():
        return np.zeros(len(dates), bool)
    now = ((today or date.today()) - _EPOCH).days
    first = days[_leading_outliers(days)]
    # The late end is the early end of the mirrored dates.
    last = days[-1 - _leading_outliers(-days[::-1], impossible_before=-now)]
    return (~dates.to_physical().is_between(first, last)).fill_null(False).to_numpy()


def _leading_outliers(days: Ints, impossible_before: float = -np.inf) -> int:
    """How many of these sorted days are outlying at their start."""
    few = int(_FEW_ARTICLES * len(days))
    most = min(max(few, _FEW_DATES), (len(days) - 1) // 2)
    end, outliers = days[-1 - few], 0  # the other end may have outliers too
    for cut in (np.flatnonzero(np.diff(days[: most + 1]) >= _LONG_GAP) + 1).tolist():
        strays, gap = days[outliers:cut], days[cut] - days[cut - 1]
        isolated = (
            cut <= few
            and len(np.unique(strays)) <= _FEW_DATES
            and gap > _ISOLATION * max(np.ptp(strays), end - days[cut])
        )
        if isolated or gap >= _HUGE_GAP or strays[-1] < impossible_before <= days[cut]:
            outliers = cut
    return outliers
