"""The record of what each import brought and left out."""

from newstide.stores.article_urls import open_articles
from newstide.stores.exclusions import Reason
from newstide.stores.imports import ImportRecord, import_exclusions, read_imports, record_imports


def test_a_record_comes_back_whole(tmp_path):
    store, ids = open_articles(None, tmp_path), [*map(str, range(50_000)), None]
    record = ImportRecord("key", "/a.csv", [("line 2", Reason("odd: very", "x"))], ids, ["b"], "d")
    record_imports(store, [], [record], {}, (), ())
    assert read_imports(store) == [record]


def test_format_1_notes_get_their_causes(tmp_path):
    store = open_articles(None, tmp_path)
    rows = [["line 2", "no text"], ["line 3", "same id as another article: a: b"]]
    store.write_notes("import-exclusions", {"/a.csv": rows})
    assert import_exclusions(store) == [
        ("line 2", Reason("no text")),
        ("line 3", Reason("same id as another article", "a: b")),
    ]
