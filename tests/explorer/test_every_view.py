"""What holds for the whole page, opened from disk in Chromium."""

import re
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from support.browser import go, serving, settle, site_of
from support.corpus import THEMES, articles
from support.sites import editing_study, left_edges, views
from support.studies import build_study, topic_of


def test_every_view_fits_a_phone(visit, study):
    page = visit(site_of(study), viewport={"width": 360, "height": 800})
    for view in views(study):
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_under_a_prefix_it_asks_for_nothing_elsewhere(visit, study):
    files = partial(SimpleHTTPRequestHandler, directory=study.folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), files)) as server:
        prefix, asked = f"http://127.0.0.1:{server.server_port}/site/", []
        page = visit(prefix)
        page.on("request", lambda request: asked.append(request.url))
        page.reload()
        for view in views(study):
            go(page, view)
    assert len(asked) > 10
    assert [url for url in asked if not url.startswith((prefix, "data:"))] == []


@pytest.mark.parametrize("day", [None, date(2001, 9, 11)])
def test_a_study_with_no_dates_or_one_has_every_view(visit, tmp_path, day):
    corpus = articles([(day, theme) for theme in THEMES] * 6).drop("section", "source", "url")
    study = build_study(tmp_path, corpus if day else corpus.drop("date"))
    page = visit(site_of(study))

    assert page.locator(".dot" if day else ".tile").count() >= 6
    for view in ("topics", "topic?id=0", "articles", "article?id=a00000", "corpus", "timeline"):
        go(page, view)
        assert not re.search("NaN|undefined|null", page.locator("body").inner_html()), view
    assert page.locator(".failure").count() == 0


def test_a_page_left_open_through_a_rebuild_offers_to_reload(visit, built):
    page = visit(site_of(built))
    next((built.folder / "site" / "assets").glob("corpus.*")).unlink()
    page.get_by_role("link", name="Corpus and methods").click()
    expect(page.get_by_role("alert")).to_contain_text("may just have been updated")

    built.build()
    page.get_by_role("button", name="Reload").click()
    expect(page.locator(".citation")).to_contain_text("We analysed")


def test_a_stale_or_mangled_link_is_explained(visit, study):
    page = visit(site_of(study))
    for stale in ("topic?id=999", "article?id=gone"):
        go(page, stale)
        assert "no such" in page.locator(".notice").inner_text()
    go(page, "constructor?topics=999,x&smooth=-1&from=never&measure=%E0")
    assert "No topic is chosen" in page.get_by_label("Topics on the chart").inner_text()


def test_the_theme_survives_a_reload(visit, study):
    page = visit(site_of(study, "articles"))
    for theme in ("dark", "light"):
        page.get_by_label(f"Switch to the {theme} theme").click()
        page.reload()
        settle(page)
        assert page.locator("html").get_attribute("data-theme") == theme


def test_it_works_where_the_browser_refuses_to_store_anything(visit, study):
    page = visit(site_of(study, "articles"))
    page.add_init_script(
        """for (const name of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, name, {get() { throw new Error("Refused") }})"""
    )
    page.reload()
    page.get_by_label("Switch to the dark theme").click()
    assert page.locator("html").get_attribute("data-theme") == "dark"


def test_names_written_right_to_left_leave_a_line_in_order(visit, built):
    names, health = ["מלחמה", "الإرهاب"], topic_of(built, "health")
    others = [topic for topic in range(len(THEMES)) if topic != health][:2]
    with editing_study(built) as data:
        data["changes"] = [{"of": "Outlets", "date": "2001-05-01", "change": "הארץ, 24 left"}]
        data["periods"]["rows"][0] = []
        for topic, name in zip(others, names, strict=True):
            data["topics"][topic]["name"] = name
    with editing_study(built, "articles-0") as cards:
        cards[0] |= {"source": "הארץ", "section": "חדשות", "words": 987}
    page = visit(site_of(built, f"timeline?topics={others[0]},{others[1]}&period=2001-01"))

    def in_order(selector, *parts):
        edges = left_edges(page.locator(selector), *parts)
        return edges == sorted(edges)

    assert in_order(".reading > .note", *names)
    assert in_order(".figure-foot > p", "הארץ", "24")
    go(page, f"article?id={cards[0]['id']}")
    assert in_order(".kicker", "הארץ", "חדשות", "987")
