"""Which kind of text a study models, and where that kind is too scarce."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.analysis.text_gaps import groups_without_texts, in_depleted_period, thin_spans
from newstide.analysis.text_kinds import richest_kind

N, MONTH = pl.col("n"), pl.col("date").dt.month()


def catalogue(lacking, a_month=30, years=1):
    """Articles with a headline, and a full text unless `lacking`. One in 15 is in the Post."""
    days = [
        date(2001 + year, month, 1 + n % 28)
        for year in range(years)
        for month in range(1, 13)
        for n in range(a_month)
    ]
    rows = pl.DataFrame({"date": days}).with_row_index("n")
    return rows.with_columns(
        **dict.fromkeys(["precision", "summary", "section"], pl.lit(None, pl.String)),
        title=pl.lit("A headline"),
        source=pl.when(N % 15 == 0).then(pl.lit("Post")).otherwise(pl.lit("Star")),
        digest=pl.when(~lacking).then(pl.lit("1f0c")),
        usable=~lacking,
    )


@pytest.mark.parametrize(
    ("articles", "kind"),
    [
        (catalogue((MONTH < 11) & (N % 6 > 0)), "headline"),
        (catalogue((MONTH == 4) & (N % 6 > 0)), "headline"),
        (catalogue((MONTH < 11) & (N % 3 == 0), a_month=10), "headline"),
        (catalogue((MONTH < 11) & (N % 15 == 0)), "headline"),
        (catalogue(MONTH.is_between(5, 8) & (N % 3 == 0)), "headline"),
        (catalogue(N % 15 == 0), "full"),
        (catalogue(N < 3, a_month=10), "full"),
        (catalogue(N % 8 == 0, a_month=2), "full"),
        (catalogue(N < 25, years=20), "full"),
    ],
    ids=[
        "most of many months",
        "most of one month",
        "a few in each of many months",
        "a small outlet for a time",
        "a third of a middle stretch",
        "a small outlet throughout",
        "three rows of one month",
        "three rows of a tiny file",
        "one month in twenty years",
    ],
)
def test_a_kind_must_cover_every_period(articles, kind):
    assert richest_kind(articles) == kind


def test_outlying_and_undated_rows_do_not_change_the_kind():
    for day in (date(1020, 1, 1), None):
        moved = pl.when(N < 12).then(pl.lit(day, pl.Date)).otherwise("date")
        assert richest_kind(catalogue(N < 12).with_columns(date=moved)) == "full"


def test_headlines_are_no_way_out_when_fewer_articles_have_one():
    articles = catalogue(MONTH < 3).with_columns(title=pl.when(MONTH < 3).then("title"))
    assert richest_kind(articles) == "full"


def test_periods_with_fewer_texts_than_usual_are_thin_and_with_under_half_depleted():
    articles = catalogue(((MONTH == 4) & (N % 4 == 1)) | ((MONTH == 6) & (N % 5 > 0)))
    assert {first.month for first, _ in thin_spans(articles, "month")} == {4, 6}
    assert set(articles.filter(in_depleted_period(articles, "month"))["date"].dt.month()) == {6}


@pytest.mark.parametrize(("a_month", "years"), [(60, 1), (50, 5), (500, 5)])
@pytest.mark.parametrize("rate", [0.05, 0.08, 0.3])
def test_texts_missing_at_random_leave_the_full_text_and_no_gap(a_month, years, rate):
    lacking = np.random.default_rng(0).random(12 * a_month * years) < rate
    articles = catalogue(pl.lit(pl.Series(lacking)), a_month, years)
    assert richest_kind(articles) == "full"
    assert thin_spans(articles, "month") == []


def test_a_crawl_whose_pages_are_mostly_refused_is_modelled_on_abstracts():
    assert richest_kind(catalogue(N % 5 < 3).with_columns(summary="title")) == "abstract"


def test_a_large_outlet_is_not_left_out_for_want_of_texts():
    articles = catalogue(N % 3 == 0).with_columns(source=(N % 3).cast(pl.String))
    assert richest_kind(articles) == "headline"


def test_gaps_in_most_periods_are_all_found():
    articles = catalogue((MONTH < 11) & (MONTH != 5) & (N % 6 > 0))
    assert {first.month for first, _ in thin_spans(articles, "month")} == {*range(1, 11)} - {5}


def test_an_outlet_without_any_text_is_named():
    assert groups_without_texts(catalogue(N % 15 == 0)) == ["Post"]
