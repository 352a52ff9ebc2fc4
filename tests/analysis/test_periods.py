"""Which period an article is in, and how whole each period is."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from newstide.analysis.periods import calendar, default_period
from newstide.analysis.timeline import timeline
from newstide.analysis.weights import top_three
from support.corpus import news


def catalogue(days, precision=None):
    return pl.DataFrame({"date": pl.Series(days, dtype=pl.Date)}).with_columns(
        precision=pl.lit(precision, pl.String), origin=pl.lit("import")
    )


def test_a_period_is_partial_while_it_lasts_or_its_crawl_is_incomplete():
    days = [date(2001, month, 15) for month in (1, 2, 3)]
    missing = [(date(2001, 1, 30), date(2001, 1, 31))]
    periods, _ = calendar(catalogue(days), "month", date(2001, 3, 31), missing)
    assert periods["status"].to_list() == ["partial", "ok", "partial"]


@pytest.mark.parametrize(
    ("period", "label"),
    [("day", "2001-09-11"), ("week", "2001-09-10"), ("quarter", "2001-Q3"), ("year", "2001")],
)
def test_period_labels(period, label):
    periods, _ = calendar(catalogue([date(2001, 9, 11)]), period, date.today())
    assert periods["period"].to_list() == [label]


def test_a_year_alone_is_in_no_month():
    years = catalogue([date(2001, 1, 1), date(2002, 1, 1)], "year")
    assert default_period(years) == "year"
    mixed = pl.concat([years, catalogue([date(2001, 6, 1)])])
    assert calendar(mixed, "month", date.today())[1].tolist() == [-1, -1, 0]


def test_one_stray_date_does_not_change_the_default_period():
    assert default_period(catalogue([*news()["date"], date(1901, 1, 1)])) == "month"


@pytest.mark.slow
@given(
    st.lists(st.none() | st.dates(date(2000, 1, 1), date(2002, 1, 1)), min_size=1),
    st.sampled_from(["week", "month", "quarter", "year"]),
)
def test_shares_sum_to_one_and_totals_to_the_dated_articles(days, period):
    weights = sparse.csr_matrix(np.random.default_rng(len(days)).dirichlet([0.3] * 4, len(days)))
    periods, period_of = calendar(catalogue(days), period, date.today())
    topics = pl.DataFrame({"topic": range(4), "name": list("abcd")})
    totals = periods["articles"].to_numpy() * 1.0
    table = timeline(periods, period_of, topics, weights, top_three(weights), totals, 1)

    assert table["total"].sum() == 4 * sum(day is not None for day in days)
    assert (table["share"].is_null() == (table["status"] == "empty")).all()
    assert table["share"].is_between(table["low"], table["high"]).all()
    np.testing.assert_allclose(
        table.drop_nulls().group_by("period").agg(pl.sum("share"))["share"], 1
    )


@pytest.mark.parametrize(
    ("days", "period"),
    [
        ([date(2001, month, 1) for month in range(1, 13)] * 50, "month"),
        ([date(year, 1, 1) for year in range(1995, 2015)] * 150, "year"),
        ([date(1950, 1, 1), date(1980, 1, 1), date(2020, 1, 1)], "year"),
    ],
)
def test_the_default_period_is_no_finer_than_the_dates(days, period):
    assert default_period(catalogue(days)) == period
