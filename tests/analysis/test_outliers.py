"""Dates far outside the rest."""

from datetime import date

import polars as pl
import pytest

from newstide.analysis.outliers import outlying
from newstide.analysis.periods import default_period

TODAY = date(2025, 1, 1)
YEAR = pl.date_range(date(2020, 1, 1), date(2020, 12, 31), eager=True).to_list()


def years(*numbers):
    return [date(number, 6, 1) for number in numbers]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (YEAR, years(1020)),
        (YEAR, years(20, 202, 1020, 1202, 2202, 3020)),
        (YEAR, years(1020, 1920)),
        (YEAR, years(1970) * 15),
        (YEAR, [date(1920, month, 1) for month in (1, 3, 5, 7)]),
        (YEAR, [date(1970, 1, 1)] * 200),
        (YEAR, [date(1900, 1, 1)] * 20 + [date(1970, 1, 1)] * 20 + years(1020)),
        (YEAR, [day.replace(year=20) for day in YEAR[:40]]),
        (YEAR, [date(9999, 12, 31)] * 40),
        (years(*range(1995, 2021)), [date(1970, 1, 1)] * 5),
        (YEAR[:3], years(1020)),
        (years(*range(1790, 2021)), years(1020, 2202)),
    ],
)
def test_slips_are_outlying(usual, odd):
    dates = pl.Series([None, *usual, *odd])
    assert dates.filter(outlying(dates, TODAY)).to_list() == odd


@pytest.mark.parametrize(
    "dates",
    [
        years(*range(1790, 2021)),
        years(1950, 1980, 2020),
        years(1950, 1965, 1980) + YEAR,
        years(1850, 1900, 1930, 1960, 1990) + YEAR,
        years(2008) + YEAR,
        [date(1918, 10, day) for day in range(1, 11)] + YEAR,
        years(1620) * 100 + YEAR,
        [day.replace(year=1920) for day in YEAR[:30]] + YEAR,
        [date(1970, 1, day) for day in range(1, 31)] + YEAR,
        [date(1900, 1, 1)] * 20 + [date(2000, 1, 1)] * 100,
        [date(1900, 1, 1), date(1970, 1, 1)],
        years(2090, 2120, 2150),
        [],
    ],
)
def test_a_sparse_history_keeps_every_date(dates):
    assert not outlying(pl.Series(dates, dtype=pl.Date), TODAY).any()


def test_an_outlying_date_does_not_change_the_default_period():
    dates = pl.DataFrame({"date": YEAR[:30] * 10 + years(20, 1020)})
    assert default_period(dates.with_columns(precision=pl.lit(None, pl.String))) == "day"
