"""Which addresses name one page, and the ids that come from them."""

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from newstide.files.urls import canonical_url, page_key, page_keys
from newstide.stores.articles import complete, digest
from newstide.workspace.folder import Workspace
from support.studies import add, new_study

PAGE = "https://courier.example/caf%C3%A9?p=1"


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("http://www.Courier.example:80/café/?p=1#comments", True),
        (f"{PAGE}&utm_source=rss&at_medium=RSS&ref=rss&CMP=x", True),
        ("https://courier.example/caf%c3%a9?p=2", False),
        (f"{PAGE}&source=police", False),
    ],
)
def test_the_addresses_of_one_page_have_one_key(other, is_same):
    assert (page_key(other) == page_key(PAGE)) == is_same


_STARTS = ["https://", "http://www.", "https://www.x.example/", "https://x.example", "HTTP://", ""]
_PIECES = [
    "www.",
    "a",
    "B",
    "/",
    "//",
    ".",
    "-",
    ":80",
    "?p=1",
    "?rss",
    "#",
    "#!/",
    "%41",
    "é",
    "\n",
]
_ADDRESSES = st.builds(
    lambda start, pieces: start + "".join(pieces),
    st.sampled_from(_STARTS),
    st.lists(st.sampled_from(_PIECES), max_size=5),
)


@given(st.lists(st.none() | _ADDRESSES))
@example(["https://www./a", "https://www.www.x/a//", "https://x.example//", "https://www.x/a/"])
def test_a_columns_keys_are_those_of_each_address(urls):
    assert page_keys(pl.Series(urls, dtype=pl.String)).to_list() == list(map(page_key, urls))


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
