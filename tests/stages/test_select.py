"""Which articles count."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.reports.current import current_scores
from newstide.stages.fit import fit
from newstide.stages.select import select
from newstide.stages.vectorize import vectorize
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection
from support.corpus import THEMES, articles, news, text_about
from support.studies import SETTINGS, add, build_study, new_study, run_stages, topic_of


@pytest.mark.slow
def test_copies_count_once_and_name_the_earliest(tmp_path):
    story = text_about("weather", np.random.default_rng(9), 300)
    extra = pl.DataFrame(
        [
            ("z-first", date(2001, 3, 1), "Storm", story),
            ("wire", date(2002, 3, 1), "Another headline", story.upper()),
            ("updated", date(2001, 3, 2), "Storm", f"Update at noon. {story} More to follow."),
            ("undated", None, "Storm", story),
            ("column-1", date(2001, 4, 1), "Names of the Dead", "Names of the Dead"),
            ("column-2", date(2001, 4, 2), "Names of the Dead", "Names of the Dead"),
            ("column-3", date(2001, 4, 9), "Names of the Dead", "Names of the Dead"),
            ("brief", date(2001, 4, 9), "Brief", "Two words"),
            ("bare", date(2001, 4, 9), "Only a headline", None),
        ],
        ["id", "date", "title", "text"],
        orient="row",
    )
    corpus = pl.concat([news(), extra], how="diagonal")
    study = build_study(tmp_path, corpus, "[text]\nmin_words = 3\n" + SETTINGS)

    assert dict(study.export("excluded").rows()) == {
        **dict.fromkeys(["wire", "updated", "undated"], "duplicate of z-first"),
        "column-2": "duplicate of column-1",
        "brief": "fewer than 3 words (min_words)",
        "bare": "no full text",
    }
    assert study.export("weights")["id"].n_unique() <= len(news()) + 3


@pytest.mark.slow
def test_row_order_and_sharding_do_not_change_the_result(built, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    shuffled = build_study(tmp_path / "shuffled", news().sample(fraction=1, shuffle=True, seed=1))
    for table in ("topics", "weights", "timeline"):
        assert shuffled.export(table).equals(built.export(table))


@pytest.mark.slow
def test_articles_of_any_date_cost_one_shard_and_their_arrival_leaves_no_trace(
    built, tmp_path, monkeypatch
):
    def made():
        return {path.name for path in (study.folder / "data" / "artifacts").glob("scores-*")}

    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    late = pl.int_range(pl.len()) % 40 == 0
    study = build_study(tmp_path / "in-two-lots", news().filter(~late))
    before = made()
    add(study, news().filter(late))
    run_stages(study)
    assert len(before) > 3
    assert len(before - made()) <= 1

    workspace = Workspace(study.folder)
    vectors = vectorize(workspace, select(workspace))
    assert vectors == Workspace(built.folder).latest("vectorize")
    fit(workspace, vectors)
    run_stages(study)
    columns = ["id", "weight", "rank"]
    assert study.export("weights").select(columns).equals(built.export("weights").select(columns))


def test_a_line_that_becomes_repeated_leaves_earlier_shards_too(tmp_path, monkeypatch):
    def prompted(rows):
        return rows.with_columns(text="Subscribe today.\n" + pl.col("text"))

    def openings():
        workspace = Workspace(tmp_path)
        snippets = Selection(workspace.artifacts, select(workspace)).articles["snippet"]
        return snippets.str.starts_with("Subscribe").sum()

    monkeypatch.setattr(shards, "_USUAL_WORDS", 20_000)
    corpus = news().with_columns(source=pl.lit("Courier"))
    study = new_study(tmp_path, SETTINGS)
    add(study, pl.concat([prompted(corpus[:4]), corpus[4:-4]]))
    assert openings() == 4
    add(study, prompted(corpus[-4:]))
    assert openings() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "plan",
    [[(date(2001, 1, 1), "sport")], [(date(2001, 1, 1), "sport")] * 9, [(None, "sport")] * 9],
    ids=["one article", "one day", "undated"],
)
def test_odd_corpora_give_a_site(tmp_path, plan):
    study = build_study(tmp_path, articles(plan), "")
    assert (tmp_path / "site" / "index.html").exists()
    assert study.export("weights")["id"].n_unique() == len(plan)


@pytest.mark.parametrize(
    ("text", "settings", "setting"),
    [
        ("the of and", "", "stop_words"),
        ("storm flood", "[model]\ntopics = 5", "topics"),
        ("storm flood", "[model]\ntrain_to = 1999-01-01", "train_to"),
        ("storm flood", "[text]\nmin_words = 30", "min_words"),
        ("storm flood", '[text]\nlanguage = "english"', "language"),
    ],
)
def test_impossible_corpora_name_the_setting(tmp_path, text, settings, setting):
    study = new_study(tmp_path, settings)
    add(study, pl.DataFrame({"date": [date(2001, 1, 1)], "text": [text]}))
    with pytest.raises(NewstideError, match=setting):
        run_stages(study)


def test_the_original_names_its_outlet_and_has_a_plausible_date(tmp_path):
    story = text_about("weather", np.random.default_rng(9), 300)
    copies = pl.DataFrame(
        [
            ("a-no-source", date(2001, 3, 1), None),
            ("b-mistyped", date(1001, 3, 1), "Courier"),
            ("c-original", date(2001, 3, 1), "Courier"),
            ("d-elsewhere", date(2001, 3, 2), "Ledger"),
        ],
        ["id", "date", "source"],
        orient="row",
    )
    study = new_study(tmp_path)
    add(study, copies.with_columns(title=pl.lit("Storm"), text=pl.lit(story)))
    workspace = Workspace(study.folder)
    selected = Selection(workspace.artifacts, select(workspace)).articles
    assert selected.select("id", "copy_of").rows() == [
        ("c-original", None),
        ("d-elsewhere", "c-original"),
    ]


def _wire_in_two_outlets():
    plan = [(date(2001, 1 + n % 4, 1 + n % 28), "sport") for n in range(160)]
    wire = articles([(day, "weather") for day, _ in plan[:40]], seed=1, prefix="w").drop("url")
    runs = [
        wire.with_columns(id=pl.col("id") + suffix, source=pl.lit(outlet))
        for suffix, outlet in {"a": "Courier", "b": "Ledger", "c": " LEDGER", "d": None}.items()
    ]
    return articles(plan).drop("url"), [run.cast({"source": pl.String}) for run in runs]


@pytest.mark.slow
def test_a_wire_story_counts_once_in_each_outlet_and_is_fitted_once(tmp_path):
    own, runs = _wire_in_two_outlets()
    settings = SETTINGS.replace("6", "2")
    study = build_study(tmp_path / "all", pl.concat([own, *runs]), settings)
    weather = study.export("timeline", by="source").filter(topic=topic_of(study, "weather"))
    outlets = weather.group_by("source").agg(
        pl.sum("total"), share=(pl.col("share") * pl.col("total")).sum() / pl.sum("total")
    )
    third = pytest.approx(1 / 3, abs=0.02)
    assert outlets.sort("source").rows() == [("Courier", 120, third), ("Ledger", 120, third)]

    excluded = dict(study.export("excluded").rows())
    assert len(excluded) == 80
    assert excluded["w00007c"] == "duplicate of w00007b"
    assert excluded["w00007d"] == "duplicate of w00007a"
    assert study.recommend("w00007c").document["duplicate_of"] == "w00007b"

    alone = build_study(tmp_path / "alone", pl.concat([own, runs[0]]), settings)
    assert Workspace(study.folder).state.fitted_articles == 200
    models = [current_scores(Workspace(each.folder)).model for each in (study, alone)]
    np.testing.assert_array_equal(*(model.basis for model in models))


def test_a_section_or_source_has_one_spelling(tmp_path):
    spellings = ["Sport", "SPORT", " sport ", "Sport", "Arts", "ARTS"]
    corpus = articles([(date(2001, 1, 1), "sport")] * 6)
    add(
        new_study(tmp_path),
        corpus.with_columns(section=(named := pl.Series(spellings)), source=named),
    )
    workspace = Workspace(tmp_path)
    selected = Selection(workspace.artifacts, select(workspace)).articles
    for column in ("section", "source"):
        assert selected[column].to_list() == ["Sport"] * 4 + ["ARTS"] * 2


def _only_sport_has_texts(corpus, when, others=None):
    lacking = when & (pl.col("section") != "sport")
    return corpus.with_columns(text=pl.when(lacking).then(pl.lit(others)).otherwise("text"))


def _sport(study):
    return study.export("timeline").filter(topic=topic_of(study, "sport"))


@pytest.mark.slow
def test_imported_periods_without_texts_make_a_study_of_headlines(tmp_path):
    corpus = news().filter(pl.col("date").dt.year() == 2002)
    study = build_study(tmp_path, _only_sport_has_texts(corpus, pl.col("date").dt.month() < 11))
    assert _sport(study)["total"].to_list() == [30] * 12
    np.testing.assert_allclose(_sport(study)["share"], 1 / 6, atol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("others", [None, "A teaser"], ids=["no text", "under min_words"])
def test_a_new_period_without_texts_waits_for_them(tmp_path, others):
    study = build_study(tmp_path, news(), "[text]\nmin_words = 3\n" + SETTINGS)
    before = _sport(study)
    plan = [(date(2003, 1, day), theme) for day in (1, 8, 15, 22, 28) for theme in THEMES]
    january = articles(plan, seed=1, prefix="b")
    add(study, _only_sport_has_texts(january, pl.lit(True), others))
    run_stages(study)
    assert _sport(study).equals(before)
    assert len(study.export("excluded")) == 30

    add(study, january, on_conflict="replace")
    run_stages(study)
    assert _sport(study)["share"][-1] == pytest.approx(1 / 6, abs=0.02)


@pytest.mark.slow
def test_a_chosen_kind_marks_the_periods_that_lack_it_and_finds_no_spike_there(tmp_path):
    burst = articles([(date(2002, 6, 9), "sport")] * 5, seed=1, prefix="b")
    june = pl.col("date").dt.strftime("%Y-%m") == "2002-06"
    corpus = _only_sport_has_texts(pl.concat([news(), burst]), june)
    study = build_study(tmp_path, corpus, '[text]\nkind = "full"\n' + SETTINGS)
    assert _sport(study).filter(status="partial")["period"].to_list() == ["2002-06"]
    assert study.export("spikes")["start"].to_list() == ["2001-10"]
