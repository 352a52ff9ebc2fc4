"""Back, Forward and a reload return to the reader's place."""

import pytest
from playwright.sync_api import expect

from support.browser import settle, site_of
from support.sites import anthrax

_SMALL = {"width": 1000, "height": 400}


def _place(page):
    settle(page)
    return page.evaluate("scrollY"), page.locator(".card").count()


@pytest.mark.parametrize(
    "view", ["articles?q=", "topic?id={}", "timeline?topics={}&period=2001-10"]
)
def test_back_from_an_article_returns_to_the_same_place_in_a_long_list(visit, study, view):
    page = visit(site_of(study, view.format(study.ids["health"])), viewport=_SMALL)
    first = page.locator(".card").count()
    page.get_by_role("button", name="Show more").last.click()
    expect(page.locator(".card")).not_to_have_count(first)
    last = page.locator(".headline").last
    last.scroll_into_view_if_needed()
    place = _place(page)
    assert place[0] > 400

    last.click()
    expect(page.locator(".piece")).to_be_visible()
    assert _place(page)[0] == 0
    page.go_back()
    expect(last).to_be_focused()
    assert _place(page) == place
    page.reload()
    assert _place(page) == place


def test_back_from_a_topic_returns_to_its_tile_and_a_new_visit_to_the_top(visit, study):
    page = visit(site_of(study, "topics"), viewport=_SMALL)
    page.get_by_role("link", name="All topics").click()  # to where the page already is
    tile = page.locator(".tile").last
    tile.scroll_into_view_if_needed()
    place = _place(page)
    assert place[0] > 0
    tile.click()
    expect(page.locator(".kicker")).to_be_visible()
    page.go_back()
    expect(tile).to_be_focused()
    assert _place(page) == place

    page.go_forward()
    page.get_by_role("link", name="All topics").click()
    expect(tile).to_be_attached()
    assert _place(page)[0] == 0


def test_the_search_among_topics_is_still_there(visit, study):
    page = visit(anthrax(study))
    page.get_by_label("Search topics").fill("judge")
    page.locator(".topic-link").click()
    expect(page.locator(".kicker")).to_be_visible()
    page.go_back()
    expect(page.locator(".pick:visible")).to_have_text(["The Judge"])
