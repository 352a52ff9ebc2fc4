"""Queries and learnt subjects in a whole study."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.curate.check_page import CheckPage
from newstide.curate.requests import CheckReplies, CheckReply
from newstide.errors import NewstideError
from newstide.subjects.checker import Checker
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import add, run_stages, topic_of

SECTION = dict(news().select("id", "section").rows())
SUBJECTS = """
[subjects.mail]
query = "anthrax AND postal"
[subjects.Health]
about = "vaccine"
"""


@pytest.fixture
def study(built):
    with (built.folder / "study.toml").open("a") as settings:
        settings.write(SUBJECTS)
    return built


def teach(study, rounds=1, subject="health", audit=False):
    for _ in range(rounds):
        ids = study.to_check(subject, 20, audit)["id"]
        study.check(subject, {id_: SECTION[id_] == "health" for id_ in ids})


def scores(study, subject="Health"):
    return dict(study.export("matches").filter(subject=subject).select("id", "score").rows())


def methods(study):
    return json.loads((study.build().parent / "methods.json").read_text())


def test_a_query_is_a_line_of_the_articles_that_match(study):
    said = pl.concat_str("title", "text", separator=" ").str.to_lowercase()
    matches = said.str.contains(r"\banthrax\b") & said.str.contains(r"\bpostal\b")
    truth = news().group_by(pl.col("date").dt.strftime("%Y-%m")).agg(share=matches.mean())
    line = study.export("subjects")
    assert line["share"].to_list() == pytest.approx(truth.sort("date")["share"].to_list())
    assert line.columns == ["period", "subject", *study.export("timeline").columns[3:]]
    assert line.drop("subject").equals(study.search("anthrax postal", True).drop("subject"))
    assert scores(study, "mail") == dict.fromkeys(news().filter(matches)["id"], 1.0)
    assert set(study.export("subjects", by="source")["source"]) == {"Courier", "Ledger"}


def test_a_learnt_subject_is_neither_drawn_nor_published_before_20_checks(study, caplog):
    ids = study.to_check("health", 20)["id"]
    study.check("health", {id_: SECTION[id_] == "health" for id_ in ids[:19]} | {ids[19]: None})
    assert set(study.export("subjects")["subject"]) == {"mail"}
    assert "1 more check" in caplog.text
    assert [subject["name"] for subject in methods(study)["subjects"]] == ["mail"]
    with pytest.raises(NewstideError, match="no line to audit"):
        study.to_check("health", 5, audit=True)


def test_checks_teach_a_subject_its_articles_and_its_level(study):
    teach(study, 3)
    found, truth = scores(study), {id_ for id_, section in SECTION.items() if section == "health"}
    assert len({id_ for id_, score in found.items() if score >= 0.5} ^ truth) <= 8
    assert sum(found.values()) == pytest.approx(len(truth), rel=0.2)
    record = methods(study)
    assert "checked articles" in record["paragraph"]
    assert "whose headline, abstract or text matches" in record["paragraph"]
    assert "It has not been audited." in record["paragraph"]
    assert study.contrast("health", before=date(2001, 10, 1))["name"].to_list() == ["Health"]
    progress = Checker(Workspace(study.folder), "health").progress()
    assert 0 < progress.movement < 0.2
    assert progress.timeline["share"].equals(
        study.export("subjects").filter(subject="Health")["share"]
    )


def test_with_a_query_too_only_its_matches_count(study):
    with (study.folder / "study.toml").open("a") as settings:
        settings.write('query = "title:clinic OR title:judge"\n')
    teach(study)
    matches = set(study.search("title:clinic OR title:judge")["id"])
    assert set() < set(scores(study)) <= matches
    assert set(study.to_check("health", 500)["id"]) <= matches


def test_a_narrow_query_is_drawn_once_its_matches_run_out(study):
    with (study.folder / "study.toml").open("a") as settings:
        settings.write("query = 'title:\"vaccine clinic\"'\n")
    skipped, *others = study.to_check("health", 20)["id"]
    assert 0 < len(others) < 19
    study.check("health", {skipped: None} | dict.fromkeys(others, True))
    assert set(others) <= set(scores(study))


def test_an_answer_that_looks_wrong_is_asked_again_and_sways_little(study):
    teach(study, 2)
    before = scores(study)
    checked = set(pl.read_csv(study.folder / "checks.csv")["id"])
    slip = max(before.keys() - checked, key=before.get)
    study.check("health", {slip: False})
    assert sum(scores(study).values()) == pytest.approx(sum(before.values()), rel=0.04)
    assert slip in study.to_check("health", 20).filter("again")["id"]
    study.check("health", {slip: False})
    assert slip not in study.to_check("health", 20)["id"]
    assert slip not in scores(study)


def test_new_articles_move_no_earlier_score_and_checks_outlive_a_refit(study):
    teach(study, 2)
    before, saved = scores(study), (study.folder / "checks.csv").read_bytes()
    add(study, articles([(date(2003, 1, 5), "health"), (date(2003, 1, 6), "sport")] * 9, 5, "n"))
    study.build()
    after = scores(study)
    assert {id_: after[id_] for id_ in before} == pytest.approx(before, abs=2e-4)
    assert after["n00000"] > 0.5 > after.get("n00001", 0)
    Workspace(study.folder).artifacts.delete_kinds(["subjects"])
    assert scores(study) == pytest.approx(after, abs=2e-4)
    run_stages(study, refit=True)
    assert scores(study)["n00000"] > 0.5
    assert (study.folder / "checks.csv").read_bytes() == saved


def test_an_audit_is_never_trained_on_and_is_stated(study):
    teach(study, 2)
    before, drawn = scores(study), study.to_check("health", 30, audit=True)["id"]
    assert study.to_check("health", 30, audit=True)["id"].equals(drawn)
    assert not set(drawn) & set(study.to_check("health", 700)["id"])
    study.check("health", dict.fromkeys(drawn, False))
    assert scores(study) == before
    (row,) = study.export("accuracy").filter(subject="Health").iter_rows(named=True)
    assert row["audited"] == 30
    assert row["precision_low"] <= row["precision"] <= row["precision_high"] < 0.6
    assert "An audit of 30 articles" in methods(study)["paragraph"]


def test_queries_and_topics_can_be_audited_but_not_taught(study):
    topic = topic_of(study, "health")
    for line in ("mail", topic):
        with pytest.raises(NewstideError, match="--audit"):
            study.to_check(line, 5)
        with pytest.raises(NewstideError, match="--audit"):
            study.check(line, {"a00000": True})
        teach(study, 2, line, audit=True)
    table = study.export("accuracy")
    assert table.filter(subject="mail")["precision"].item() == 1
    assert table.filter(topic=topic)["recall"].item() == 1
    assert "No other topic has been audited" in methods(study)["paragraph"]


def test_checks_saved_by_a_spreadsheet_give_the_same_line_and_keep_its_notes(study):
    teach(study)
    before, path = scores(study), study.folder / "checks.csv"
    edited = pl.read_csv(path).with_columns(
        answer=pl.col("answer").replace({"yes": "TRUE", "no": " No"}), note=pl.lit("café")
    )
    path.write_bytes(edited.write_csv(separator=";", line_terminator="\r\n").encode("cp1252"))
    assert scores(study) == before
    teach(study)
    assert (pl.read_csv(path)["note"] == "café").sum() == 20


@pytest.mark.parametrize(
    ("answers", "fault"),
    [({"a00000": True, "absent": True}, "no article with the id"), ({"a00000": "no"}, "True or")],
)
def test_nothing_is_saved_unless_every_answer_can_be(study, answers, fault):
    with pytest.raises(NewstideError, match=fault):
        study.check("health", answers)
    assert not (study.folder / "checks.csv").exists()


def test_faults_in_the_files_are_named(study, caplog):
    path = study.folder / "checks.csv"
    path.write_text("subject,id,answer\nold name,a00000,yes\n")
    study.export("subjects")
    assert "'old name', but study.toml has no such subject" in caplog.text
    with pytest.raises(NewstideError, match="own files"):
        study.export("matches", output=path)
    path.write_text("subject,id,answer\nhealth,a00000,perhaps\n")
    with pytest.raises(NewstideError, match=r"checks\.csv, .*2: `answer` is 'perhaps'"):
        study.build()
    path.unlink()
    with (study.folder / "study.toml").open("a") as settings:
        settings.write('[subjects.bad]\nquery = "a AND"\n')
    with pytest.raises(NewstideError, match="subject 'bad': At position 3"):
        study.build()


def test_subjects_that_overlap_each_keep_their_spikes(study):
    days = [(date(2002, 3, day), "health") for day in range(1, 21)]
    add(
        study,
        articles(days, 5, "n").with_columns(pl.col("text") + " cholera", source=pl.lit("Post")),
    )
    add(study, articles(days, 6, "m").with_columns(pl.col("text") + " cholera"))
    with (study.folder / "study.toml").open("a") as settings:
        settings.write('[subjects.one]\nquery = "cholera"\n[subjects.two]\nquery = "choler*"\n')
    study.build()
    own = pl.col("name").is_in(["one", "two"])
    spikes = study.export("spikes").filter(own)
    assert spikes.select("topic", "name", "peak").rows() == [
        (None, "one", "2002-03"),
        (None, "two", "2002-03"),
    ]


def test_a_subject_has_one_line_whatever_the_measure(study):
    teach(study)
    before, path = study.export("subjects"), study.folder / "study.toml"
    path.write_text(path.read_text().replace("[timeline]", '[timeline]\nmeasure = "top3"'))
    assert study.export("subjects").equals(before)


@pytest.mark.parametrize("name", ["MAIL", "topic 3", "", "mail "])
def test_a_name_that_would_share_anothers_answers_is_refused(study, name):
    with (study.folder / "study.toml").open("a") as settings:
        settings.write(f'[subjects."{name}"]\nabout = "judge"\n')
    with pytest.raises(NewstideError, match=f"rename the subject '{name}'"):
        study.check(name, {"a00000": True})


def test_checking_goes_on_after_a_build_has_replaced_the_studys_files(study):
    page = CheckPage(Workspace(study.folder), "health")
    page.start()
    study.remove(page.update()["queue"][0]["id"])
    study.build()
    for key in range(20):
        question = page.update()["queue"][0]
        answer = "yes" if SECTION[question["id"]] == "health" else "no"
        page.answer(
            CheckReplies(
                replies=[CheckReply(question=question["number"], key=str(key), answer=answer)]
            )
        )
    assert page.update()["progress"]["timeline"]


def test_the_check_page_leaves_out_far_dates_whatever_the_denominator(study):
    path = study.folder / "study.toml"
    path.write_text(path.read_text().replace("[timeline]", '[timeline]\ndenominator = "none"'))
    add(study, articles([(date(1996, 1, 5), "sport")], 5, "n"))
    study.build()
    teach(study)
    points = CheckPage(Workspace(study.folder), "health").update()["progress"]["timeline"]
    assert (points[0]["period"], len(points)) == ("2001-01", 24)


def test_undo_takes_back_only_the_last_answer(study):
    checker = Checker(Workspace(study.folder), "health")
    checker.answer({"a00000": np.True_, "a00001": False})
    checker.answer({"a00000": False})
    checker.undo("a00000")
    saved = pl.read_csv(study.folder / "checks.csv").select("id", "answer").rows()
    assert saved == [("a00000", "yes"), ("a00001", "no")]
