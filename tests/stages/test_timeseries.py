"""The timeline, spikes and best articles of whole studies."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.errors import NewstideError
from newstide.reports.current import current_series
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import SETTINGS, build_study, new_study, topic_of

TWO_TOPICS = SETTINGS.replace("6", "2")


def _tfidf(scores):
    return scores._stacked("tfidf.npz", sparse.load_npz, sparse.vstack)


def line(study, theme):
    return study.export("timeline").filter(topic=topic_of(study, theme))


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


def test_a_spike_lists_articles_from_its_own_time_and_topic(built):
    spike = built.export("spikes").row(0, named=True)
    assert len(built.export("spikes")) == 1
    assert (spike["topic"], spike["start"], spike["end"]) == (
        topic_of(built, "health"),
        *["2001-10"] * 2,
    )
    listed = news().filter(pl.col("id").is_in(spike["articles"]))
    assert listed.select("section", pl.col("date").dt.month()).rows() == [("health", 10)] * 5
