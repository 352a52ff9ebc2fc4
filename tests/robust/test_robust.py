"""`newstide robust`: verdicts, envelopes, and what they outlast."""

import json
import subprocess
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.errors import NewstideError
from newstide.reports.current import current_series
from newstide.robust.results import read_robustness
from newstide.robust.weighing import ArticleWeights, weigh
from newstide.workspace.folder import Workspace
from newstide.workspace.robustness import robustness_sentence
from support.corpus import THEMES, articles, news
from support.curation import edit
from support.processes import in_process
from support.studies import SETTINGS, add, build_study, run_stages, topic_of, without_prefect


def check(study, seeds=1, topics=(6,)):
    study.robust(seeds, topics)
    return result(study)


def result(study):
    workspace = Workspace(study.folder)
    return read_robustness(workspace, current_series(workspace))


def row_of(found, topic):
    return found.table.row(by_predicate=pl.col("topic") == topic, named=True)


def configure(study, settings):
    (study.folder / "study.toml").write_text(settings)


def test_clear_topics_are_sound_and_the_study_is_left_alone(built):
    sheet, model = (built.folder / "topics.csv").read_bytes(), Workspace(built.folder).state.model
    timeline = built.export("timeline")
    found = check(built, seeds=2)

    assert found.table.select("verdict", "fits", "found_in").unique().rows() == [("sound", 2, 2)]
    assert found.table["line_correlation"].min() > 0.99
    assert found.spikes.rows() == [(topic_of(built, "health"), "2001-10", 2, True)]
    assert found.summary["seeds"] == [1, 2]
    assert "Of 6 topics, 6 came back" in robustness_sentence(found.summary)
    both = timeline.join(found.envelope, ["topic", "period"])
    assert len(both) == len(timeline)
    assert both.select(pl.col("share").is_between("lowest", "highest").all()).item()
    assert (both["highest"] - both["lowest"]).max() < 0.01
    assert (built.folder / "topics.csv").read_bytes() == sheet
    assert Workspace(built.folder).state.model == model
    assert built.export("timeline").equals(timeline)


def test_the_command_prints_the_table_and_the_methods_record_states_it(built):
    methods = built.page.with_name("methods.json")
    assert json.loads(methods.read_text())["robustness"] is None
    said = in_process(
        "robust", "--seeds", "1", "--topics", "5,6", "--format", "csv", cwd=built.folder
    )

    assert pl.read_csv(said.stdout.encode()).equals(built.export("robustness"))
    assert "Sound: 5. Varies: 1." in said.stderr
    record = json.loads(methods.read_text())
    assert (record["robustness"]["topics"], record["robustness"]["sound"]) == ([5, 6], 5)
    assert "2 other fits, with other seeds and 5 or 6 topics" in record["paragraph"]
    note = result(built).notes[topic_of(built, "health")]
    assert note.startswith("Found in 2 of 2 other fits, with the same line in 2.")


def test_a_merged_topic_is_compared_with_the_sum_of_its_parts(built):
    apart = check(built).envelope
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    edit(built, sport, merge_into=courts)

    found = result(built)
    assert found.table["verdict"].to_list() == ["sound"] * 5
    parts = [apart.filter(topic=topic)["highest"] for topic in (sport, courts)]
    np.testing.assert_allclose(
        found.envelope.filter(topic=courts)["highest"], sum(parts), atol=0.01
    )


@pytest.mark.parametrize("fault", ["other articles", "another level"])
def test_a_topic_with_the_same_terms_and_another_line_is_not_sound(built, monkeypatch, fault):
    def faulty(model, selection):
        weights = weigh(model, selection).weights
        weights = weights[::-1] if fault == "other articles" else weights * 3
        return ArticleWeights(sparse.csr_matrix(weights), weights)

    monkeypatch.setattr("newstide.robust.refits.weigh", faulty)
    health = row_of(check(built), topic_of(built, "health"))
    assert (health["found_in"], health["verdict"]) == (1, "fragile")
    assert (health["line_correlation"] > 0.99) == (fault == "another level")
    assert health["spikes_kept"] == (fault == "another level")


def test_the_result_follows_names_drops_and_the_timeline(built):
    check(built)
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    edit(built, sport, name="Baseball")
    edit(built, courts, keep="no")
    configure(built, SETTINGS.replace('"month"', '"quarter"\nmeasure = "top3"\nsmooth = 2'))
    built.build()

    found = result(built)
    assert row_of(found, sport)["name"] == "Baseball"
    assert courts not in found.table["topic"]
    assert found.table["verdict"].to_list() == ["sound"] * 5
    both = built.export("timeline").join(found.envelope, ["topic", "period"])
    assert len(both) == 5 * 8
    np.testing.assert_allclose(both["smoothed_highest"], both["smoothed"], atol=0.03)


def test_articles_that_came_later_get_no_envelope_and_their_spikes_no_verdict(built):
    before = check(built)
    plan = [(date(2003, 1, 5), theme) for theme in [*THEMES] * 5 + ["sport"] * 40]
    add(built, articles(plan, seed=5, prefix="b"))
    built.build()

    after = result(built)
    assert "2003-01" in built.export("spikes")["peak"]
    assert after.envelope.equals(before.envelope)
    assert after.table.equals(before.table)


@pytest.mark.slow
def test_the_result_belongs_to_its_own_model(built):
    before = check(built)
    configure(built, SETTINGS.replace("topics = 6", "topics = 5"))
    run_stages(built)
    with pytest.raises(NewstideError, match="Run `newstide robust`"):
        built.export("robustness")

    configure(built, SETTINGS)
    built.fit(restore=True)
    assert result(built).table.equals(before.table)

    for count in (4, 3):
        configure(built, SETTINGS.replace("topics = 6", f"topics = {count}"))
        run_stages(built)
    built.build()
    workspace = Workspace(built.folder)
    assert not [key for key in workspace.artifacts.keys() if key.startswith("refits")]  # noqa: SIM118


@pytest.mark.slow
def test_a_restored_model_is_refitted_as_its_own_kind_and_with_its_own_terms(built):
    configure(built, '[text]\nngrams = 1\n[model]\nkind = "lda"\ntopics = 6')
    run_stages(built)
    built.fit(restore=True)
    assert check(built).table["verdict"].to_list() == ["sound"] * 6

    built.fit(restore=True)
    assert check(built).table["found_in"].sum() >= 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        pytest.param('[model]\nkind = "embedding"', marks=pytest.mark.large),
        "[text]\npassages = 20\n[model]",
    ],
    ids=["embedding", "passages"],
)
def test_other_fits_read_the_texts_as_the_model_does(tmp_path, settings, word_vectors):
    study = build_study(tmp_path, news(), f"{settings}\ntopics = 6")
    embedded = len(word_vectors)
    before = check(study, seeds=2).table
    assert before.filter(found_in=2, verdict="sound").height >= 4
    assert len(word_vectors) == embedded

    configure(study, '[text]\npassages = false\n[model]\nkind = "lda"\ntopics = 3')
    run_stages(study)
    study.fit(restore=True)
    assert check(study, seeds=2).table.equals(before)
    assert check(study, seeds=3).table["found_in"].max() == 3


@pytest.mark.slow
def test_an_extended_model_is_refitted_on_the_articles_that_extended_it(tmp_path):
    earlier = news().filter(pl.col("section") != "weather")
    study = build_study(tmp_path, earlier, "[model]\ntopics = 5\ntrain_to = 2002-12-31")
    add(study, articles([(date(2003, 1, 5), "weather")] * 60, seed=5, prefix="b"))
    with without_prefect():
        study.fit(extend=1)
    assert row_of(check(study), topic_of(study, "weather"))["found_in"] == 1

    for _ in range(2):
        study.fit(restore=True)
    assert row_of(check(study, seeds=2), topic_of(study, "weather"))["found_in"] == 2


def test_without_dates_topics_are_judged_by_being_found(tmp_path):
    study = build_study(tmp_path, news().drop("date"), "[model]\ntopics = 6")
    found = check(study)
    assert found.table.select("verdict", "line_holds_in").unique().rows() == [("sound", None)]
    assert set(found.notes.values()) == {"Found in 1 of 1 other fit."}
    assert "same line" not in robustness_sentence(found.summary)
    assert study.export("envelopes").is_empty()

    configure(study, "[model]\ntopics = 5")
    run_stages(study)
    assert study.export("changes")["line_correlation"].is_null().all()


def test_fits_that_cover_no_period_any_more_give_no_result(built):
    check(built)
    add(built, news(1).with_columns(id="more" + pl.col("id")))
    built.build()
    assert result(built) is None


@pytest.mark.parametrize(("seeds", "topics"), [(0, [6]), (1, [0]), (1, [6, 100_000])])
def test_impossible_fits_are_refused_before_any_is_made(built, seeds, topics):
    with pytest.raises(NewstideError, match=r"--seeds is 0|--topics has"):
        check(built, seeds, topics)
    assert result(built) is None


def test_a_newer_format_is_refused(built):
    check(built)
    (manifest,) = built.folder.glob("data/artifacts/refits-*/manifest.json")
    stored = json.loads(manifest.read_text())
    stored["facts"]["format"] += 1
    manifest.write_text(json.dumps(stored))
    with pytest.raises(NewstideError, match="Upgrade newstide"):
        result(built)


@pytest.mark.slow
def test_reading_the_result_loads_no_numba(built):
    check(built)
    program = (
        "import sys; from newstide.workspace.folder import Workspace;"
        "from newstide.reports.current import current_series;"
        "from newstide.robust.results import read_robustness; w = Workspace(sys.argv[1]);"
        "assert read_robustness(w, current_series(w)) and 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, built.folder], check=True)
