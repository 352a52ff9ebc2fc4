"""Sources of different kinds in one study."""

# ruff: noqa: F811

import polars as pl
import pytest

from newstide.crawl.coverage import coverage
from newstide.crawl.intake import Intake
from newstide.crawl.matching import matches_current_queries, mentions
from newstide.errors import NewstideError
from newstide.reports.status import status
from newstide.stages.crawl import crawl
from newstide.stores.articles import GIVEN
from support.crawling import BY_OUTLET, stored, workspace_with
from support.newspaper import collect, days_ago, is_missing, paper  # noqa: F401
from support.nyt import days
from support.pages import Reply, serving_pages
from support.studies import add, new_study, without_prefect
from support.wordpress import wordpress_source

SPRING = "2024-03-01", "2024-05-31"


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


@pytest.mark.parametrize(("others", "every", "total"), [(0, 1, 30), (0, 2, 30), (2, 1, 90)])
def test_an_outlet_that_media_cloud_holds_too_is_counted_once(
    blog, mediacloud, tmp_path, others, every, total
):
    for number, day in enumerate(days("2024-04-01", "2024-04-30")):
        link = blog.posts[blog.add(day)]["link"]
        for url in [link] * (number % every == 0) + [
            f"https://{n}.example/{day}" for n in range(others)
        ]:
            mediacloud.add(day, url=url)
    crawl(workspace := workspace_with(tmp_path, mediacloud.source() + blog.settings() + BY_OUTLET))
    assert coverage(workspace).totals_table["total"].sum() == pytest.approx(total)


def test_a_story_that_moves_is_counted_once(paper, tmp_path):
    paper.full_text, moving = True, paper.publish(days_ago(1), 2)
    collect(study := paper.study(tmp_path, "feed", "/latest.rss", "", BY_OUTLET))
    moving.path += "-updated"
    collect(study)
    assert coverage(study._workspace).totals_table["total"].sum() == 2


@pytest.mark.parametrize(
    ("query", "is_gap"), [("", False), ('queries = [{ any = "ferry" }]', True)]
)
def test_a_feeds_gap_is_closed_by_a_source_that_finds_as_much(paper, tmp_path, query, is_gap):
    other = f'[[sources]]\nkind = "sitemap"\nurl = "{paper.url("/index.xml")}"\n{query}'
    study, paper.feed_length = paper.study(tmp_path, "feed", "/latest.rss", other), 3
    for first in (20, 10):
        for ago in range(first, first - 5, -1):
            paper.publish(days_ago(ago))
        collect(study)
    assert [is_missing(study, days_ago(ago)) for ago in (18, 9)] == [is_gap] * 2


def test_a_removed_source_leaves_though_another_has_its_query(blog, mediacloud, tmp_path):
    blog.add(SPRING[0], "flood")
    kept, query = mediacloud.add(SPRING[0], "flood"), 'queries = [{ any = "flood" }]'
    settings = mediacloud.source(f"outlets = [1]\n{query}") + blog.settings(query)
    workspace = workspace_with(tmp_path, settings)
    assert crawl(workspace).added == 2
    sought = matches_current_queries(workspace.settings.sources[:1])
    assert stored(workspace).filter(sought)["url"].to_list() == [kept]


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
