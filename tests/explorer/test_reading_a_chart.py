"""Values and articles from a chart: by mouse, by touch and by keyboard."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from support.browser import downloaded_table, go, settle, site_of
from support.sites import PHONE, anthrax, editing_study
from support.studies import topic_of


def test_a_dot_and_a_spike_open_their_articles(visit, study):
    page = visit(anthrax(study))
    health = pl.col("topic") == study.ids["health"]
    best = study.export("best").filter(health).row(0, named=True)
    assert page.locator(".dot").count() == 25

    page.locator(".dot").last.hover()
    expect(page.locator(".tip")).to_contain_text(best["title"])
    page.locator(".dot").last.click()
    card = page.locator(".reading .card[aria-current]")
    expect(card.locator(".headline")).to_have_text(best["title"])
    assert card.locator(".out").get_attribute("href") == best["url"]
    assert f"{best['date']:%b} {best['date'].day}, {best['date'].year}" in card.inner_text()
    page.reload()
    expect(card.locator(".headline")).to_have_text(best["title"])

    page.locator(".spike").click()
    expect(page.locator(".reading h2")).to_have_text("Oct 2001")
    listed = page.locator(".reading .headline").evaluate_all("all => all.map(a => a.hash)")
    explaining = study.export("spikes").filter(health)["articles"][0].to_list()
    assert [link.rpartition("id=")[2] for link in listed[:5]] == explaining


def test_a_period_lists_all_its_articles_and_a_panel_only_its_own(visit, study):
    page = visit(anthrax(study, "&period=2001-10"))
    october = study.export("timeline").filter(period="2001-10", topic=study.ids["health"])
    assert f"of {october['articles'].item()} articles" in page.locator(".reading").inner_text()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".reading .card")).to_have_count(18)

    go(page, f"timeline?topics={study.ids['health']}&split=source")
    panel = page.locator(".plots > div", has_text="Ledger").locator("svg")
    october = 44 + (panel.bounding_box()["width"] - 52) * 9.5 / 25
    panel.click(position={"x": october, "y": 100})
    expect(page.locator(".reading h2")).to_have_text("Oct 2001 · Ledger")
    assert {"Ledger" in facts for facts in _facts(page)} == {True}


def test_only_another_split_changes_whose_articles_are_listed(visit, study):
    page = visit(anthrax(study, "&split=source&period=2001-10&group=Ledger"))
    listed = page.locator(".reading").inner_text()
    assert "Oct 2001 · Ledger" in listed
    for control, value in {"Smoothing": "3", "Measure": "top3", "Divide by": "none"}.items():
        page.get_by_label(control).select_option(value)
        settle(page)
        assert page.locator(".reading").inner_text() == listed
    page.get_by_label("95% intervals").check()
    settle(page)
    assert page.locator(".reading").inner_text() == listed

    page.get_by_label("Split by").select_option("section")
    expect(page.locator(".reading h2")).to_have_text("Oct 2001")


def _facts(page):
    return page.locator(".reading .facts").all_text_contents()


@pytest.mark.parametrize("zone", ["Pacific/Pago_Pago", "Pacific/Kiritimati"])
def test_the_keyboard_reads_march_as_march_in_any_zone(visit, study, zone):
    page = visit(anthrax(study), timezone_id=zone)
    march = study.export("timeline").filter(period="2001-03", topic=study.ids["health"])
    page.locator(".plot").focus()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".tip")).to_contain_text("Mar 2001 32 articles")
    expect(page.locator(".tip .value")).to_have_text(f"{march['share'].item():.0%}")

    page.keyboard.press("Enter")
    expect(page.locator(".reading h2")).to_have_text("Mar 2001")
    assert {facts[:4] for facts in _facts(page) if "2001" in facts} == {"Mar "}
    assert page.locator(".time-axis text").first.text_content() == "Jan 2001"
    go(page, "article?id=odd00001")
    assert page.locator("main h2").inner_text() == "Ledger, Mar 1, 2001"


def _centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2


def test_a_smoothed_point_lists_the_periods_that_it_averages(visit, study):
    page = visit(anthrax(study, "&smooth=3&from=2001-12&to=2001-12"))
    page.locator(".plot > svg").click(position={"x": 100, "y": 250})
    expect(page.locator(".reading h2")).to_have_text("Oct 2001 – Dec 2001")
    own = study.export("timeline").filter(topic=study.ids["health"])
    count = own.filter(pl.col("period").is_in(["2001-10", "2001-11", "2001-12"]))["articles"].sum()
    assert f"of {count} articles" in page.locator(".reading").inner_text()

    page.get_by_role("button", name="Earlier").click()
    expect(page.locator(".reading h2")).to_have_text("Jul 2001 – Sep 2001")


def test_a_spikes_mark_and_label_stand_at_its_crest(visit, built):
    """The spike is October's, but the three-month mean is highest in December."""
    health = topic_of(built, "health")
    with editing_study(built, "tallies-0") as tallies:
        tallies[health]["sums"][10:12] = [7, 8]
    page = visit(site_of(built, f"timeline?topics={health}&smooth=3&from=2001-07&to=2002-02"))
    december = _centre(page.locator(".time-axis text", has_text="Dec"))
    assert _centre(page.locator(".spike")) == pytest.approx(december, abs=1)
    label = page.locator(".label text", has_text="Oct 2001: ").bounding_box()
    assert label["x"] - 25 < december < label["x"] + label["width"] + 25


def test_small_values_keep_two_digits_and_a_dot_has_its_value(visit, built):
    with editing_study(built) as data:
        data["periods"]["outlet"] = [10**6] * 24
    health = topic_of(built, "health")
    page = visit(
        site_of(built, f"timeline?topics={health}&denominator=outlet&from=2001-10&to=2001-10")
    )
    expected = f"{100 * downloaded_table(page)['share'].item():.4f}%"
    assert re.fullmatch(r"0\.00[1-9]\d%", expected)
    page.locator(".plot > svg").hover(position={"x": 100, "y": 250})
    expect(page.locator(".tip .value")).to_have_text(expected)
    page.locator(".dot").last.hover()
    expect(page.locator(".tip .serif")).to_be_visible()
    assert page.locator(".tip .value").inner_text() == expected


def test_on_a_phone_all_the_chosen_are_in_view_and_a_tap_gives_their_values(visit, study):
    page = visit(site_of(study), **PHONE)
    for chip in page.locator(".chip").all():
        expect(chip).to_be_in_viewport(ratio=1)
    page.locator(".plot > svg").tap(position={"x": 290, "y": 60})
    expect(page.locator(".reading h2")).to_contain_text("2002")
    settle(page)
    assert page.locator(".tip .value").count() == page.locator(".chip").count() == 4
    expect(page.locator(".tip")).to_be_in_viewport(ratio=0.99)

    page.get_by_role("button", name="See the articles").tap()
    expect(page.locator(".reading .card").first).to_be_in_viewport()


def test_the_keyboard_reaches_every_dot_and_spike(visit, study):
    page = visit(anthrax(study))
    page.locator(".plot").focus()
    titles = []
    for _ in range(26):
        page.keyboard.press("ArrowDown")
        titles.append(page.locator(".tip strong").inner_text())
    best = study.export("best").filter(topic=study.ids["health"])["title"].drop_nulls()
    assert set(titles) >= {"Spike: Oct 2001", *best}

    page.keyboard.press("Enter")
    expect(page.locator(".card[aria-current] .headline")).to_have_text(titles[-1])
    page.keyboard.press("ArrowUp")
    expect(page.locator(".tip strong")).to_have_text(titles[-2])


@pytest.mark.parametrize("view", ["timeline", "topics", "corpus"])
def test_reset_zoom_keeps_the_focus(visit, study, view):
    page = visit(site_of(study, f"{view}?from=2001-03&to=2001-11"))
    reset = page.get_by_role("button", name="Reset zoom")
    reset.press("Enter")
    settle(page)
    assert "from=" not in page.url
    expect(reset).to_be_focused()
    page.keyboard.press("Tab")
    expect(reset).to_be_hidden()
