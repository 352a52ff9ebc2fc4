"""A study that an earlier version stored goes on working, under Prefect and on MongoDB."""

from datetime import date

import pytest

from support.corpus import articles


def test_the_mongodb_store_opens_whole(on_mongodb):
    on_mongodb.assert_has_store()


def assert_crawl_goes_on(stored, nyt):
    held = {article["id"] for article in stored.expected["articles"]}
    offered = {record["uri"] for record in nyt.records}
    assert stored.study.crawl() == len(offered - held) > 0
    asked = [(request["begin_date"], request["page"]) for request in nyt.requests]
    assert asked == [("20020101", "2"), ("20020101", "3")]
    assert set(stored.study.export("articles")["id"]) == held | offered
    stored.assert_has_articles()


@pytest.mark.usefixtures("prefect_server")
def test_a_paused_crawl_on_sqlite_goes_on_from_its_cursor(on_sqlite, nyt):
    assert_crawl_goes_on(on_sqlite, nyt)


@pytest.mark.usefixtures("prefect_server")
def test_a_paused_crawl_on_mongodb_goes_on_from_its_cursor(on_mongodb, nyt):
    assert_crawl_goes_on(on_mongodb, nyt)


@pytest.mark.usefixtures("prefect_server")
@pytest.mark.parametrize("command", ["refresh", "run"])
def test_new_articles_are_scored_without_a_new_fit(on_sqlite, tmp_path, command):
    study, models = on_sqlite.study, on_sqlite.models
    new = articles([(date(2002, 7, 1), "courts")] * 3, seed=2, prefix="b")
    new.write_csv(tmp_path / "new.csv")
    study.import_files(tmp_path / "new.csv")
    getattr(study, command)()
    assert on_sqlite.drawn_categories == {"Wellbeing", "Justice"}
    assert on_sqlite.models == models
    assert set(new["id"]) <= set(study.export("weights")["id"])
    on_sqlite.assert_has_model()
    on_sqlite.assert_has_articles()


@pytest.mark.usefixtures("prefect_server")
def test_the_saved_classifier_labels_the_study_as_before(on_sqlite):
    found = on_sqlite.study.label(classifier=on_sqlite.folder / "newstide-labels/classifier.npz")
    categories = dict(found.select("id", "category").rows())
    before = [row for row in on_sqlite.expected["labels"] if row["decided_by"] == "classifier"]
    assert [categories[row["id"]] for row in before] == [row["category"] for row in before]


@pytest.mark.usefixtures("prefect_server")
def test_checked_labels_stand_when_the_classifier_is_trained_again(on_sqlite):
    checked = [row for row in on_sqlite.expected["labels"] if row["decided_by"] == "you"]
    found = on_sqlite.study.label().filter(decided_by="you")
    assert on_sqlite.cut_to(checked, found) == checked
