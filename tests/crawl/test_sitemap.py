"""The sitemap source, against a newspaper on loopback."""

# ruff: noqa: F811

import gzip
from datetime import UTC, date, datetime, timedelta

import httpx
import pytest

from newstide.crawl.plan import CrawlPlan
from newstide.crawl.sitemap_files import read_sitemap
from newstide.crawl.xml_files import UnreadableError
from newstide.fetch import downloads
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.newspaper import collect, days_ago, index, is_missing, paper, stored, urlset, xml  # noqa: F401
from support.pages import Reply, paragraphs, serving_pages, story

MONTHS = [date(2020, month, 15) for month in (1, 2, 3)]


@pytest.fixture
def study(paper, tmp_path):
    for day in MONTHS:
        paper.publish(day, 2)
    return paper.study(tmp_path / "town", "sitemap", "/index.xml")


def sitemaps_asked(paper):
    asked = [path for path in paper.server.asked if not path.startswith("/story")]
    paper.server.requests.clear()
    return sorted(asked)


def read(body):
    url, body = (
        httpx.URL("https://courier.example/map"),
        body.encode() if isinstance(body, str) else body,
    )
    return read_sitemap(downloads.Reply(url, 200, httpx.Headers(), body)).entries


def test_pages_date_the_articles_and_lastmod_never_does(paper, study):
    for one in paper.stories:
        one.edited = date(2024, 6, 1)
    crawl(Workspace(study.folder))
    assert stored(study)["date"].to_list() == [None] * 6
    collect(study)
    assert stored(study).select("date", "title", "text").rows() == [
        (one.day, one.title, one.text) for one in paper.stories
    ]
    assert (is_missing(study, MONTHS[0]), is_missing(study, MONTHS[1])) == (True, False)


def test_a_poll_asks_only_for_the_sitemaps_that_may_have_changed(paper, study):
    collect(study)
    sitemaps_asked(paper)
    assert (collect(study), paper.statuses[-1]) == (0, 304)
    assert sitemaps_asked(paper) == ["/index.xml", "/sitemap-2020-03.xml.gz"]
    paper.publish(date(2020, 1, 20))
    assert collect(study) == 1
    paper.publish(date(2020, 2, 1))  # which leaves that month's `lastmod` as it was
    assert collect(study) == 0
    assert crawl(Workspace(study.folder), only=(date(2020, 2, 1), date(2020, 2, 29))).added == 1


def test_from_spares_older_sitemaps_until_it_is_moved_back(paper, study):
    paper.study(study.folder, "sitemap", "/index.xml", "from = 2020-02-20")
    assert collect(study) == 2
    assert "/sitemap-2020-01.xml.gz" not in sitemaps_asked(paper)
    paper.study(study.folder, "sitemap", "/index.xml", "from = 2020-01-01")
    assert collect(study) == 4


@pytest.mark.parametrize(
    "fault",
    [Reply(status=500), Reply(status=404), xml(b"\x1f\x8bdamaged"), xml(urlset([])[:-9])],
    ids=["outage", "gone", "damaged", "cut short"],
)
def test_a_sitemap_that_fails_is_a_gap_until_it_is_read(paper, study, fault):
    paper.server.add("/sitemap-2020-02.xml.gz", fault)
    assert collect(study) == 4
    assert [is_missing(study, day.replace(day=20)) for day in MONTHS] == [False, True, False]
    paper.server.pages.clear()
    assert (collect(study), is_missing(study, MONTHS[1])) == (2, False)


def test_withheld_pages_are_never_a_low_count(paper, study):
    paper.server.add(paper.stories[2].path, [Reply(status=503), paper.server.default])
    collect(study)
    assert is_missing(study, MONTHS[1])
    collect(study)
    assert not is_missing(study, MONTHS[1])


@pytest.mark.parametrize("lastmod", ["true", "the site's move"])
@pytest.mark.parametrize("fault", [Reply(status=403), Reply(paragraphs(story()))])
def test_a_few_undated_pages_mark_the_period_that_they_thin(paper, study, fault, lastmod):
    paper.publish(MONTHS[2], 18)
    paper.server.add(paper.stories[2].path, fault)
    for one in paper.stories if lastmod != "true" else ():
        one.edited = MONTHS[2]
    # As most indexes are: numbered files with a `lastmod`, and no month in their names.
    paper.server.add("/posts1.xml", xml(urlset(map(paper.entry, paper.stories))))
    paper.server.add("/index.xml", xml(index(paper.url("/posts1.xml"), modified=[MONTHS[2]])))
    collect(study)
    assert [is_missing(study, day) for day in MONTHS[1:]] == [lastmod == "true", False]


def test_a_last_day_within_a_period_cuts_it(paper, study):
    paper.study(study.folder, "sitemap", "/index.xml", "to = 2020-02-20")
    collect(study)
    assert [is_missing(study, date(2020, 2, day)) for day in (20, 21)] == [False, True]


def test_articles_below_a_category_are_kept():
    paths = ["news/local/", "news/sea-wall-repairs", "news/48213", "arts-and-life"]
    body = "\n".join(f"https://courier.example/category/{path}" for path in paths)
    assert [entry.url.rpartition("category/")[2] for entry in read(body)] == paths[1:3]


def test_inner_sitemaps_pass_the_guard_and_robots_txt_and_loops_end(paper, study):
    with serving_pages() as inside:
        own = ["/private/map.xml", "/index.xml", "/post_tag-sitemap.xml", "/sitemap-2020-01.xml.gz"]
        paper.server.add("/index.xml", xml(index(inside.url("/map.xml"), *map(paper.url, own))))
        settings, host = study.folder / "study.toml", f'["127.0.0.1:{paper.server.port}"]'
        settings.write_text(settings.read_text().replace('["127.0.0.1"]', host))
        assert (collect(study), inside.requests) == (2, [])
    assert sitemaps_asked(paper) == ["/index.xml", "/sitemap-2020-01.xml.gz"]


def test_endless_indexes_are_cut_off(paper, study, caplog):
    paper.server.default = lambda request: xml(index(paper.url(request.path + "x")))
    assert (collect(study), len(paper.server.asked)) == (0, 4)
    assert "limit on nesting" in caplog.text


@pytest.mark.parametrize(
    ("hours_away", "beside", "has_gap"),
    [(6, None, False), (120, None, True), (120, "/index.xml", False), (120, "/old.xml", True)],
)
def test_a_news_sitemap_has_a_gap_after_its_two_days_unless_an_archive_has_them(
    paper, tmp_path, hours_away, beside, has_gap
):
    paper.server.add("/old.xml", xml(urlset(["<url><loc>/2019/01/02/a</loc></url>"])))
    paper.server.add("/all.xml", xml(index(paper.url("/news.xml"), paper.url(beside or ""))))
    study = paper.study(tmp_path, "sitemap", "/all.xml" if beside else "/news.xml")
    first = paper.publish(days_ago(1))
    crawl(Workspace(study.folder))
    assert stored(study).select("date", "title").row(-1) == (first.day, first.title)
    plan = CrawlPlan(Workspace(study.folder))
    then = datetime.now(UTC) - timedelta(hours=hours_away)
    plan.streams[0].job.state["window"]["polled"] = then.isoformat()
    plan.save(*plan.streams)
    first.day = days_ago(9)  # so it has left the sitemap
    paper.publish(date.today())
    collect(study)
    assert bool(CrawlPlan(Workspace(study.folder)).streams[0].gaps) == has_gap


def test_a_dead_sitemap_with_no_dates_is_no_gap(paper, study, caplog):
    paper.server.add("/all.xml", xml(index(paper.url("/old.xml"), paper.url("/index.xml"))))
    paper.study(study.folder, "sitemap", "/all.xml")
    assert (collect(study), is_missing(study, MONTHS[1])) == (6, False)
    assert "old.xml was left out" in caplog.text


def test_a_lone_sitemap_is_asked_for_conditionally(paper, study):
    paper.study(study.folder, "sitemap", "/sitemap-2020-02.xml.gz")
    assert (collect(study), collect(study), paper.statuses[-1]) == (2, 0, 304)
    paper.publish(date(2020, 2, 20))
    assert (collect(study), is_missing(study, date(2020, 2, 18))) == (1, False)


def test_the_plan_tells_the_size_and_stores_nothing(study, caplog):
    caplog.set_level("INFO")
    study.plan_crawl()
    assert ("6 pages, back to 2020-01-15" in caplog.text, len(stored(study))) == (True, 0)


def test_the_period_is_chosen_only_once_the_pages_have_dated_the_articles(paper, study):
    paper.publish(date.today())
    paper.study(study.folder, "sitemap", "/robots.txt", "", '[timeline]\ndenominator = "outlet"')
    collect(study)
    assert Workspace(study.folder).period is None


def test_robots_txt_stands_for_all_its_sitemaps(paper, study):
    paper.publish(date.today())
    paper.study(study.folder, "sitemap", "/robots.txt")
    assert (collect(study), len(paper.server.asked)) == (7, 6 + 7)


@pytest.mark.parametrize(
    "body",
    [
        urlset(["<url><loc>\n https://courier.example/a?b=1&c=2\n</loc></url>"]),
        "\ufeff\n<urlset><url><loc><![CDATA[/a?b=1&c=2]]></loc><!-- \x0b --></url></urlset>.",
        urlset(["<url><loc>/a?b=1&amp;c=2</loc></url>"]).encode("utf-16"),
        "<s:urlset xmlns:s='x'><s:url><i:image><i:loc>/i</i:loc></i:image>"
        "<s:loc>/a?b=1&amp;c=2</s:loc></s:url></s:urlset>",
        "https://courier.example/\r\nhttps://courier.example/a?b=1&c=2\r\n"
        "https://courier.example/tag/b\r\n",
    ],
)
def test_sitemaps_as_sites_write_them(body):
    assert [entry.url for entry in read(body)] == ["https://courier.example/a?b=1&c=2"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gzip.compress(bytes(51 * 2**20), 1), "limit"),
        (lambda: '<!DOCTYPE a [<!ENTITY a "&b;&b;">]><urlset>&a;</urlset>', "entities"),
        (lambda: f"<urlset>{'<url>' * 5000}</urlset>", "nesting"),
        (lambda: "<!doctype html><html><body>Not found</body></html>", "web page"),
    ],
)
def test_bombs_and_other_files_are_refused(make, message):
    with pytest.raises(UnreadableError, match=message):
        read(make())
