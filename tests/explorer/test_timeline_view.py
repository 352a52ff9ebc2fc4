"""The Timeline view: its lines, their colours, and the list of topics."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from newstide.explorer.palette import COLOURS, distances, far_apart
from newstide.labelling.job import LabelJob
from newstide.labelling.label import label
from newstide.labelling.options import LabelOptions
from support.browser import downloaded_table, go, settle, site_of
from support.corpus import THEMES
from support.sites import anthrax, editing_study
from support.studies import SETTINGS


def test_it_opens_on_labelled_lines_with_the_denominator_named(visit, study):
    page = visit(site_of(study))

    assert page.locator("h1").inner_text() == page.title() == "Tides & <i>times</i>"
    assert page.locator(".plot .line").count() == page.locator(".plot .label").count() == 4
    assert "of all articles in the corpus, by month" in page.locator(".axis-title").inner_text()
    assert "anthrax" in page.locator(".summaries .terms li").all_inner_texts()
    assert page.locator(".picker legend").all_text_contents() == ["Topics", "People"]
    assert page.locator(".query-change").text_content() == "Queries changed, Mar 1, 2002"
    assert "added airports" in page.locator(".figure-foot").inner_text()


def test_only_kept_topics_can_be_picked_and_back_undoes_a_pick(visit, study):
    page = visit(anthrax(study))
    offered = page.locator(".pick input").evaluate_all("boxes => boxes.map(box => +box.value)")
    assert set(offered) == {study.ids[t] for t in ("health", "aviation", "courts", "finance")}
    colour = page.locator("g:has(> .line)").get_attribute("stroke")

    page.get_by_label("Search topics").fill("AEROPORT")
    expect(page.locator(".pick:visible")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator(".plot .line")).to_have_count(2)
    assert page.url.endswith(f"topics={study.ids['health']},{study.ids['aviation']}")
    assert page.locator("g:has(> .line)").first.get_attribute("stroke") == colour

    page.go_back()
    expect(page.locator(".plot .line")).to_have_count(1)
    expect(page.locator(".pick input:checked")).to_have_count(1)


def test_an_empty_month_is_a_gap_and_a_partial_one_is_set_apart(visit, study):
    page = visit(anthrax(study))
    runs = page.locator(".plot .line").get_attribute("d").split("M")[1:]

    assert [run.count("L") + 1 for run in runs] == [17, 6]
    assert page.locator(".plot .partial").count() == page.locator(".partial-periods").count() == 1


def test_a_period_whose_total_is_awaited_has_no_value(visit, built):
    """As when a crawl is paused."""
    with editing_study(built) as data:
        data["timeline"]["denominator"] = "outlet"
        data["periods"]["outlet"] = [200] * 23 + [None]
        data["periods"]["status"][-1] = "partial"
    page = visit(site_of(built, "timeline?intervals=1&smooth=2"))
    page.locator(".plot").focus()
    page.keyboard.press("End")

    expect(page.locator(".tip")).to_have_text("Dec 2002 30 articles · partial period")
    assert "NaN" not in page.locator("main").inner_html()
    assert page.get_by_label("Divide by").input_value() == "outlet"
    last = downloaded_table(page).filter(period="2002-12")
    assert set(last.select("share", "smoothed", "status").rows()) == {(None, None, "partial")}


def test_dragging_zooms_and_so_does_the_brush(visit, study):
    page = visit(anthrax(study))
    for part in (".plot > svg", ".strip .overlay"):
        box = page.locator(part).bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 20, steps=3)
        page.mouse.up()
        expect(page).to_have_url(re.compile(r"from=2001-0[789]&to=(2001-12|2002-01)"))
        settle(page)
        assert page.locator(".plot .line").get_attribute("d").count("L") < 7
        page.get_by_role("button", name="Reset zoom").click()
        settle(page)


def test_categories_are_drawn_like_topics(visit, built):
    seeds = {"Illness / disease" if t == "health" else t: w.split()[:3] for t, w in THEMES.items()}
    lines = [f'"{name}" = {words}\n' for name, words in seeds.items()]
    (built.folder / "categories.toml").write_text("".join(lines))
    label(LabelJob(built.folder, LabelOptions()))
    built.build()
    page = visit(site_of(built, "timeline?topics="))
    page.get_by_role("group", name="Categories").get_by_label("Illness / disease").check()
    expect(page.locator(".dot")).to_have_count(25)
    expect(page.locator(".axis-title")).to_contain_text("Category’s share of all articles")

    shown = downloaded_table(page)
    assert shown.filter(period="2001-10")["share"].item() == pytest.approx(45 / 70, abs=0.03)
    page.locator(".summaries .topic-link").click()
    expect(page.locator(".kicker")).to_contain_text("Seed-word category")


def _colours(page):
    return page.locator("g:has(> .line)").evaluate_all(
        "all => all.map(g => g.getAttribute('stroke'))"
    )


def test_lines_of_one_colour_are_set_far_apart_and_then_keep_their_colours(visit, built):
    with editing_study(built) as data:
        for topic in data["topics"]:
            topic["colour"] = 2
        data["topics"][1]["kind"] = "subject"
    page = visit(site_of(built, "timeline?topics=0,1,2,3"))
    expected = [COLOURS[place][0] for place in far_apart(2)[:4]]
    assert _colours(page) == expected
    swatches = page.locator(".chip path").evaluate_all(
        "all => all.map(p => p.getAttribute('stroke'))"
    )
    assert swatches == expected

    page.locator(".chip").first.click()
    page.locator(".pick input[value='5']").check()
    page.reload()
    settle(page)
    assert _colours(page)[:3] == expected[1:]
    assert len(set(_colours(page))) == 4


def test_a_line_that_shared_a_colour_takes_one_that_comes_free(visit, built):
    with editing_study(built) as data:
        data["palette"] = data["palette"][:3]
        for topic in data["topics"]:
            topic["colour"] = 0
    page = visit(site_of(built, "timeline?topics=0,1,2,3"))
    first, second, third, fourth = _colours(page)
    assert fourth == first
    page.locator(".chip").nth(1).click()
    settle(page)
    assert _colours(page) == [first, third, second]


def test_lines_that_peak_close_together_are_each_named_at_their_peak(visit, built):
    peaks = {21: 4.6, 17: 4.3, 15: 3.5, 19: 3.2}
    with editing_study(built) as data:
        data["periods"]["articles"] = [50] * 24
        for topic in data["topics"]:
            topic["name"] = "Harbour dredging, ferries, council"
    with editing_study(built, "tallies-0") as tallies:
        spike = next(own["spikes"][0] for own in tallies if own["spikes"])
        for own, (at, height) in zip(tallies, peaks.items(), strict=False):
            own["sums"] = [height if period == at else 0.2 for period in range(24)]
            own["spikes"] = [spike | dict.fromkeys(["start", "peak", "end"], at) | {"rows": []}]
    page = visit(site_of(built, "timeline?topics=0,1,2,3"))
    for topic in range(len(peaks)):
        mark = page.locator(f"[data-topic='{topic}'] > .spike").bounding_box()
        name = page.locator(f".label[data-topic='{topic}'] text").first.bounding_box()
        assert abs(name["y"] - mark["y"]) < 80, topic


def test_the_palettes_distances_are_the_browsers_own(visit):
    page = visit("about:blank", ready="html")
    apart = []
    for theme in zip(*COLOURS, strict=True):
        written = page.evaluate(
            """colours => colours.map(colour => {
                document.body.style.color = `oklab(from ${colour} l a b)`;
                return getComputedStyle(document.body).color;
            })""",
            list(theme),
        )
        places = np.array([text[6:-1].split() for text in written], float)
        apart.append(np.linalg.norm(places[:, None] - places, axis=-1))
    assert distances() == pytest.approx(np.minimum(*apart), abs=1e-3)
    assert distances()[np.triu_indices(len(COLOURS), 1)].min() >= 0.08
    assert far_apart(2)[1] == np.minimum(*apart)[2].argmax()


def test_it_is_smoothed_to_suit_the_volume_unless_the_study_says(visit, built, monkeypatch):
    monkeypatch.setattr("newstide.explorer.opening._FEWEST_SPANS", 8)
    for setting, smooth in {"smooth = 1": "1", "": "3"}.items():
        (built.folder / "study.toml").write_text(SETTINGS + setting)
        built.build()
        assert visit(site_of(built)).get_by_label("Smoothing").input_value() == smooth


def test_enter_in_the_search_box_removes_no_topic(visit, study):
    page = visit(anthrax(study))
    page.get_by_label("Search topics").fill("anthrax")
    page.keyboard.press("Enter")
    settle(page)
    assert page.locator(".chip").all_inner_texts() == ["Anthrax"]


def test_a_topic_toggled_while_sparklines_load_does_not_double_them(visit, built):
    with editing_study(built, "tallies-0") as tallies, editing_study(built) as data:
        data["shards"]["tallies"] = 3
        data["files"]["tallies-1"] = "late.js"
    late = f"document.currentScript.data={json.dumps(tallies[3:])}"
    page, held = visit("about:blank", ready="html"), []
    page.route("**/late.js", lambda route: held.append(route))
    with page.expect_request("**/late.js"):
        page.goto(site_of(built, "timeline?topics=0"), wait_until="commit")
    for _ in range(3):
        page.locator(".pick input[value='1']").click()
        settle(page)
    held[0].fulfill(body=late, content_type="text/javascript")
    expect(page.locator(".pick:not(:has(svg))")).to_have_count(0)
    assert page.locator(".pick svg").count() == len(THEMES)


def test_a_link_to_a_merged_topic_leads_to_the_one_that_it_joined(visit, study):
    weather, finance = study.ids["weather"], study.ids["finance"]
    page = visit(site_of(study, f"timeline?topics={weather},{finance}"))
    assert page.locator("g:has(> .line)").get_attribute("data-topic") == str(finance)
    name = page.locator(".chip").inner_text()
    go(page, f"topic?id={weather}")
    assert page.locator("main h2").inner_text() == name
    assert f"Topic {weather} was merged into this one." in page.locator("main").inner_text()
