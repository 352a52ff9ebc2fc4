"""When the topics are fitted again, and what a refit carries across."""

import json
import logging
import shutil
import zipfile
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.remote import batch_fit
from newstide.remote.fit_request import fulfil
from newstide.stages.select import select
from newstide.workspace.folder import Workspace
from newstide.workspace.model import standing_model
from support.corpus import THEMES, articles, news
from support.curation import artifacts, edit, more_news, name_of
from support.studies import SETTINGS, add, build_study, new_study, run_stages, topic_of


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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
@pytest.mark.slow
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


@pytest.mark.slow
def test_restoring_goes_back_to_the_models_own_kind_of_text(built):
    weights = built.export("weights")
    new_study(built.folder, '[text]\nkind = "headline"\n' + SETTINGS)
    run_stages(built)
    built.fit(restore=True)
    assert built.export("weights").equals(weights)


def refit_with(study, topics):
    new_study(study.folder, SETTINGS.replace("topics = 6", f"topics = {topics}"))
    run_stages(study)


def state_of(study):
    return Workspace(study.folder).state


def defaults_of(study):
    return state_of(study).default_topics, state_of(study).default_period


@pytest.mark.parametrize("counts", [[3], pytest.param([2, 4, 1], marks=pytest.mark.large)], ids=str)
@pytest.mark.slow
def test_all_six_names_return_with_their_ids(built, counts):
    for theme in THEMES:
        edit(built, topic_of(built, theme), name=theme.upper())
    before = built.topics().drop("suggestion")
    for count in (*counts, 6):
        refit_with(built, count)

    assert built.topics().drop("suggestion").equals(before)
    assert [name_of(built, theme) for theme in THEMES] == [theme.upper() for theme in THEMES]
    assert not (built.folder / "unmatched-names.csv").exists()
    assert "returned" in built.export("changes")["change"]


@pytest.mark.slow
def test_drops_and_merges_into_unnamed_topics_return_too(built):
    edit(built, 0, merge_into=5)
    edit(built, 1, keep="no")
    edit(built, 4, merge_into=3, note="ask")
    before = built.export("timeline"), built.topics()
    for count in (1, 2, 6):
        refit_with(built, count)
    assert built.export("timeline").equals(before[0])
    assert built.topics().equals(before[1])


@pytest.mark.large
def test_a_restored_model_stands_when_its_setting_is_put_back(built):
    first = state_of(built).model
    add(built, more_news(1)[:100])
    refit_with(built, 3)
    built.fit(restore=True)
    for count in (3, 6):
        refit_with(built, count)
        assert state_of(built).model == first
    refit_with(built, 3)
    assert len(built.topics()) == 3


@pytest.mark.slow
def test_a_restored_model_stands_under_the_number_that_was_its_default(outgrown):
    # This is the state after a refit with other settings, and a restore.
    Workspace(outgrown.folder).record(fitted_settings="other")
    for topics, stands in (("topics = 2", True), ("", True), ("topics = 3", False)):
        new_study(outgrown.folder, f"[model]\n{topics}\n")
        assert bool(standing_model(Workspace(outgrown.folder))) == stands


def test_a_restored_model_of_the_first_release_stands_under_its_own_settings(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "formats" / "1.zip") as archive:
        archive.extractall(tmp_path)
    study = Study(tmp_path / "sqlite")
    study.fit(restore=True)
    settings = (path := study.folder / "study.toml").read_text("utf-8")
    for topics, stands in (("topics = 6", True), ("topics = 4", False), ("", False)):
        path.write_text(settings.replace("topics = 5", topics), "utf-8")
        assert bool(standing_model(Workspace(study.folder))) == stands


@pytest.fixture
def outgrown(tmp_path):
    """A study that was fitted on five articles, and now has 600 more over ten years."""
    themes = list(THEMES)
    first = [(date(2001, 1, 1 + day), themes[day % 2]) for day in range(5)]
    study = build_study(tmp_path, articles(first, prefix="first"), "")
    assert defaults_of(study) == (2, "day")
    days = (date(2001, 1, 1) + timedelta(6 * n) for n in range(600))
    add(study, articles([(day, themes[n % 6]) for n, day in enumerate(days)]))
    return study


@pytest.mark.parametrize("cause", ["growth", "fit", "settings"])
@pytest.mark.slow
def test_a_refit_after_growth_resolves_the_defaults_again(outgrown, cause):
    if cause == "settings":
        new_study(outgrown.folder, "[model]\nseed = 1\n")
    run_stages(outgrown, refit=cause == "fit")
    assert len(outgrown.topics()) == 20
    assert defaults_of(outgrown) == (20, "quarter")
    assert outgrown.export("timeline")["period"].n_unique() == 40


@pytest.mark.slow
def test_a_failed_fit_changes_no_default(outgrown, monkeypatch):
    monkeypatch.setattr("newstide.stages.fit.make_factors", Mock(side_effect=NewstideError("No.")))
    with pytest.raises(NewstideError):
        run_stages(outgrown)
    assert defaults_of(outgrown) == (2, "day")


@pytest.mark.slow
def test_batch_is_asked_for_the_number_of_topics_that_the_fit_then_uses(outgrown, monkeypatch):
    workspace = Workspace(outgrown.folder)
    store = workspace.artifacts
    store.url, store.share = "s3://bucket/study", Mock()
    monkeypatch.setattr(batch_fit, "shared", lambda *_: store)
    queue = Mock(run=lambda name, command, *_: fulfil(store, command[-1]))
    batch_fit.fit_remotely(workspace, queue, select(workspace))
    assert defaults_of(outgrown) == (2, "day")

    monkeypatch.setattr("newstide.stages.fit.topic_model", Mock(side_effect=AssertionError))
    run_stages(outgrown)
    assert len(outgrown.topics()) == 20


@pytest.mark.slow
def test_named_topics_stay_until_asked_but_thousands_of_days_do_not(outgrown, caplog):
    edit(outgrown, 0, name="Mine")
    run_stages(outgrown)
    assert defaults_of(outgrown) == (2, "quarter")
    assert "`newstide fit` finds 20 topics" in caplog.text

    run_stages(outgrown, refit=True)
    assert len(outgrown.topics()) == 20
    assert "Mine" in "".join(path.read_text() for path in outgrown.folder.glob("*.csv"))


@pytest.mark.slow
def test_a_restore_undoes_an_automatic_refit_for_good(outgrown):
    run_stages(outgrown)
    outgrown.fit(restore=True)
    run_stages(outgrown)
    assert len(outgrown.topics()) == 2
    assert outgrown.export("timeline")["period"].n_unique() == 40
    run_stages(outgrown, refit=True)
    assert len(outgrown.topics()) == 20


@pytest.mark.slow
def test_a_little_growth_changes_no_default(tmp_path):
    study = build_study(tmp_path, news()[:200], "")
    before = defaults_of(study)
    add(study, news()[:380])
    run_stages(study, refit=True)
    assert defaults_of(study) == before == (11, "month")
