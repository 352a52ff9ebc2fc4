"""NYT records of each era."""

from datetime import date

import pytest

from newstide.files.nyt_records import articles_of_records, read_reply
from newstide.stores.articles import GIVEN

CURRENT = {
    "_id": "nyt://article/1",
    "uri": "nyt://article/1",
    "web_url": "https://news.example/1",
    "pub_date": "2025-08-06T23:30:00+0000",
    "headline": {"main": "Harbor Reopens"},
    "abstract": "Ferries are running again.",
    "snippet": "Ferries…",
    "keywords": [{"name": "Subject", "value": "Ferries"}, {"name": "Location", "value": "Ferries"}],
    "desk": "Metro",
    "multimedia": {"default": {}},
}
OLD = {
    "_id": "4fd2",
    "pub_date": "2001-01-04T00:00:00Z",
    "headline": {"main": "Bread &amp; Butter"},
    "abstract": None,
    "lead_paragraph": " The <strong>price</strong>  rose.",
    "keywords": [],
    "source": "AP",
    "section_name": "Dining",
    "byline": [],
}


def test_every_era_gives_the_same_columns():
    hollow = {"headline": [], "keywords": None, "pub_date": "0000", "web_url": "https://x.example"}
    articles = articles_of_records([CURRENT, OLD, hollow])
    assert articles.schema == GIVEN == articles_of_records([]).schema
    assert articles.select("date", "title", "summary", "tags", "section").rows() == [
        (date(2025, 8, 6), "Harbor Reopens", "Ferries are running again.", ["Ferries"], "Metro"),
        (date(2001, 1, 4), "Bread & Butter", "The price rose.", None, "Dining"),
        (None,) * 5,
    ]
    assert articles["id"][:2].to_list() == ["nyt://article/1", "4fd2"]
    assert articles["id"][2]
    assert articles["source"][:2].to_list() == ["The New York Times", "AP"]


def test_both_shapes_of_reply_are_read():
    assert read_reply({"response": {"docs": [OLD], "meta": {"hits": 7}}}) == ([OLD], 7)
    assert read_reply({"response": {"docs": None, "metadata": {"hits": 0}}}) == ([], 0)


@pytest.mark.parametrize(
    "reply", [[], {"fault": {}}, {"response": {}}, {"response": {"docs": [1]}}]
)
def test_anything_else_is_refused(reply):
    with pytest.raises(ValueError, match="not a"):
        read_reply(reply)
