"""The record of the rows that an import left out."""

from newstide.stores.article_urls import open_articles
from newstide.stores.exclusions import Reason, read_exclusions, write_exclusions


def test_a_cause_is_stored_apart_from_its_detail(tmp_path):
    store = open_articles(None, tmp_path)
    write_exclusions(store, {"a": [("line 2", Reason("odd: very", "x: y"))], "b": []})
    assert read_exclusions(store).rows() == [("line 2", "odd: very", "odd: very: x: y")]


def test_format_1_notes_get_their_causes(tmp_path):
    store = open_articles(None, tmp_path)
    rows = [["line 2", "no text"], ["line 3", "same id as another article: a: b"]]
    store.write_notes("import-exclusions", {"a.csv": rows})
    assert read_exclusions(store).rows() == [
        ("line 2", "no text", "no text"),
        ("line 3", "same id as another article", "same id as another article: a: b"),
    ]
