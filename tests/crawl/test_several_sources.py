"""Sources of different kinds in one study."""

import polars as pl
import pytest

from newstide.crawl.coverage import coverage
from newstide.crawl.intake import Intake, page_key
from newstide.crawl.matching import mentions
from newstide.errors import NewstideError
from newstide.reports.status import status
from newstide.stages.crawl import crawl
from newstide.stores.articles import GIVEN
from support.crawling import BY_OUTLET, stored, workspace_with
from support.nyt import days
from support.pages import Reply, serving_pages
from support.studies import add, new_study, without_prefect
from support.wordpress import wordpress_source

SPRING = "2024-03-01", "2024-05-31"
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


def test_phrases_match_whole_words_in_any_script():
    texts = ["東京都の地震", "京の都", "Sept. 110", "कमला", "कमल खिला", None]
    articles = pl.DataFrame({"title": "Sept.", "summary": "11 days", "text": texts})
    found = articles.filter(mentions(["東京", "sept 11", "कमल"]))
    assert found["text"].to_list() == ["東京都の地震", "कमल खिला"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("in_one_run", [True, False])
def test_the_publishers_record_wins_in_either_order(tmp_path, step, in_one_run):
    workspace = workspace_with(tmp_path, "")
    listed = {"url": "http://courier.example/a/?at_medium=x", "title": "Guess", "text": "A b c d"}
    own = {"id": "7", "url": "https://courier.example/a", "title": "Wall", "text": "A b"}
    intake, edited = Intake(workspace.articles), own | {"url": own["url"] + "-2", "text": "A"}
    for kind, row in [
        *[("mediacloud", listed), ("wordpress", own)][::step],
        ("mediacloud", listed),
    ]:
        intake = intake if in_one_run else Intake(workspace.articles)
        intake.take(pl.DataFrame([row], GIVEN), kind, kind)
    assert stored(workspace).select("url", "title", "text", "queries").rows() == [
        (own["url"], "Wall", "A b", ["mediacloud", "wordpress"])
    ]
    Intake(workspace.articles).take(pl.DataFrame([edited], GIVEN), "wordpress", "wordpress")
    assert stored(workspace).select("url", "text").rows() == [(edited["url"], "A")]


def test_imported_text_outlasts_every_edit(blog, tmp_path):
    study = new_study(tmp_path, blog.settings())
    first, second = (blog.posts[blog.add(day)]["link"] for day in SPRING)
    add(study, pl.DataFrame({"url": [first], "text": ["Licensed"]}))
    crawl(study._workspace)
    for id_ in blog.posts:
        blog.edit(id_, content={"rendered": "Edited"})
    crawl(study._workspace)
    assert stored(study._workspace).select("url", "text").rows() == [
        (first, "Licensed"),
        (second, "Edited"),
    ]


def test_the_totals_of_several_outlets_are_added(blog, mediacloud, tmp_path):
    for day in days(*SPRING):
        blog.add(day), mediacloud.add(day), mediacloud.add(day, outlet=2)
    crawl(workspace := workspace_with(tmp_path, mediacloud.source() + blog.settings() + BY_OUTLET))
    april = coverage(workspace).totals_table.filter(
        pl.col("start").dt.strftime("%Y-%m") == "2024-04"
    )
    assert april["total"].sum() == pytest.approx(90)


@pytest.mark.parametrize("fault", ["failure", "pause"])
def test_one_source_reaches_the_site_without_the_other(blog, mediacloud, tmp_path, fault):
    for day in days(*SPRING):
        blog.add(day)
    other = mediacloud.source("outlets = [1]\nfrom = 2024-05-01")
    study = new_study(tmp_path, other + blog.settings() + '[timeline]\nperiod = "month"\n')
    mediacloud.faults = {"bad" if fault == "failure" else "spent": 1}

    def statuses():
        return study.export("timeline").unique("period").sort("period")["status"].to_list()

    with without_prefect():
        if fault == "failure":
            with pytest.raises(NewstideError, match="parse error"):
                study.run()
            assert "failed in crawl" in status(study._workspace)
        else:
            study.run()
        assert statuses() == ["ok", "ok", "partial"]
        mediacloud.faults = {}
        for day in days("2024-05-01", "2024-05-31"):
            mediacloud.add(day)
        study.rerun()
    assert statuses() == ["ok"] * 3


def test_a_site_that_is_down_is_not_waited_for(prefect_server, blog, tmp_path):
    for day in days(*SPRING):
        blog.add(day)
    with serving_pages() as site:
        site.default = Reply(status=503)
        study = new_study(tmp_path, wordpress_source(site.url("")) + blog.settings())
        with pytest.raises(NewstideError, match="answered 503"):
            study.run()
    assert len(site.requests) == 1
    assert set(study.export("timeline")["status"]) == {"partial"}
    assert (tmp_path / "site/index.html").exists()
