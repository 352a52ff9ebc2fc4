"""The feed source, against a newspaper on loopback."""

# ruff: noqa: F811

from datetime import date
from unittest.mock import Mock

import httpx
import polars as pl
import pytest

from newstide.crawl.coverage import coverage
from newstide.crawl.estimate import shortfalls
from newstide.crawl.matching import matches_current_queries
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.sources.feed import read_feed
from newstide.crawl.xml_files import UnreadableError
from newstide.errors import NewstideError, OutageError
from newstide.fetch import downloads
from newstide.stages.crawl import crawl
from newstide.stages.fetch import fetch
from newstide.workspace.folder import Workspace
from support.newspaper import collect, days_ago, is_missing, paper, rss, stored, xml  # noqa: F401
from support.pages import Reply, paragraphs, redirect, serving_pages, story


@pytest.fixture
def study(paper, tmp_path):
    return paper.study(tmp_path / "town", "feed", "/latest.rss")


def publish_daily(paper, first, last):
    for ago in range(first, last - 1, -1):
        paper.publish(days_ago(ago))


def gaps(study):
    return [gap[:2] for gap in CrawlPlan(Workspace(study.folder)).streams[0].gaps]


def read(body, kind="application/xml"):
    url, headers = (
        httpx.URL("https://courier.example/news/feed"),
        httpx.Headers({"content-type": kind}),
    )
    body = body.encode() if isinstance(body, str) else body
    return read_feed(downloads.Reply(url, 200, headers, body)).articles


@pytest.mark.parametrize("full_text", [False, True])
def test_only_a_teasers_page_is_fetched(paper, study, full_text):
    paper.full_text = full_text
    publish_daily(paper, 3, 1)
    assert collect(study) == 3
    assert stored(study).select("date", "title", "text", "tags").rows() == [
        (one.day, one.title, one.text, ["Town"]) for one in paper.stories
    ]
    assert len(paper.server.asked) == (1 if full_text else 4)


def test_an_unchanged_feed_is_not_sent_again(paper, study):
    publish_daily(paper, 3, 1)
    collect(study)
    assert (collect(study), paper.statuses[-1]) == (0, 304)
    paper.publish(date.today())
    assert (collect(study), len(stored(study)), gaps(study)) == (1, 4, [])


@pytest.mark.parametrize("pinned", [False, True])
def test_a_missed_stretch_is_a_gap_that_later_polls_keep(paper, study, pinned):
    paper.feed_length, paper.pinned = 5, [paper.publish(days_ago(400))] * pinned
    publish_daily(paper, 30, 21)
    collect(study)
    publish_daily(paper, 20, 17)
    collect(study)
    assert gaps(study) == []
    publish_daily(paper, 16, 5)
    collect(study)
    paper.publish(days_ago(4))
    collect(study)
    assert gaps(study) == [(days_ago(17), days_ago(9))]
    partial = [ago for ago in range(24, 3, -1) if is_missing(study, days_ago(ago))]
    assert partial == [*range(17, 8, -1)]
    assert is_missing(study, days_ago(25))  # the oldest day that the feed gave may be cut
    assert is_missing(study, days_ago(400)) == pinned


@pytest.mark.parametrize(("day", "later"), [(21, 4), (-30, -30)], ids=["live blog", "event"])
def test_an_entry_that_stays_on_top_hides_no_gap_and_keeps_its_date(paper, study, day, later):
    paper.feed_length, paper.full_text, staying = 4, True, paper.publish(days_ago(day))
    publish_daily(paper, 23, 21)
    collect(study)
    publish_daily(paper, 20, 5)
    staying.day = days_ago(later)
    collect(study)
    assert gaps(study) == [(days_ago(21), days_ago(7))]
    assert stored(study).filter(title=staying.title)["date"].item() == days_ago(day)


def test_an_odd_date_is_none_and_spoils_no_other():
    written = ["Tue, 3 Nov 2020 23:00:00 EST", "03/04/2020", "Mon, 30 Nov -0001 00:00:00 +0000"]
    items = [f"<item><title>{day}</title><pubDate>{day}</pubDate></item>" for day in written]
    for some in (items, items[::2]):
        assert read(rss(some))["date"].drop_nulls().to_list() == [date(2020, 11, 3)]


def test_a_quiet_feed_that_empties_has_no_gap(paper, study):
    paper.publish(date.today(), 3)
    collect(study)
    paper.feed_length = 0
    collect(study)
    paper.feed_length = 1
    paper.publish(date.today())
    assert (collect(study), gaps(study)) == (1, [])


def test_older_pages_give_the_archive_and_close_a_gap(paper, study):
    paper.feed_length, paper.paged, paper.full_text = 4, True, True
    publish_daily(paper, 30, 21)
    assert collect(study) == 10
    publish_daily(paper, 20, 15)
    paper.server.requests.clear()
    assert (collect(study), gaps(study)) == (6, [])
    assert paper.server.asked == ["/latest.rss", "/latest.rss?paged=2"]


def test_a_backfill_mends_the_gap_of_a_failed_page(paper, study):
    paper.feed_length, paper.paged, paper.full_text = 4, True, True
    publish_daily(paper, 30, 27)
    collect(study)
    publish_daily(paper, 26, 15)
    paper.server.add("/latest.rss?paged=2", Reply(status=403))
    collect(study)
    assert gaps(study) == [(days_ago(27), days_ago(18))]
    paper.server.pages.clear()
    assert crawl(Workspace(study.folder), only=(days_ago(27), days_ago(18))).added == 8
    assert gaps(study) == []


def test_a_site_that_ignores_the_page_number_is_asked_once_more(paper, study):
    paper.paged, paper.full_text = True, True
    publish_daily(paper, 3, 1)
    paper.server.add("/latest.rss?paged=2", redirect("/latest.rss"))
    assert (collect(study), len(paper.server.asked)) == (3, 3)


def test_queries_match_the_fetched_text_and_the_rest_are_the_totals(paper, tmp_path):
    paper.publish(days_ago(3), 2)
    for ago, word in [(2, "levée"), (1, "levee"), (1, "ferry")]:
        paper.publish(
            days_ago(ago), text="\n\n".join([*story(word[::-1]), f"So the {word} waits."])
        )

    def found(word):
        queries, outlet = f'queries = [{{ any = "{word}" }}]', '[timeline]\ndenominator = "outlet"'
        collect(study := paper.study(tmp_path, "feed", "/latest.rss", queries, outlet))
        workspace = Workspace(study.folder)
        totals = [(first, total) for first, _, total in coverage(workspace).totals]
        assert totals == [(days_ago(3), 2), (days_ago(2), 1), (days_ago(1), 2), (days_ago(0), 0)]
        return stored(study).filter(matches_current_queries(workspace.settings.sources))["title"]

    assert list(found("levee")) == ["The council's story 2", "The council's story 3"]
    paper.feed_length = 0  # a later query finds what the feed has long dropped
    assert list(found("ferry")) == ["The council's story 4"]


def test_an_edit_is_matched_and_other_days_are_not_read_again(paper, tmp_path, monkeypatch):
    paper.full_text = True
    publish_daily(paper, 3, 1)
    collect(study := paper.study(tmp_path, "feed", "/latest.rss", 'queries = [{ any = "levee" }]'))
    workspace = Workspace(study.folder)
    edited = stored(study).filter(date=days_ago(2)).with_columns(title=pl.lit("The levee"))
    workspace.articles.write(edited)
    monkeypatch.setattr(workspace.articles, "read", reading := Mock(wraps=workspace.articles.read))
    fetch(workspace)
    assert [call.args[0] for call in reading.call_args_list] == [edited["id"].to_list()]
    matching = stored(study).filter(matches_current_queries(workspace.settings.sources))
    assert matching["title"].to_list() == ["The levee"]


def test_links_pass_the_guard_and_robots_txt(paper, study):
    with serving_pages() as inside:
        links = [inside.url("/a"), paper.url("/private/a"), "javascript:go()", "file:///etc/hosts"]
        items = [f"<item><title>{link}</title><link>{link}</link></item>" for link in links]
        older = f'<atom:link rel="next" href="{inside.url("/older")}"/>'
        dated = "<item><title>Dated</title><pubDate>2020-01-02</pubDate></item>"
        paper.server.add("/latest.rss", xml(rss([*items, dated], older)))
        settings = study.folder / "study.toml"
        own = f'["127.0.0.1:{paper.server.port}"]'
        settings.write_text(settings.read_text().replace('["127.0.0.1"]', own))
        crawl(Workspace(study.folder))
        assert fetch(Workspace(study.folder)) == {"private address": 1, "disallowed": 1}
        assert (inside.requests, paper.server.asked) == ([], ["/latest.rss"])


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Reply(status=503), OutageError, "503"),
        (Reply(status=403), NewstideError, "403"),
        (Reply("<html><body><feed>Sign in</feed></body></html>"), NewstideError, "a web page"),
        (xml(rss(["<item><title>Half</title></item>"])[:-20]), OutageError, "cut short"),
    ],
)
def test_a_fault_is_named_and_the_next_poll_loses_nothing(paper, study, reply, error, message):
    paper.publish(days_ago(1), 2)
    paper.server.add("/latest.rss", reply)
    with pytest.raises(error, match=message):
        collect(study)
    assert is_missing(study, days_ago(1))
    paper.server.pages.clear()
    assert collect(study) == 2


def test_a_first_day_that_the_feed_does_not_reach_is_a_shortfall(paper, tmp_path):
    publish_daily(paper, 3, 1)
    collect(study := paper.study(tmp_path, "feed", "/latest.rss", f"from = {days_ago(40)}"))
    [line] = shortfalls(CrawlPlan(Workspace(study.folder)))
    assert line.startswith(f"{days_ago(40)} to {days_ago(4)}")


def test_atom_is_dated_by_publication_in_the_outlets_own_zone():
    body = f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://courier.example/2/">
      <entry><title>A &lt; B</title><id>tag:1</id>
        <link rel="enclosure" href="a.mp3"/><link href="a"/>
        <published>2020-01-31T23:30:00-05:00</published><updated>2021-06-01T00:00:00Z</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{paragraphs(story())}</div>
        </content></entry>
      <entry><title>Notice</title><id>tag:2</id><updated>2020-01-02T00:00:00Z</updated>
        <content>One line.</content></entry></feed>"""
    assert read(body).select("title", "url", "date", "text").rows() == [
        ("A < B", "https://courier.example/2/a", date(2020, 1, 31), "\n\n".join(story())),
        ("Notice", None, date(2020, 1, 2), "One line."),
    ]


def test_a_feed_that_breaks_the_rules_is_read():
    body = """\nWarning: cannot modify headers\n<rss><channel><item>
      <title>Inflação & juros não caem, diz a comissão de orçamento&nbsp;do município</title>
      <link> /a?x=1&y=2 </link><pubDate>Seg, 24 Set 2018 23:42:40 -0300</pubDate></item>
      <item><title>Só o nu&#769;mero&#55357;&#56832;&#99999999999;</title>
      <guid>1234</guid></item></channel></rss>"""
    assert read(body.encode("latin-1")).select("title", "url", "date").rows() == [
        (
            "Inflação & juros não caem, diz a comissão de orçamento do município",
            "https://courier.example/a?x=1&y=2",
            date(2018, 9, 24),
        ),
        ("Só o número", None, None),
    ]


_LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "entities",
    [f'<!ENTITY e0 "ha">{_LAUGHS}', f'<!ENTITY e9 "{"a" * 9999}">', '<!ENTITY e9 SYSTEM "secret">'],
    ids=["nested", "long", "external"],
)
def test_entities_that_could_expand_are_refused(entities, encoding):
    body = (
        f"<!DOCTYPE rss [{entities}]><rss><channel><item><title>&e9;</title></item></channel></rss>"
    )
    with pytest.raises(UnreadableError, match="entities"):
        read(body.encode(encoding))


@pytest.mark.parametrize(
    "filling",
    ["a" * 10_000_001, "<a/>" * 200_001, "<a" + " b='>'" * 201 + "/>", "<category/>" * 2001],
    ids=["bytes", "tags", "attributes", "categories"],
)
def test_an_oversize_feed_is_refused(filling):
    with pytest.raises(UnreadableError, match="limit"):
        read(f"<rss>{filling}</rss>")
