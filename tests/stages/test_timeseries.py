"""The timeline, spikes and best articles of whole studies."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.errors import NewstideError
from newstide.reports.current import current_scores, current_series
from newstide.stages.timeseries import make_series, timeseries
from newstide.stores.articles import complete
from newstide.workspace import topic_tables
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from support.corpus import THEMES, articles, news
from support.studies import SETTINGS, add, build_study, new_study, run_stages, topic_of

TWO_TOPICS = SETTINGS.replace("6", "2")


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
    cosines = scores.tfidf_of(np.arange(30)) @ scores.model.basis[:, 1:]
    nearest = np.argsort(-cosines)[:, :3]
    nearest = nearest[np.take_along_axis(cosines, nearest, 1) > 0.025]

    january = built.export("timeline").filter(period="2001-01")
    assert january["topic"].to_list() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(january["share"], np.bincount(nearest) / 30)


@pytest.mark.slow
def test_months_without_articles_are_empty_and_the_next_is_no_spike(tmp_path):
    themes = {5: ("sport", "health", "health"), 8: ("sport", "health")}
    plan = [(date(2001, m, d), t) for m in themes for d in range(1, 31) for t in themes[m]]
    study = build_study(tmp_path, articles(plan), TWO_TOPICS + "smooth = 3")
    sport = line(study, "sport")

    assert sport["status"].to_list() == ["ok", "empty", "empty", "ok"]
    assert sport[1].select("share", "smoothed", "low", "high").row(0) == (None,) * 4
    assert sport["smoothed"][3] == pytest.approx(sport["share"][3])
    assert study.export("spikes").is_empty()


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_spike_has_each_periods_own_ratio(tmp_path):
    burst = {9: 15, 10: 0, 11: 20}
    plan = [(date(2001, month, 9), "health") for month, more in burst.items() for _ in range(more)]
    study = build_study(tmp_path, pl.concat([news(), articles(plan, seed=1, prefix="b")]))
    (spike,) = current_series(Workspace(tmp_path)).spikes.to_dicts()
    shares = line(study, "health")["share"]

    assert (spike["start"], spike["end"]) == ("2001-09", "2001-11")
    np.testing.assert_allclose(spike["ratios"], shares[8:11] / shares[0], rtol=0.05)
    assert spike["ratio"] == spike["ratios"][1]
    assert spike["score"] == spike["scores"][1] > spike["scores"][2] > spike["scores"][0]
    assert "ratios" not in study.export("spikes").columns


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["nmf", "lda"])
@pytest.mark.parametrize("measure", ["share", "top3"])
def test_a_trace_is_not_among_the_top_three(tmp_path, kind, measure):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(THEMES[t].split(), 30)) for t in ["sport", "weather"] * 10]
    corpus = pl.DataFrame({"date": [date(2021, 3, 1 + n) for n in range(20)], "text": texts})
    settings = TWO_TOPICS.replace("[model]", f'[model]\nkind = "{kind}"')
    study = build_study(tmp_path, corpus, settings + f'measure = "{measure}"')
    assert study.export("timeline")["articles"].to_list() == [10, 10]


@pytest.mark.slow
def test_outlying_dates_are_listed_and_stay_off_the_timeline(built, caplog):
    odd = [(date(1020, 3, 1), "sport"), (date(2090, 3, 1), "sport"), (None, "sport")]
    before = built.export("timeline")
    crawled = articles(odd, seed=1, prefix="b").with_columns(origin=pl.lit("nyt-search"))
    Workspace(built.folder).articles.write(complete(crawled))
    run_stages(built)
    series = current_series(Workspace(built.folder))

    assert built.export("timeline").equals(before)
    assert series.outlying["id"].to_list() == ["b00000", "b00001"]
    assert (series.facts["outlying"], series.facts["undated"]) == (2, 1)
    assert "b00000 (1020-03-01), b00001 (2090-03-01)" in caplog.text


@pytest.mark.slow
def test_one_story_in_many_outlets_is_one_example_and_no_spike(built):
    best = built.export("best").filter(topic=topic_of(built, "courts"), rank=1)
    story = news().join(best, "id", "semi")
    own = {name: pl.format("{} {}", name, "n") for name in ("id", "title", "source")}
    copies = story.join(pl.DataFrame({"n": range(40)}), how="cross").with_columns(**own)
    add(built, copies.drop("url", "n"))
    run_stages(built)

    def versions(table):
        return table["id"].str.starts_with(story["id"].item()).sum()

    assert line(built, "courts")["articles"].max() >= 45
    assert built.export("spikes")["topic"].to_list() == [topic_of(built, "health")]
    assert versions(built.export("best")) == 1
    assert versions(built.recommend(text=story["text"].item()).similar) == 1
    assert versions(built.recommend(copies["id"][0]).similar) == 0


@pytest.mark.slow
def test_a_spike_is_explained_by_five_different_stories(built):
    burst = news().filter(pl.col("date").dt.strftime("%Y-%m") == "2001-10", section="health")
    for outlet in ("Post", "Star", "Globe"):
        renamed = {name: pl.col(name) + f" {outlet}" for name in ("id", "title")}
        add(built, burst.drop("url").with_columns(**renamed, source=pl.lit(outlet)))
    run_stages(built)
    (listed,) = built.export("spikes")["articles"]
    assert len({id_.split()[0] for id_ in listed}) == 5


def test_a_new_name_tests_no_spike_again_and_gives_what_a_fresh_start_does(built, monkeypatch):
    def edit(topic, column, value):
        topics = pl.read_csv(built.folder / "topics.csv", infer_schema=False)
        cell = pl.when(pl.col("topic") == str(topic)).then(pl.lit(value)).otherwise(column)
        topics.with_columns(cell.alias(column)).write_csv(built.folder / "topics.csv")

    def files():
        folder = workspace.artifacts.path(timeseries(workspace, workspace.latest("score")))
        tables = {path.name: pl.read_parquet(path).rows() for path in folder.glob("*.parquet")}
        matrices = {
            path.name: sparse.load_npz(path).todok().items() for path in folder.glob("*.npz")
        }
        return tables | matrices

    workspace, spiking = Workspace(built.folder), built.export("spikes")["topic"][0]
    edit((spiking + 1) % 6, "merge_into", str((spiking + 2) % 6))
    files()
    edit(spiking, "name", "Renamed")
    with monkeypatch.context() as patched:
        patched.delattr(topic_tables, "spike_table")
        copied = files()
    workspace.artifacts.delete_kinds(["timeseries"])

    assert copied == files()
    assert "Renamed" in str(copied["spikes.parquet"])


def test_a_topic_is_not_junk_once_a_person_has_given_it_the_models_own_name(built, monkeypatch):
    workspace = Workspace(built.folder)
    scores = current_scores(workspace)
    first, *others = entries = scores.model.entries
    monkeypatch.setattr(Model, "junk", np.ones(len(entries), bool))
    workspace.artifacts.delete_kinds(["timeseries"])
    unnamed = make_series(workspace, scores, entries)
    own = replace(first, auto_name="The name before a refit")
    named = make_series(workspace, scores, [own, *others], unnamed.key)

    assert unnamed.topics["junk"][0]
    assert not named.topics["junk"][0]
