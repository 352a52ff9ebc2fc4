"""All topics, and one topic."""

from playwright.sync_api import expect

from support.browser import go, site_of


def test_a_tile_leads_to_its_topic(visit, study):
    page = visit(site_of(study, "topics?sort=name"))
    assert page.locator(".tile strong").all_inner_texts()[:2] == ["=Aéroports", "Anthrax"]
    page.get_by_label("Sort by").select_option("size")
    expect(page.locator(".tile strong").nth(2)).to_have_text("=Aéroports")

    page.locator(".tile", has_text="Anthrax").click()
    expect(page.locator(".story h4")).to_have_text("▲ Oct 2001")
    blocks = page.locator(".block > h3").all_inner_texts()
    assert blocks == ["Terms", "Sections", "Spikes", "Best articles"]
    assert page.locator(".side .block").last.locator(".what").first.inner_text() == "health"


def test_tiles_mark_the_partial_periods_in_view(visit, study):
    page = visit(site_of(study, "topics"))
    for mark in (".partial-periods", ".partial"):
        assert page.locator(f".tile {mark}").count() == page.locator(".tile").count() == 4
    assert "Shaded periods are partial" in page.locator(".axis-title").inner_text()
    go(page, "topics?to=2002-12")
    assert page.locator(".tile .partial-periods").count() == 0


def test_a_smoothed_peak_names_the_periods_that_it_averages(visit, study):
    page = visit(site_of(study, "topics?q=anthrax&smooth=3&to=2001-10"))
    assert page.locator(".tile-facts").inner_text().endswith("Aug 2001 – Oct 2001")
