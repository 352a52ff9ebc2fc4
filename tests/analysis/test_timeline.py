"""What the numbers mean."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls
from scipy.stats import binomtest

from newstide.analysis.periods import calendar, default_period
from newstide.analysis.timeline import interval, rolling_mean, timeline
from newstide.analysis.weights import heaviest, top_three
from newstide.errors import NewstideError
from newstide.numeric.row_tops import top_of_rows
from newstide.reports.current import current_series
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import SETTINGS, build_study, new_study, topic_of

TWO_TOPICS = SETTINGS.replace("6", "2")


def _tfidf(scores):
    return scores._stacked("tfidf.npz", sparse.load_npz, sparse.vstack)


def catalogue(days, precision=None):
    return pl.DataFrame({"date": pl.Series(days, dtype=pl.Date)}).with_columns(
        precision=pl.lit(precision, pl.String), origin=pl.lit("import")
    )


def line(study, theme):
    return study.export("timeline").filter(topic=topic_of(study, theme))


def test_weights_are_least_squares_coefficients_that_sum_to_one(built):
    scores = current_series(Workspace(built.folder)).scores
    slow = np.array([nnls(scores.model.basis, x)[0] for x in _tfidf(scores)[:20].toarray()])
    np.testing.assert_allclose(
        scores.weights[:20].toarray(), slow / slow.sum(1)[:, None], atol=1e-4
    )

    weights = built.export("weights")
    np.testing.assert_allclose(weights.group_by("id").agg(pl.sum("weight"))["weight"], 1, rtol=1e-5)
    assert weights["rank"].equals(
        weights.select(pl.col("weight").rank("ordinal", descending=True).over("id")).to_series()
    )


def test_the_timeline_follows_from_the_exported_weights(built):
    dated = built.export("articles").select("id", period=pl.col("date").dt.strftime("%Y-%m"))
    slow = (
        built.export("weights")
        .join(dated, "id")
        .group_by("period", "topic")
        .agg(pl.sum("weight"), top=(pl.col("rank") <= 3).sum())
    )
    both = built.export("timeline").join(slow, ["period", "topic"])

    assert len(both) == 24 * 6
    np.testing.assert_allclose(both["share"] * both["total"], both["weight"], rtol=1e-5)
    assert (both["articles"] == both["top"]).all()


def test_top3_counts_the_nearest_kept_topics(built):
    new_study(built.folder, SETTINGS + 'measure = "top3"')
    topics = pl.read_csv(built.folder / "topics.csv")
    topics.with_columns(keep=pl.col("topic") != 0).write_csv(built.folder / "topics.csv")
    scores = current_series(Workspace(built.folder)).scores
    nearest = np.argsort(-(_tfidf(scores) @ scores.model.basis[:, 1:]))[:30, :3]

    january = built.export("timeline").filter(period="2001-01")
    assert january["topic"].to_list() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(january["share"], np.bincount(nearest.ravel()) / 30)


def test_months_without_articles_are_empty_and_the_next_is_no_spike(tmp_path):
    plan = [
        (date(2001, m, d), t) for m in (5, 8) for d in range(1, 31) for t in ("sport", "health")
    ]
    study = build_study(tmp_path, articles(plan), TWO_TOPICS + "smooth = 2")
    sport = line(study, "sport")

    assert sport["status"].to_list() == ["ok", "empty", "empty", "ok"]
    assert sport[1].select("share", "smoothed", "low", "high").row(0) == (None,) * 4
    assert sport["smoothed"][3] == pytest.approx(sport["share"].mean())
    assert study.export("spikes").is_empty()


def test_an_unfinished_month_has_its_share_and_a_wider_interval(tmp_path):
    plan = [(date(2001, 3, 1 + n), ("sport", "health")[n % 2]) for n in range(20)]
    plan += [(date(2001, 4, 1), "sport"), (date(2001, 4, 2), "health"), (None, "sport")]
    sport = line(build_study(tmp_path, articles(plan), TWO_TOPICS), "sport")

    assert sport.select("total", "status").rows() == [(20, "ok"), (2, "partial")]
    np.testing.assert_allclose(sport["share"], 0.5, atol=0.05)
    assert (sport["high"] - sport["low"]).is_sorted()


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


def test_denominators(built):
    corpus = line(built, "health")
    new_study(built.folder, SETTINGS + 'denominator = "none"')
    np.testing.assert_allclose(line(built, "health")["share"], corpus["share"] * corpus["total"])

    new_study(built.folder, SETTINGS + 'denominator = "outlet"\ntotals = "totals.csv"')
    rows = [f'{period};"1.000"' for period in corpus["period"]]
    (built.folder / "totals.csv").write_text("\n".join(["Month;Total", *rows]))
    outlet = line(built, "health")
    assert outlet["total"].to_list() == [1000] * 24
    np.testing.assert_allclose(outlet["share"] * 1000, corpus["share"] * corpus["total"])

    (built.folder / "totals.csv").write_text("\n".join(["Month;Total", *rows[1:]]))
    with pytest.raises(NewstideError, match="2001-01 has no total"):
        built.export("timeline")


def test_a_split_adds_up_to_the_whole(built):
    split = built.export("timeline", by="source")
    sums = (
        split.group_by("period", "topic").agg(pl.sum("articles", "total")).sort("period", "topic")
    )
    assert split["source"].unique().sort().to_list() == ["Courier", "Ledger"]
    assert sums.equals(built.export("timeline").select(sums.columns))


def test_each_topic_has_its_25_best_articles(built):
    best = built.export("best").filter(topic=topic_of(built, "courts")).join(news(), "id")
    assert best["section"].to_list() == ["courts"] * 25


def test_the_interval_of_whole_articles_is_wilsons():
    low, high = interval(np.array([[3.0]]), np.array([[3.0]]), np.array([[20.0]]))
    assert (low.item(), high.item()) == pytest.approx(
        binomtest(3, 20).proportion_ci(method="wilson")
    )


def test_intervals_cover_the_true_share():
    weights = np.random.default_rng(0).dirichlet(np.full(20, 0.05), (400, 100))
    low, high = interval(weights.sum(1), (weights**2).sum(1), np.full((400, 1), 100.0))
    assert 0.93 < ((low <= 0.05) & (high >= 0.05)).mean() < 0.98


@given(st.lists(st.none() | st.floats(0, 1), min_size=2), st.integers(1, 5))
def test_smoothing_is_the_mean_of_the_last_periods_with_data(values, window):
    slow = [
        np.nan
        if value is None
        else np.mean([v for v in values[: at + 1] if v is not None][-window:])
        for at, value in enumerate(values)
    ]
    fast = rolling_mean(np.array(values, float)[:, None], window)
    np.testing.assert_allclose(fast.ravel(), slow, atol=1e-9)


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


@given(st.integers(0, 1000), st.integers(1, 5))
def test_top_of_rows_against_sorting(seed, count):
    dense = np.random.default_rng(seed).integers(0, 4, (20, 7)).astype(np.float32)
    ranks = np.argsort(np.argsort(-dense, kind="stable"))
    for top in (top_of_rows, heaviest):
        assert (top(sparse.csr_matrix(dense), count).toarray() == dense * (ranks < count)).all()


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
