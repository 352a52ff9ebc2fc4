"""Corpus and methods."""

from playwright.sync_api import expect

from support.browser import settle, site_of


def test_it_tells_what_the_study_holds(visit, study):
    page = visit(site_of(study, "corpus"))
    assert page.locator(".figures b").all_inner_texts() == ["738", "100%", "4", "2"]
    assert "We analysed" in page.locator(".citation").inner_text()


def test_the_volume_chart_keeps_the_focus_through_a_zoom(visit, study):
    page = visit(site_of(study, "corpus"))
    page.locator(".plot").press("+")
    settle(page)
    assert "to=" in page.url
    expect(page.locator(".plot")).to_be_focused()
