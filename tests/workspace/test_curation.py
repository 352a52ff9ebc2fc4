"""topics.csv is the person's file, and what they write there lasts."""

import json
import logging
import shutil

import numpy as np
import polars as pl
import pytest

from newstide.errors import NewstideError
from newstide.text.languages import given_names
from newstide.topics.matching import carry_ids
from newstide.topics.people import is_person
from newstide.topics.suggestions import suggestion
from newstide.topics.terms import automatic_name
from support.corpus import THEMES, news
from support.studies import SETTINGS, add, build_study, new_study, run_stages, topic_of


def edit(study, topic, /, **cells):
    path = study.folder / "topics.csv"
    sheet = pl.read_csv(path, infer_schema=False)
    chosen = pl.col("topic") == str(topic)
    for name, value in cells.items():
        old = pl.col(name) if name in sheet.columns else None
        sheet = sheet.with_columns(
            pl.when(chosen).then(pl.lit(str(value))).otherwise(old).alias(name)
        )
    sheet.write_csv(path)


def name_of(study, theme):
    return study.classify(THEMES[theme])["name"][0]


def more_news(seed):
    return news(seed).with_columns(id=f"more{seed}" + pl.col("id"), url=None)


def artifacts(study, kind):
    return {path.name for path in (study.folder / "data" / "artifacts").glob(f"{kind}-*")}


def test_an_edit_redoes_only_the_last_stages_and_leaves_the_file_as_saved(built):
    sport, others = topic_of(built, "sport"), built.export("timeline").drop("name")
    saved = f"Topics\r\nTopic;Name;Keep\r\n{sport};Béisbol;Yes\r\n".encode("utf-8-sig")
    saved += "".join(f"{topic};;\r\n" for topic in range(6) if topic != sport).encode()
    (built.folder / "topics.csv").write_bytes(saved)
    before = artifacts(built, "scores"), artifacts(built, "timeseries")
    run_stages(built)

    assert (built.folder / "topics.csv").read_bytes() == saved
    assert name_of(built, "sport") == "Béisbol"
    assert built.export("timeline").drop("name").equals(others)
    assert artifacts(built, "scores") == before[0]
    assert artifacts(built, "timeseries").isdisjoint(before[1])


def test_dropping_a_topic_inflates_no_other(built):
    before = built.export("timeline").filter(pl.col("topic") != 2)
    edit(built, 2, keep="drop")
    assert built.export("timeline").equals(before)


def test_a_merged_topic_sums_its_parts_and_leaves_no_trace(built):
    health, sport, courts = (topic_of(built, theme) for theme in ("health", "sport", "courts"))
    parts = built.export("timeline").filter(pl.col("topic").is_in([health, sport, courts]))
    edit(built, health, merge_into=sport)
    edit(built, sport, merge_into="Law")
    edit(built, courts, name="Law")
    merged = built.export("timeline").filter(topic=courts)

    sums = parts.group_by("period", maintain_order=True).agg(pl.sum("share", "articles"))
    np.testing.assert_allclose(merged["share"], sums["share"], rtol=1e-6)
    assert (merged["articles"] <= merged["total"]).all()
    assert topic_of(built, "health") == courts
    for table in ("weights", "timeline", "spikes", "best"):
        assert not built.export(table)["topic"].is_in([health, sport]).any()
    assert not built.export("weights").select("id", "topic").is_duplicated().any()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({0: {"keep": "perhaps"}}, "line 2: `keep`"),
        ({1: {"kind": "place"}}, "line 3: `kind`"),
        ({0: {"merge_into": 99}}, "99, which does not exist"),
        ({0: {"merge_into": 1}, 1: {"merge_into": 0}}, "circle: 0 -> 1 -> 0"),
        ({0: {"topic": 1}}, "2 rows for topic 1"),
        ({topic: {"keep": "no"} for topic in range(6)}, "drops every topic"),
    ],
)
def test_a_faulty_sheet_is_named_and_left_alone(built, edits, message):
    for topic, cells in edits.items():
        edit(built, topic, **cells)
    saved = (built.folder / "topics.csv").read_bytes()
    with pytest.raises(NewstideError, match=message):
        built.build()
    assert (built.folder / "topics.csv").read_bytes() == saved


def test_a_refit_carries_ids_names_merges_and_notes(built):
    ids = {theme: topic_of(built, theme) for theme in THEMES}
    edit(built, ids["sport"], name="=Baseball", kind="person", note="ask the desk")
    edit(built, ids["weather"], merge_into=ids["aviation"])
    add(built, more_news(1).filter(section="finance"))
    new_study(built.folder, SETTINGS.replace("[timeline]", "seed = 5\n[timeline]"))
    run_stages(built)

    assert len(artifacts(built, "model")) == 2
    assert {theme: topic_of(built, theme) for theme in THEMES} == ids | {"weather": ids["aviation"]}
    sport = built.topics().filter(topic=ids["sport"]).select("name", "kind", "note")
    assert sport.row(0) == ("=Baseball", "person", "ask the desk")


def test_a_name_with_no_good_match_waits_and_comes_back_on_restore(built):
    sport, timeline = topic_of(built, "sport"), built.export("timeline")
    edit(built, sport, name="Baseball")
    words = json.dumps(THEMES["sport"].split())
    new_study(built.folder, f"[text]\nstop_words = {words}\n{SETTINGS}")
    run_stages(built)

    assert "Baseball" not in built.topics()["name"]
    assert sport not in built.topics()["topic"]
    assert "Baseball" in (built.folder / "unmatched-names.csv").read_text()

    built.fit(restore=True)
    run_stages(built)
    assert (topic_of(built, "sport"), name_of(built, "sport")) == (sport, "Baseball")
    assert built.export("timeline").drop("name").equals(timeline.drop("name"))
    assert not (built.folder / "unmatched-names.csv").exists()


def test_names_find_their_topics_by_terms_when_the_model_is_lost(built):
    for theme in THEMES:
        edit(built, topic_of(built, theme), name=theme.upper())
    edit(built, topic_of(built, "weather"), merge_into=topic_of(built, "courts"))
    shutil.rmtree(built.folder / "data")
    add(built, pl.concat([news(), more_news(1).filter(section="weather")], how="vertical_relaxed"))
    run_stages(built)

    expected = {theme: theme.upper() for theme in THEMES} | {"weather": "COURTS"}
    assert {theme: name_of(built, theme) for theme in THEMES} == expected


@pytest.mark.parametrize("edited", [False, True])
def test_a_window_that_has_doubled_refits_unless_someone_has_edited(tmp_path, caplog, edited):
    study = build_study(tmp_path, news()[:200])
    first = artifacts(study, "model")
    if edited:
        edit(study, 0, name="Mine")
    add(study, news()[:400])
    run_stages(study)
    assert artifacts(study, "model") == first

    add(study, news())
    with caplog.at_level(logging.WARNING):
        run_stages(study)
    assert (artifacts(study, "model") == first) == edited == ("stale" in caplog.text)


def test_changes_between_fits_are_told_apart():
    cosines = np.array([[0.95, 0.6, 0.1], [0.2, 0.1, 0.3]])
    changes = [(c.change, c.topic, c.origin) for c in carry_ids(cosines, [4, 7], 8)]
    assert changes == [("kept", 4, None), ("split", 8, 4), ("new", 9, None), ("gone", 7, None)]


def test_an_automatic_name_uses_whole_phrases_and_the_texts_capitals():
    terms = ["laden", "bin laden", "bin", "tapes", "tape", "cave"]
    name = automatic_name(terms, [9, 8, 8, 5, 4, 3], "Tapes show that bin Laden made tapes.")
    assert name == "Bin Laden, tapes, cave"
    assert (
        automatic_name(["aid", "u.n.", "john f kennedy"], [3, 2, 1], "a John F. Kennedy")
        == "Aid, U.N., John F Kennedy"
    )


@pytest.mark.parametrize(
    ("terms", "sample", "expected"),
    [
        (["lincoln", "union", "abraham lincoln"], "", True),
        (["nehru", "india", "prime minister nehru"], "", True),
        (["nehru", "india"], "Mr. Nehru spoke. " * 3, True),
        (["anthrax", "spores", "senator daschle"], "", False),
        (["court", "supreme court", "justice"], "", False),
    ],
)
def test_topics_about_one_person(terms, sample, expected):
    assert is_person(terms, given_names(), sample) == expected


@pytest.mark.parametrize(
    ("terms", "share", "articles", "advice"),
    [
        ("subscribe newsletter inbox", 0.05, 500, "boilerplate"),
        ("people time year", 0.4, 500, "too generic"),
        ("comet orbit tail", 0.001, 2, "rests on about 2 articles"),
        ("comet orbit tail", 0.01, 500, ""),
    ],
)
def test_suggestions_give_their_reason(terms, share, articles, advice):
    weights, shares = np.full(3, 0.15), np.full(3, share)
    said = suggestion(terms.split(), weights, shares, np.ones(articles), ["A"], {"A": 1.0})
    assert advice in said
    assert bool(said) == bool(advice)


def test_a_shared_name_and_a_look_alike_column_are_understood(built):
    edit(built, 0, name="Terror", **{"Name?": "ask"})
    edit(built, 3, name="Terror", merge_into="Terror")
    assert built.topics()[[0, 3]].select("name", "merge_into", "Name?").rows() == [
        ("Terror", None, "ask"),
        ("Terror", 0, ""),
    ]


def test_restoring_goes_back_to_the_models_own_kind_of_text(built):
    weights = built.export("weights")
    new_study(built.folder, '[text]\nkind = "headline"\n' + SETTINGS)
    run_stages(built)
    built.fit(restore=True)
    assert built.export("weights").equals(weights)
