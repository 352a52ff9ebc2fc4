"""A study that an earlier version stored opens whole. These tests need no Prefect or MongoDB.

What users stored is compared exactly. Numbers that are derived from it may move a little.
"""

import json
import sqlite3
import time
from contextlib import closing
from datetime import date

import polars as pl
import pytest

from newstide import SeedClassifier
from support.corpus import articles
from support.studies import add, run_stages, without_prefect

SHEETS = ("topics.csv", "unmatched-names.csv")


def read_sheet(path):
    return pl.read_csv(path, infer_schema=False).select(
        "topic", "name", "keep", "kind", "merge_into", "terms", "checked_by"
    )


def test_articles_exclusions_and_fetch_outcomes_are_all_there(on_sqlite):
    on_sqlite.assert_has_store()


def test_a_build_keeps_the_models_and_every_edit(on_sqlite):
    models = on_sqlite.models
    sheets = [read_sheet(on_sqlite.folder / name).rows() for name in SHEETS]
    assert on_sqlite.study.build().exists()
    assert on_sqlite.models == models
    assert [read_sheet(on_sqlite.folder / name).rows() for name in SHEETS] == sheets
    on_sqlite.assert_has_model()


def test_the_timeline_has_the_same_lines(on_sqlite):
    lines = [
        table.group_by("topic", "name").agg(pl.col("period").sort(), pl.mean("share")).sort("topic")
        for table in (
            pl.DataFrame(on_sqlite.expected["timeline"]),
            on_sqlite.study.export("timeline"),
        )
    ]
    assert lines[1].drop("share").rows() == lines[0].drop("share").rows()
    assert lines[1]["share"].to_list() == pytest.approx(lines[0]["share"].to_list(), abs=0.1)


def test_restore_brings_the_previous_model_and_its_unmatched_name(on_sqlite):
    current, previous = on_sqlite.models
    (unmatched,) = read_sheet(on_sqlite.folder / "unmatched-names.csv")["name"]
    on_sqlite.study.fit(restore=True)
    assert on_sqlite.models == (previous, current)
    on_sqlite.assert_has_model("previous_model")
    assert unmatched in on_sqlite.study.topics()["name"]


def test_status_reads_the_run_log_and_the_stages(on_sqlite):
    journal = json.loads((on_sqlite.folder / "data" / "journal.json").read_text("utf-8"))
    status = on_sqlite.study.status()
    assert journal["last_failure"]["error"] in status
    for said in ("The harbour’s news", "paused", "failed in crawl", "5 topics"):
        assert said in status


def test_a_stored_model_can_be_compared_with_other_fits(on_sqlite):
    models = on_sqlite.models
    assert on_sqlite.study.robust(seeds=1)["found_in"].max() == 3
    assert on_sqlite.study.export("changes")["points_kept"].min() == 1
    assert on_sqlite.models == models


def test_the_classifier_gives_the_same_categories(on_sqlite):
    classifier = SeedClassifier.load(on_sqlite.folder / "newstide-labels" / "classifier.npz")
    predictions = on_sqlite.expected["predictions"]
    assert list(classifier.predict(list(predictions))) == list(predictions.values())


def test_the_categories_are_drawn_on_the_site(on_sqlite):
    on_sqlite.study.build()
    assert on_sqlite.drawn_categories == {"Wellbeing", "Justice"}


def test_recommendations_share_the_articles_theme(on_sqlite):
    themes = {article["id"]: article["section"] for article in on_sqlite.expected["articles"]}
    similar = on_sqlite.study.recommend("a00003").similar["id"]
    assert [themes[id_] for id_ in similar] == [themes["a00003"]] * 5


def test_an_import_knows_the_stored_articles_from_new_ones(on_sqlite, tmp_path):
    articles([(date(2002, 7, 1), "courts")] * 3, seed=2, prefix="b").write_csv(tmp_path / "new.csv")
    assert on_sqlite.study.import_files(on_sqlite.folder / "articles.csv") == 0
    assert on_sqlite.study.import_files(tmp_path / "new.csv") == 3
    on_sqlite.assert_has_articles()


def test_a_host_that_kept_refusing_is_still_left_alone(on_sqlite, expected, nyt):
    # Move the stored host to this test's server, and the end of its cooldown into the future.
    hosts = [url.removeprefix("http://") for url in (expected["api"]["url"], nyt.url)]
    with closing(sqlite3.connect(on_sqlite.folder / "data" / "articles.sqlite")) as store, store:
        store.execute("UPDATE articles SET fields = replace(fields, ?, ?)", hosts)
        store.execute(
            "UPDATE notes SET key = ?, value = json_set(value, '$.until', ?) WHERE key = ?",
            [hosts[1], time.time() + 3600, hosts[0]],
        )
    on_sqlite.change_setting("enabled = false", "enabled = true")
    assert set(on_sqlite.study.fetch()) == {"postponed"}


def test_a_stored_model_is_extended_and_keeps_its_topics(on_sqlite):
    study = on_sqlite.study
    before = study.topics()
    add(study, articles([(date(2003, 1, 1), "weather")] * 9, prefix="late"))
    with without_prefect():
        study.fit(extend=1)
    after = study.topics()
    assert len(after) == len(before) + 1
    assert set(before["topic"]) < set(after["topic"])
    assert set(before["name"]) < set(after["name"])
    assert run_stages(study).exists()
    assert len(study.topics()) == len(after)
