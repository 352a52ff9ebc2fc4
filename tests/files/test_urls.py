"""Which addresses name one page, and the ids that come from them."""

import polars as pl
import pytest

from newstide.files.urls import canonical_url
from newstide.stores.articles import complete, digest
from newstide.workspace.folder import Workspace
from support.studies import add, new_study


@pytest.mark.parametrize(
    "name", ["_record", "_ref", "smidgen", "smtype", "gclid2", "pagewanted_id"]
)
def test_a_parameter_that_only_begins_like_a_tracker_counts(name):
    assert canonical_url(f"https://x.example/a?{name}=1") == f"x.example/a?{name}=1"


def test_trackers_do_not_count():
    trackers = "_r=1&utm_source=a&fbclid=b&gclid=c&smid=d&smtyp=e&pagewanted=all"
    assert canonical_url(f"https://www.x.example/a/?{trackers}&id=2") == "x.example/a?id=2"


def test_articles_stored_under_the_ids_of_the_release_are_not_doubled(tmp_path):
    urls = [
        f"https://x.example/a{query}" for query in ("?_record=1", "?_record=2", "?_record=3", "")
    ]
    rows = pl.DataFrame({"url": urls, "text": ["one", "two", "three", "index"]})
    study, shared = new_study(tmp_path), digest("x.example/a")
    ids = pl.Series([shared, f"{shared}~{digest('kept both')}"])
    Workspace(tmp_path).articles.write(
        complete(rows[:2].with_columns(id=ids, origin=pl.lit("import")))
    )

    assert [add(study, rows), add(study, rows)] == [2, 0]
    stored = study.export("articles", with_text=True)
    assert sorted(stored["url", "text"].rows()) == sorted(rows.rows())
    assert set(ids) < set(stored["id"])
