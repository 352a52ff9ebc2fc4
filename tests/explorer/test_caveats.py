"""What the site says about how far its lines can be trusted, in Chromium."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from playwright.sync_api import expect

from newstide import site_update
from support.browser import go, serious_findings, settle, site_of
from support.corpus import THEMES, articles, as_html, news
from support.studies import build_study, topic_of


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """In November 2002 a sports paper enters, and the other two turn to the weather."""
    days = [date(2002, month, day) for month in (11, 12) for day in range(2, 29, 2)]
    sport = articles([(day, "sport") for day in days * 2], 1, "s").with_columns(
        source=pl.lit(as_html("<i>Dugout</i>"))
    )
    weather = articles([(day, "weather") for day in days], 2, "w")
    study = build_study(tmp_path_factory.mktemp("caveats"), pl.concat([news(), sport, weather]))
    study.ids = {theme: topic_of(study, theme) for theme in THEMES}
    all_lines = site_update.all_lines

    def with_junk(*arguments):
        lines = all_lines(*arguments)
        is_junk = pl.col("topic").eq_missing(study.ids["finance"])
        return replace(lines, table=lines.table.with_columns(junk=is_junk))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site_update, "all_lines", with_junk)
        study.robust(seeds=2)
        study.build()
    return study


def _tiles(page):
    links = page.locator(".tile:visible").evaluate_all("all => all.map(a => a.hash)")
    return [int(link.rpartition("id=")[2]) for link in links]


def test_an_outlet_that_enters_is_marked_and_makes_no_recent_rise(visit, study):
    page = visit(site_of(study))
    assert page.locator(".outlet-change").text_content() == "Outlets changed, Nov 2002"
    assert "<i>Dugout</i> entered" in page.locator(".figure-foot").inner_text()

    share = study.export("timeline").filter(period="2002-12").sort("share")
    assert share["topic"][-1] == study.ids["sport"]
    for denominator in ("corpus", "none"):
        go(page, f"topics?sort=rise&denominator={denominator}")
        assert _tiles(page)[0] == study.ids["weather"]
        sport = page.locator(".tile").nth(_tiles(page).index(study.ids["sport"]))
        assert "mostly outlet mix" in sport.inner_text()
    go(page, "topics?sort=rise&denominator=none")  # the other themes' counts hardly move
    assert page.locator(".tile", has_text="mostly outlet mix").count() == 1


def test_junk_is_last_and_folded_but_can_be_found(visit, study):
    junk = study.ids["finance"]
    page = visit(site_of(study))
    box = page.locator(f".pick input[value='{junk}']")
    expect(box).to_be_hidden()
    expect(box).not_to_be_checked()
    page.locator(".pick input:visible").last.focus()
    for key in ("ArrowDown", "Enter", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(box).to_be_checked()

    go(page, "topics")
    assert set(_tiles(page)) == set(study.ids.values()) - {junk}
    assert serious_findings(page) == []
    go(page, "topics?q=dividend")
    assert _tiles(page)[-1] == junk
    go(page, "sections")
    assert page.locator("tbody tr").count() == len(THEMES) - 1


def test_a_topics_page_shows_other_fits_and_says_that_it_has_no_audit(visit, study):
    health = study.ids["health"]
    page = visit(site_of(study, f"topic?id={health}"))
    found = study.export("robustness").filter(topic=health).row(0, named=True)
    standing = page.locator(".standing").inner_text()
    assert f"Found in {found['found_in']} of {found['fits']} other fits" in standing
    assert "Not audited" in standing
    assert f"of {found['fits']} other fits" in page.locator(".story header").inner_text()

    low, high = study.export("envelopes").filter(topic=health)["lowest", "highest"].row(0)
    page.locator(".plot").focus()
    page.keyboard.press("Home")
    expect(page.locator(".tip")).to_contain_text(f"Other fits: {low:.0%}–{high:.0%}")
    assert page.locator(".envelope").count() == 1
    page.get_by_label("Smoothing").select_option("2")
    settle(page)
    for key in ("Home", "ArrowRight"):
        page.locator(".plot").press(key)
    low, high = (
        study.export("envelopes").filter(topic=health)["lowest", "highest"][:2].mean().row(0)
    )
    expect(page.locator(".tip")).to_contain_text(f"Other fits: {low:.0%}–{high:.0%}")
    page.get_by_label("Measure").select_option("top3")
    settle(page)
    assert page.locator(".envelope").count() == 0
