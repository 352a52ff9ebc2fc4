"""The counts add up, and the paragraph to cite says only what is true."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.text.language_names import LANGUAGE_NAMES
from newstide.text.languages import languages
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.studies import SETTINGS, build_study, forget_imports, new_study, run_stages

FAULTS = "torn,row\n" * 4 + ",2001-01-01,,,,,\n" * 3


def record_of(study):
    return json.loads((study.folder / "site" / "methods.json").read_text("utf-8"))


def load(study, name, rows, faults=FAULTS):
    (path := study.folder.parent / name).write_text(rows.write_csv() + faults)
    study.import_files(path)


@pytest.mark.slow
def test_every_row_read_is_modelled_or_left_out_for_one_cause(tmp_path):
    study, rows = new_study(tmp_path / "study"), news()[:199]
    rows = pl.concat([rows, rows[:1].with_columns(id=pl.lit("reprint"))])
    load(study, "january.csv", rows[:150])
    load(study, "february.csv", rows)
    study.remove("a00007")
    run_stages(study)

    record = record_of(study)
    assert (record["counts"]["read"], record["counts"]["modelled"]) == (207, 198)
    causes = {"wrong number of fields": 4, "no text": 3, "removed by the user": 1, "duplicate": 1}
    assert record["exclusions"] == causes
    assert "Of 207 records read, we left out 9 (" in record["paragraph"]
    assert len(study.export("excluded")) == 9
    assert "207 read: 198 modelled, 9 left out (" in study.status()
    load(study, "march.csv", news()[300:310], "")
    assert "217 read: 198 modelled, 10 new since the last run, 9 left" in study.status()


def test_each_batch_under_one_name_keeps_its_own_exclusions(tmp_path):
    study = new_study(tmp_path / "study")
    for rows in (news()[:20], news()[20:40], news()[20:40]):
        load(study, "weekly.csv", rows)
    assert len(study.export("excluded")) == 14


@pytest.mark.parametrize("name", ["old.csv", "copy.csv"])
def test_exclusions_that_the_release_recorded_are_not_doubled(tmp_path, name):
    study = new_study(tmp_path / "study")
    load(study, "old.csv", news()[:20])
    note = {str(tmp_path / "old.csv"): study.export("excluded").rows()}
    forget_imports(study)
    Workspace(study.folder).articles.write_notes("import-exclusions", note)
    load(study, name, news()[:20])
    assert len(study.export("excluded")) == 7


def test_the_paragraph_names_the_language_and_the_merges(built):
    sheet = pl.read_csv(path := built.folder / "topics.csv", infer_schema=False)
    sheet[0, "merge_into"] = sheet[1, "topic"]
    sheet.write_csv(path)
    built.build()
    said = record_of(built)["paragraph"]
    for claim in (
        "the headline and full text of 760 articles dated 2001-01-01 to 2002-12-28",
        "as English",
        "up to 2 words, lemmatised",
        "merged 1 into others, and kept 5",
        "value in a month",
        "In a spike",
    ):
        assert claim in said


def test_undated_chinese_headlines_get_no_lemmas_periods_spikes_or_full_text(tmp_path):
    rng, themes = np.random.default_rng(0), ["港口船舶货物码头运输航线", "法院法官审判律师证据判决"]
    titles = ["".join(rng.choice(list(themes[n % 2]), 12)) for n in range(40)]
    rows = pl.DataFrame({"title": titles, "text": [f"{title}。" for title in titles]})
    study = build_study(tmp_path, rows, '[text]\nlanguage = "zh"\nmin_words = 10\n')
    said = record_of(study)["paragraph"]
    assert "the headline of 40 articles with" in said
    assert "as Chinese" in said
    assert "up to 2 characters." in said
    for claim in ("lemma", "month", "period", "spike", "Intervals", "full text"):
        assert claim not in said


def test_texts_that_only_repeat_their_headline_are_counted(tmp_path):
    text = pl.when(pl.int_range(pl.len()) < 30).then("title").otherwise("text")
    study = build_study(tmp_path, news()[:100].with_columns(text=text), SETTINGS)
    assert "In 30 of them, the text only repeats the headline." in record_of(study)["paragraph"]


@pytest.mark.slow
def test_reprints_smoothing_and_a_stray_date_are_described(tmp_path):
    rows = news()[:120]
    rows[5, "date"] = date(1020, 1, 1)
    reprint = rows[:1].with_columns(id=pl.lit("reprint"), source=pl.lit("Herald"))
    study = build_study(tmp_path, pl.concat([rows, reprint]), f"{SETTINGS}smooth = 3\n")
    said = record_of(study)["paragraph"]
    for claim in (
        "121 articles dated 2001-01-01 to 2001-04-28",
        "counted once in each outlet that ran it (1 reprint)",
        "6 topics to 120 articles",
        "omits 1 article dated far from the rest",
        "the last 3 calendar months that have data",
    ):
        assert claim in said
    ((where, reason),) = study.export("excluded").rows()
    assert (where, "1020-01-01" in reason) == ("a00005", True)


def test_every_language_has_a_name():
    assert set(languages()) <= set(LANGUAGE_NAMES)
