"""The fetch stage against sites on loopback."""

# ruff: noqa: F811

import asyncio
import gzip
import itertools
import signal
import threading
import time
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime

import brotli
import httpx
import polars as pl
import pytest

from newstide.extraction.markup import MAX_PAGE_BYTES
from newstide.fetch import polite
from newstide.fetch.hosts import COOLDOWN_SECONDS, MAX_IN_A_ROW, retry_after
from newstide.fetch.pages import extract_shard
from newstide.stages.fetch import fetch, unfetched
from newstide.stores.articles import complete
from newstide.workspace.folder import Workspace
from support import corpus
from support.fetching import listed, site  # noqa: F401
from support.pages import (
    CHALLENGE,
    FETCH_SETTINGS,
    FRONT_PAGE,
    TEASER,
    Reply,
    article_page,
    redirect,
    serving_pages,
    story,
)
from support.processes import NEWSTIDE, newstide, running, wait_until
from support.studies import SETTINGS, add, new_study, run_stages

TEXT = "\n\n".join(story())


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(polite, "_FIRST_RETRY_SECONDS", 0.001)


def numbered(site, count, page=None):
    return [site.add(f"/a{n}", page or article_page(story(f"no. {n}"))) for n in range(count)]


def test_fills_what_is_missing_and_replaces_nothing(site, tmp_path):
    study = new_study(tmp_path, FETCH_SETTINGS)
    given = {
        "id": ["bare", "described", "whole"],
        "url": numbered(site, 3, article_page()),
        "title": [None, "My title", None],
        "date": [None, "1999-12-31", None],
        "text": [None, None, "My text"],
    }
    add(study, pl.DataFrame(given))
    assert fetch(Workspace(tmp_path)) == {"fetched": 2}
    assert add(study, pl.DataFrame(given)) == 0
    assert study.export("articles", True).sort("id").select("title", "date", "text").rows() == [
        ("Sea wall repairs run late", date(2003, 4, 5), TEXT),
        ("My title", date(1999, 12, 31), TEXT),
        (None, None, "My text"),
    ]
    assert fetch(Workspace(tmp_path)) == {}
    assert sorted(site.asked) == ["/a0", "/a1"]
    assert Workspace(tmp_path).artifacts.keys() == []


def test_only_articles_are_stored_and_each_other_page_has_a_reason(site, listed):
    site.add("/", FRONT_PAGE)
    site.add("/robots.txt", "User-agent: newstide\nDisallow: /secret*\n")
    cases = {
        "/ok": (redirect("/moved?x=1"), "fetched"),
        "/challenge": (CHALLENGE, "blocked"),
        "/forbidden": (Reply(article_page(), 403), "blocked"),
        "/to-login": (redirect("/login?from=a"), "blocked"),
        "/teaser": (TEASER, "teaser"),
        "/section": (FRONT_PAGE, "not an article"),
        "/paper": (Reply(b"%PDF", headers={"Content-Type": "application/pdf"}), "not an article"),
        "/to-front": (redirect("/"), "gone"),
        "/lost": (Reply(status=410), "gone"),
        "/soft": (article_page(story(count=2), "Page not found"), "gone"),
        "/loop": (redirect("/loop"), "gone"),
        "/secret": (article_page(), "disallowed"),
        "/to-secret": (redirect("/secret-2"), "disallowed"),
        "/to-file": (redirect("file:///none"), "bad address"),
        "/broken": (Reply(status=500), "failed"),
        "/cut": (Reply(article_page(), headers={"Content-Length": 99_999}), "failed"),
    }
    site.pages |= {"/moved?x=1": article_page(), "/login?from=a": article_page()}
    study = listed([site.add(path, page) for path, (page, _) in cases.items()])
    study.fetch()
    assert study.outcomes == [outcome for _, outcome in cases.values()]
    assert study.texts == [TEXT] + [None] * (len(cases) - 1)
    assert all(study.reasons[1:])
    assert not [path for path in site.asked if path.startswith("/secret")]
    site.requests.clear()
    assert study.fetch() == {"failed": 2}
    assert site.asked == ["/broken", "/cut"]


def test_a_teaser_is_an_abstract_even_if_only_its_repetition_tells(site, listed):
    notice = "Our reporters worked for weeks on what follows, and it has its price."
    openings = [story("ferry" + "s" * n, 2) for n in range(3)]
    pages = [article_page([*opening, notice]) for opening in openings]
    pages += [TEASER, article_page(story(count=1)), *(article_page(story(w, 40)) for w in "ab")]
    study = listed([site.add(f"/{n}", page) for n, page in enumerate(pages)])
    assert study.fetch() == {"teaser": 4, "fetched": 3}
    abstracts = study.workspace.articles.read().filter(pl.col("digest").is_null())["summary"]
    assert set(abstracts) == {"\n\n".join(opening) for opening in [*openings, story(count=2)]}


def test_says_who_it_is_and_sends_no_credentials(site, listed):
    site.add("/a", Reply(status=302, headers={"Location": "/b", "Set-Cookie": "seen=1"}))
    site.add("/b", article_page())
    listed([site.url("/a", "me:secret@127.0.0.1")], contact="desk@courier.example").fetch()
    assert [request.path for request in site.requests] == ["/robots.txt", "/a", "/b"]
    for request in site.requests:
        assert request.headers["User-Agent"].startswith("newstide/")
        assert "desk@courier.example" in request.headers["User-Agent"]
        assert not request.headers.keys() & {"Cookie", "Authorization"}


@pytest.mark.parametrize(("delay", "robots"), [(0.15, ""), (0, "User-agent: *\nCrawl-delay: 0.15")])
def test_keeps_to_the_pace_even_through_another_hosts_redirects(site, listed, delay, robots):
    site.add("/robots.txt", robots)
    direct = numbered(site, 4)
    with serving_pages() as shortener:
        short = [shortener.add(f"/{n}", redirect(url)) for n, url in enumerate(direct[2:])]
        assert listed(direct[:2] + short, delay=delay).fetch() == {"fetched": 4}
    assert min(b.at - a.at for a, b in itertools.pairwise(site.requests)) >= 0.15


def test_visits_hosts_side_by_side_up_to_the_bound(listed):
    pair, inside, counts = threading.Barrier(2, timeout=60), [], []

    def page(request):
        inside.append(request)
        counts.append(len(inside))
        pair.wait()
        time.sleep(0.05)
        inside.remove(request)
        return article_page()

    with serving_pages() as a, serving_pages() as b, serving_pages() as c, serving_pages() as d:
        study = listed([host.add("/a", page) for host in (a, b, c, d)], concurrency=2)
        assert study.fetch() == {"fetched": 4}
    assert max(counts) == 2


def test_a_failing_robots_file_allows_nothing_until_it_works(site, listed):
    site.add("/robots.txt", [Reply(status=503), Reply(status=404)])
    study = listed(numbered(site, 2))
    assert (study.fetch(), site.asked) == ({"failed": 2}, [])
    assert study.fetch() == {"fetched": 2}


@pytest.mark.parametrize("status", [503, 429])
def test_a_challenge_in_place_of_robots_txt_allows_nothing(site, listed, status):
    site.add("/robots.txt", Reply(CHALLENGE, status, {"cf-mitigated": "challenge"}))
    assert (listed(numbered(site, 2)).fetch(), site.asked) == ({"failed": 2}, [])


def test_reads_brotli_within_the_limit(site, listed):
    page, bomb = (brotli.compress(b, quality=1) for b in (article_page().encode(), bytes(10**8)))
    bodies = enumerate([page, page[:-20], bomb])
    study = listed(
        [site.add(f"/{n}", Reply(b, 200, {"Content-Encoding": "br"})) for n, b in bodies]
    )
    study.fetch()
    assert study.outcomes == ["fetched", "failed", "too large"]


def test_robots_txt_holds_whatever_type_it_is_served_as(site, listed):
    binary = {"Content-Type": "binary/octet-stream"}
    site.add("/robots.txt", Reply("User-agent: *\nDisallow: /\n", headers=binary))
    assert (listed(numbered(site, 1)).fetch(), site.asked) == ({"disallowed": 1}, [])


def test_retries_after_the_time_that_the_host_names(site, listed):
    busy = Reply(status=429, headers={"Retry-After": "1"})
    study = listed([site.add("/a", [Reply(status=502), busy, article_page()])], retries=2)
    assert study.fetch() == {"fetched": 1}
    assert site.requests[-1].at - site.requests[-2].at >= 1


def test_reads_retry_after_in_either_form():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert retry_after(soon) == pytest.approx(3600, abs=120)
    assert list(map(retry_after, ["7", "9" * 400, "-1", ""])) == [7, COOLDOWN_SECONDS, None, None]


def test_a_long_retry_after_outlasts_the_run(site, listed):
    study = listed(numbered(site, 3, Reply(status=429, headers={"Retry-After": 3600})), retries=2)
    assert study.fetch() == {"postponed": 3}
    study.fetch(retry=True)
    assert site.asked == ["/a0"]


@pytest.mark.parametrize("refusal", [Reply(status=403), CHALLENGE], ids=["403", "challenge"])
def test_stops_asking_a_host_that_keeps_refusing(site, listed, refusal, monkeypatch):
    with serving_pages() as friendly:
        study = listed(numbered(site, 30, refusal) + numbered(friendly, 2))
        assert study.fetch() == {
            "blocked": MAX_IN_A_ROW,
            "postponed": 30 - MAX_IN_A_ROW,
            "fetched": 2,
        }
    assert study.fetch() == {}
    assert len(site.asked) == MAX_IN_A_ROW
    numbered(site, 30)
    later = time.time() + COOLDOWN_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert study.fetch() == {"fetched": 30 - MAX_IN_A_ROW}
    assert study.fetch(retry=True) == {"fetched": MAX_IN_A_ROW}


def test_a_cooldown_holds_for_notes_that_name_no_host(site, listed, monkeypatch):
    study = listed(numbered(site, 8, Reply(status=403)))
    study.fetch()
    store = study.workspace.articles
    notes = store.notes("fetch-outcomes")
    assert sum(bool(note.pop("host", None)) for note in notes.values()) == 8 - MAX_IN_A_ROW
    store.write_notes("fetch-outcomes", notes)
    assert list(store.notes("fetch-rests")) == [site.url("/").split("/")[2]]
    assert study.fetch() == {}
    numbered(site, 8)
    later = time.time() + COOLDOWN_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert study.fetch() == {"fetched": 8 - MAX_IN_A_ROW}


def test_a_page_waits_for_the_cooldown_of_the_host_that_it_redirects_to(site, listed):
    with serving_pages() as refusing:
        targets = numbered(refusing, 8, Reply(status=403))
        moved = [Reply(status=302, headers={"Location": target}) for target in targets]
        study = listed([site.add(f"/{n}", reply) for n, reply in enumerate(moved)])
        assert study.fetch() == {"blocked": MAX_IN_A_ROW, "postponed": 8 - MAX_IN_A_ROW}
        assert (study.fetch(), len(site.asked)) == ({}, 8)


def test_a_host_that_is_down_is_left_until_the_next_run(site, listed):
    study = listed(numbered(site, 20, Reply(status=503)))
    assert study.fetch() == {"failed": MAX_IN_A_ROW, "postponed": 20 - MAX_IN_A_ROW}
    numbered(site, 20)
    assert study.fetch() == {"fetched": 20}


def test_a_page_that_always_fails_is_not_asked_for_in_every_run(site, listed):
    study = listed([site.add("/a", Reply(status=500))])
    assert [study.fetch() for _ in range(4)] == [{"failed": 1}] * 3 + [{}]


def test_an_empty_robots_txt_that_claims_to_be_compressed_allows_everything(site, listed):
    site.add("/robots.txt", Reply(headers={"Content-Encoding": "gzip"}))
    assert listed(numbered(site, 1)).fetch() == {"fetched": 1}


def test_limits_on_size(site, listed):
    def zipped(content):
        return Reply(content, headers={"Content-Encoding": "gzip"})

    whole = gzip.compress(article_page().encode())
    pages = {
        "/zipped": zipped(whole),
        "/endless": Reply(itertools.repeat(b"x" * 65536)),
        "/bomb": zipped(gzip.compress(b" " * (MAX_PAGE_BYTES + 1), 1)),
        "/deep": "<div>" * 5000 + "Text",
        "/cut": zipped(whole[:-40]),
    }
    study = listed([site.add(*page) for page in pages.items()])
    study.fetch()
    assert study.outcomes == ["fetched", "too large", "too large", "too large", "failed"]


def test_a_page_that_drips_is_given_up(site, listed):
    def drops():
        while True:
            time.sleep(0.05)
            yield b" "

    study = listed([site.add("/a", Reply(drops()))], timeout=1)
    assert study.fetch() == {"failed": 1}
    assert "in time" in study.reasons[0]


def test_the_header_names_the_encoding(site, listed):
    text = ["Комитет заслушал доклад о ремонте старой дамбы и перенёс заседание на осень."] * 3
    headers = {"Content-Type": "text/html; charset=koi8-r"}
    study = listed([site.add("/a", Reply(article_page(text).encode("koi8-r"), 200, headers))])
    study.fetch()
    assert study.texts[0].startswith("Комитет заслушал")


def test_joins_an_articles_pages_or_stores_none_of_them(site, listed):
    parts = [story(name, 4) for name in ("first", "second", "third")]
    for path in ("/a.html", "/b.html"):
        for number, part in enumerate(parts, 1):
            link = f'<a class="next" href="{path}?pagewanted={number + 1}">Next Page »</a>'
            page = article_page(part, after=f'<div id="pageLinks">{link * (number < 3)}</div>')
            site.add(path + f"?pagewanted={number}" * (number > 1), page)
    site.add("/b.html?pagewanted=3", Reply(status=403))
    study = listed([site.url("/a.html"), site.url("/b.html")])
    study.fetch()
    assert study.texts == ["\n\n".join(itertools.chain(*parts)), None]
    assert study.reasons[1].startswith("page 3: ")


def test_the_wayback_machine_is_asked_only_after_opting_in(site, listed):
    urls = [*numbered(site, 9, Reply(status=403)), site.add("/z", TEASER)]
    with serving_pages() as archive:
        archived_refusal = Reply(status=403, headers={"Memento-Datetime": "then"})
        archive.default = archived_refusal
        archive.add("/robots.txt", "")
        archive.add(f"/web/19960101id_/{urls[0]}", CHALLENGE)
        archive.add(f"/web/19960101id_/{urls[8]}", redirect(f"/web/2003id_/{urls[8]}"))
        archive.add(f"/web/2003id_/{urls[8]}", article_page())
        archive.add(f"/web/19960101id_/{urls[9]}", TEASER)
        study = listed(urls, wayback_url=archive.url(""))
        study.fetch()
        assert archive.requests == []
        study.configure(wayback=True, wayback_url=archive.url(""))
        assert study.fetch() == {"blocked": 8, "fetched": 1, "teaser": 1}
        assert study.fetch() == {}
    assert study.texts == [None] * 8 + [TEXT, None]
    assert study.reasons[8] == "from the Wayback Machine"
    assert len(site.asked) == MAX_IN_A_ROW


def test_the_wayback_machine_is_asked_over_one_connection(site, listed):
    urls = numbered(site, 4, Reply(status=404))
    with serving_pages() as archive:
        archive.default = Reply("It was not archived.", 404)
        for url in urls[1:]:
            moved = Reply("Found.", 302, {"Location": f"/web/2003id_/{url}"})
            archive.add(f"/web/19960101id_/{url}", moved)
            archive.add(f"/web/2003id_/{url}", article_page())
        study = listed(urls, wayback=True, wayback_url=archive.url(""))
        assert study.fetch() == {"gone": 1, "fetched": 3}
    assert len({request.port for request in archive.requests}) == 1


def test_the_wayback_machine_is_left_alone_after_it_refuses_a_connection(site, listed, monkeypatch):
    send, refusals = httpx.AsyncHTTPTransport.handle_async_request, []

    async def refuse_once(transport, request):
        if request.url.path.startswith("/web/") and not refusals:
            refusals.append(time.monotonic())
            raise httpx.ConnectError("Connection refused")
        return await send(transport, request)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", refuse_once)
    monkeypatch.setattr(polite, "_ARCHIVE_PAUSE", 0.6)
    [url] = numbered(site, 1, Reply(status=404))
    with serving_pages() as archive:
        archive.add(f"/web/19960101id_/{url}", article_page())
        study = listed([url], wayback=True, wayback_url=archive.url(""), retries=1)
        assert study.fetch() == {"fetched": 1}
    assert archive.requests[-1].at - refusals[0] >= 0.6


def test_a_site_that_was_down_is_asked_again_for_what_the_archive_lacks(site, listed):
    with serving_pages() as archive:
        urls = numbered(site, 8, Reply(status=503))
        study = listed(urls, wayback=True, wayback_url=archive.url(""))
        assert study.fetch() == {"failed": MAX_IN_A_ROW, "postponed": 8 - MAX_IN_A_ROW}
        numbered(site, 8)
        assert study.fetch() == {"fetched": 8}


def test_a_page_that_a_refusing_site_and_the_archive_both_withhold_is_blocked(site, listed):
    with serving_pages() as archive:
        urls = numbered(site, 8, Reply(status=403))
        study = listed(urls, wayback=True, wayback_url=archive.url(""))
        assert study.fetch() == {"blocked": 8}
        assert (len(site.asked), study.fetch()) == (MAX_IN_A_ROW, {})


def test_shards_can_be_extracted_elsewhere_and_outlive_a_failure_there(site, listed):
    study, made = listed(numbered(site, 3)), []

    def broken(keys):
        raise ConnectionError

    def cluster(keys):
        made.extend(extract_shard(study.workspace.artifacts, key) for key in keys)

    with pytest.raises(ConnectionError):
        study.fetch(extract_shards=broken)
    assert study.fetch(extract_shards=cluster) == {"fetched": 3}
    assert made
    assert len(site.asked) == 3


def test_works_inside_a_running_event_loop(site, listed):
    async def in_notebook():
        return listed(numbered(site, 2)).fetch()

    assert asyncio.run(in_notebook()) == {"fetched": 2}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_where_it_was(site, listed, tmp_path, ending):
    urls, released = numbered(site, 8), threading.Event()
    site.add("/a5", lambda _: released.wait(180) and article_page(story("no. 5")))
    study = listed(urls, timeout=600)
    command = [*NEWSTIDE, "fetch", "--study", study.folder]
    with running(command, log := tmp_path / "log") as process:
        wait_until(lambda: "/a5" in site.asked, "the slow page")
        if ending == signal.SIGKILL:
            wait_until(lambda: all(study.texts[:5]), "the first texts")
        else:
            time.sleep(0.5)
        process.send_signal(ending)
        assert process.wait(60) != 0
    released.set()
    assert "Traceback" not in log.read_text()
    study.fetch()
    assert study.texts == ["\n\n".join(story(f"no. {n}")) for n in range(8)]
    assert site.asked.count("/a0") == 1


def test_the_command_reports_and_lists(site, listed):
    study = listed([*numbered(site, 1), site.url("/lost")])
    said = newstide("fetch", "--study", study.folder).stderr
    assert "Fetched the text of 1 of 2 articles" in said
    assert "1 gone (127.0.0.1 answered 404)" in said
    table = newstide("fetch", "--list", "--format", "csv", "--study", study.folder).stdout
    assert table.splitlines()[1:] == [f"001,{site.url('/lost')},gone,127.0.0.1 answered 404"]


def test_a_study_can_turn_fetching_off(site, listed):
    study = listed(numbered(site, 1), enabled=False)
    assert (study.fetch(), site.requests) == ({}, [])
    assert unfetched(study.workspace)["outcome"].to_list() == ["not tried"]


def test_a_refused_crawl_is_modelled_on_abstracts_until_licensed_text_comes(site, tmp_path, caplog):
    site.default = Reply(status=403)
    news = corpus.news()[::3].with_columns(url=site.url("/") + pl.col("id"))
    crawled = news.rename({"text": "summary"}).with_columns(origin=pl.lit("nyt-search"))
    study = new_study(tmp_path, SETTINGS + FETCH_SETTINGS)
    workspace = Workspace(tmp_path)
    workspace.articles.write(complete(crawled))
    assert fetch(workspace) == {"blocked": MAX_IN_A_ROW, "postponed": len(news) - MAX_IN_A_ROW}
    assert run_stages(study).exists()
    assert workspace.artifacts.facts(workspace.latest("select"))["text_kind"] == "abstract"

    assert add(study, news.select(pl.col("url") + "?smid=tw", "text")) == 0
    assert fetch(workspace, retry=True) == {}
    run_stages(study)
    assert "newstide fit" in caplog.text
    assert set(study.export("articles")["text_kind"]) == {"full"}
