"""The explorer in Chromium, opened from disk."""

import io
import json
import re
from dataclasses import replace
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from polars.testing import assert_frame_equal

from newstide.crawl.coverage import COVERAGE
from newstide.explorer.palette import COLOURS
from newstide.labelling.job import LabelJob
from newstide.labelling.label import label
from newstide.labelling.options import LabelOptions
from newstide.recommend.index import Index
from newstide.recommend.site_neighbours import neighbours
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from newstide.workspace.sheet import as_bytes, read_entries
from support.browser import download, go, serious_findings, serving, settle, site_of
from support.corpus import THEMES, articles, as_html, news
from support.studies import SETTINGS, add, build_study, new_study, run_stages, topic_of

MARKUP = '<img src=x onerror="window.ran=1"></script><b>Anthrax</b> spores letter vaccine'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """June 2002 is empty, January 2003 partial, and a query is added in March 2002."""
    folder = tmp_path_factory.mktemp("site")
    late = articles([(date(2003, 1, 2), theme) for theme in THEMES], seed=1, prefix="late")
    odd = articles([(date(2001, 3, 1), "health")] * 2, seed=2, prefix="odd").with_columns(
        title=pl.Series([as_html(MARKUP), None]),
        url=pl.Series(["javascript:window.ran=1", "https://reader:hunter2@news.example/odd"]),
    )
    corpus = pl.concat([news().filter(pl.col("date").dt.strftime("%Y-%m") != "2002-06"), late, odd])
    months = [f"{year}-{month:02}" for year in (2001, 2002, 2003) for month in range(1, 13)]
    totals = pl.DataFrame({"period": months, "total": range(200, 236)})
    totals.write_csv(folder / "totals.csv")
    study = new_study(folder, f'title = "Tides & <i>times</i>"\n{SETTINGS}totals = "totals.csv"\n')
    add(study, corpus.with_columns(tags=pl.format("{}; Local news", "section")))
    queries = {"anthrax": "2001-01-01", "airports": "2002-03-01"}
    Workspace(folder).articles.write_notes(
        COVERAGE,
        {q: {"label": q, "from": start, "to": None, "missing": []} for q, start in queries.items()},
    )
    run_stages(study)
    study.ids = {theme: topic_of(study, theme) for theme in THEMES}
    edits = {
        "health": {"name": "Anthrax"},
        "aviation": {"name": "=Aéroports"},
        "courts": {"name": "The Judge", "kind": "person"},
        "sport": {"keep": False},
        "weather": {"merge_into": study.ids["finance"]},
    }
    edits = {study.ids[theme]: edit for theme, edit in edits.items()}
    entries = [replace(e, **edits.get(e.topic, {})) for e in read_entries(folder / "topics.csv")]
    (folder / "topics.csv").write_bytes(as_bytes(entries))
    study.build()
    return study


def _anthrax(study, more=""):
    return site_of(study, f"timeline?topics={study.ids['health']}{more}")


def _views(study):
    health = study.ids["health"]
    return [
        f"timeline?topics={health}&period=2001-10&intervals=1",
        "timeline?split=source",
        *("topics", f"topic?id={health}", "sections", "articles", "article?id=a00000", "corpus"),
    ]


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
    page = visit(_anthrax(study))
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


@pytest.mark.parametrize(
    ("measure", "denominator", "smooth", "by"),
    [
        ("share", "corpus", 1, None),
        ("share", "outlet", 4, "section"),
        ("share", "none", 3, None),
        ("top3", "corpus", 5, "source"),
    ],
)
def test_the_numbers_are_those_of_the_export(visit, study, measure, denominator, smooth, by):
    settings = {"measure": measure, "denominator": denominator, "smooth": smooth}
    file = study.folder / "study.toml"
    original = file.read_text()
    try:
        file.write_text(original + "".join(f"{k} = {v!r}\n" for k, v in settings.items()))
        exported = study.export("timeline", by=by)
    finally:
        file.write_text(original)
    query = "&".join(f"{name}={value}" for name, value in (settings | {"split": by}).items())
    page = visit(site_of(study, f"timeline?{query}"))

    shown = pl.read_csv(io.BytesIO(download(page, "CSV")), schema=exported.schema)
    assert "'=Aéroports" in shown["name"]
    shown = shown.with_columns(pl.col("name").str.strip_prefix("'"))
    order = [*filter(None, [by]), "period", "topic"]
    assert_frame_equal(shown.sort(order), exported.sort(order), rel_tol=1e-4, abs_tol=2e-5)
    assert set(shown["status"]) == {"ok", "partial", "empty"}
    named = {"corpus": "in the corpus", "outlet": "whole output", "none": "no denominator"}
    assert named[denominator] in page.locator(".axis-title").inner_text()


def test_an_empty_month_is_a_gap_and_a_partial_one_is_set_apart(visit, study):
    page = visit(_anthrax(study))
    runs = page.locator(".plot .line").get_attribute("d").split("M")[1:]

    assert [run.count("L") + 1 for run in runs] == [17, 6]
    assert page.locator(".plot .partial").count() == page.locator(".partial-periods").count() == 1


@pytest.mark.parametrize(("outlet", "mark"), [(10**5, "0.0"), (10**9, "0.00000")])
def test_a_picture_has_room_for_its_longest_labels(visit, built, outlet, mark):
    file = next((built.folder / "site" / "assets").glob("study.*"))
    lead, _, encoded = file.read_text().partition("=")
    data = json.loads(encoded) | {"title": "潮" * 150}
    data["periods"]["outlet"] = [outlet] * 24
    file.write_text(f"{lead}={json.dumps(data)}")
    page = visit(site_of(built, "timeline?denominator=outlet"))
    picture = download(page, "SVG").decode()
    page.goto("about:blank")
    page.set_content(picture)

    labels = page.locator(".value-axis text").all_text_contents()
    assert len(set(labels)) == len(labels) > 2
    assert all(label.startswith(mark) for label in labels[1:])
    cut = """texts => texts.filter(text => {
        const box = text.getBoundingClientRect();
        const picture = document.querySelector("svg").getBoundingClientRect();
        return box.left < text.closest("svg").getScreenCTM().e || box.right > picture.right;
    }).map(text => text.textContent)"""
    assert page.locator("text").evaluate_all(cut) == []


def test_a_period_whose_total_is_awaited_has_no_value(visit, built):
    """As when a crawl is paused."""
    file = next((built.folder / "site" / "assets").glob("study.*"))
    lead, _, encoded = file.read_text().partition("=")
    data = json.loads(encoded)
    data["timeline"] |= {"denominator": "outlet", "smooth": 2}
    data["periods"]["outlet"] = [200] * 23 + [None]
    data["periods"]["status"][-1] = "partial"
    file.write_text(f"{lead}={json.dumps(data)}")
    page = visit(site_of(built, "timeline?intervals=1"))
    page.locator(".plot").focus()
    page.keyboard.press("End")

    expect(page.locator(".tip")).to_have_text("Dec 2002 30 articles · partial period")
    assert "NaN" not in page.locator("main").inner_html()
    assert page.get_by_label("Divide by").input_value() == "outlet"
    last = pl.read_csv(io.BytesIO(download(page, "CSV"))).filter(period="2002-12")
    assert set(last.select("share", "smoothed", "status").rows()) == {(None, None, "partial")}


def test_a_dot_and_a_spike_open_their_articles(visit, study):
    page = visit(_anthrax(study))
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
    page = visit(_anthrax(study, "&period=2001-10"))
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
    page = visit(_anthrax(study, "&split=source&period=2001-10&group=Ledger"))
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


def test_dragging_zooms_and_so_does_the_brush(visit, study):
    page = visit(_anthrax(study))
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


@pytest.mark.parametrize("zone", ["Pacific/Pago_Pago", "Pacific/Kiritimati"])
def test_the_keyboard_reads_march_as_march_in_any_zone(visit, study, zone):
    page = visit(_anthrax(study), timezone_id=zone)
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


def test_markup_stays_text_and_only_web_addresses_are_links(visit, study):
    page = visit(site_of(study, "articles?q=onerror"))
    assert page.locator(".headline").all_text_contents() == [MARKUP]
    assert page.locator(".card .out, main img").count() == 0
    page.locator(".headline").click()
    expect(page.locator("main h2")).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None

    go(page, "article?id=odd00001")
    assert page.locator(".piece .out").get_attribute("href") == "https://news.example/odd"


def test_an_article_shows_its_mixture_tags_and_recommendations(visit, study):
    page = visit(site_of(study, "article?id=a00000"))
    weight = study.export("weights").filter(id="a00000", rank=1)["weight"].item()
    assert page.locator(".bars .what").first.inner_text() == "Anthrax"
    shown = float(page.locator(".bars .value").first.inner_text().rstrip("%"))
    assert shown == pytest.approx(100 * weight, abs=0.55)
    assert page.locator(".piece .terms li").all_inner_texts() == ["health", "Local news"]

    scores = current_scores(Workspace(study.folder))
    ids = scores.selection.articles["id"]
    similar, _, dissimilar = neighbours(Index(scores))
    rows = np.hstack([similar, dissimilar])[ids.index_of("a00000")]
    links = page.locator(".card .headline").evaluate_all("all => all.map(a => a.hash)")
    assert [link.rpartition("id=")[2] for link in links] == ids.gather(rows).to_list()


def test_the_other_views_tell_what_the_study_holds(visit, study):
    page = visit(site_of(study, "topics?sort=name"))
    assert page.locator(".tile strong").all_inner_texts()[:2] == ["=Aéroports", "Anthrax"]
    page.get_by_label("Sort by").select_option("size")
    expect(page.locator(".tile strong").nth(2)).to_have_text("=Aéroports")

    page.locator(".tile", has_text="Anthrax").click()
    expect(page.locator(".story h4")).to_have_text("▲ Oct 2001")
    blocks = page.locator(".block > h3").all_inner_texts()
    assert blocks == ["Terms", "Sections", "Spikes", "Best articles"]
    assert page.locator(".side .block").last.locator(".what").first.inner_text() == "health"

    go(page, "sections")
    sections = page.locator("thead th").all_inner_texts()
    cells = page.locator("tbody tr", has_text="Anthrax").locator("td").all_text_contents()
    assert sections[np.argmax([float(cell.rstrip("%")) for cell in cells])] == "health"

    go(page, "corpus")
    assert page.locator(".figures b").all_inner_texts() == ["738", "100%", "4", "2"]
    assert "We analysed" in page.locator(".citation").inner_text()

    for stale in ("topic?id=999", "article?id=gone"):
        go(page, stale)
        assert "no such" in page.locator(".notice").inner_text()
    go(page, "constructor?topics=999,x&smooth=-1&from=never&measure=%E0")
    assert "No topic is chosen" in page.get_by_label("Topics on the chart").inner_text()


def test_a_picture_stands_alone(visit, study):
    page = visit(_anthrax(study))
    svg = ElementTree.fromstring(download(page, "SVG"))
    text = " ".join(svg.itertext())
    assert all(part in text for part in ("Tides & <i>", "Anthrax", "all articles in the corpus"))

    png = download(page, "PNG")
    assert png.startswith(b"\x89PNG")
    assert int.from_bytes(png[16:20]) == 2 * int(svg.get("width"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_view_is_accessible_and_fits(visit, study, scheme, width):
    page = visit(site_of(study), color_scheme=scheme, viewport={"width": width, "height": 800})
    for view in _views(study):
        go(page, view)
        assert serious_findings(page) == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view


def test_under_a_prefix_it_asks_for_nothing_elsewhere(visit, study):
    files = partial(SimpleHTTPRequestHandler, directory=study.folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), files)) as server:
        prefix, asked = f"http://127.0.0.1:{server.server_port}/site/", []
        page = visit(prefix)
        page.on("request", lambda request: asked.append(request.url))
        page.reload()
        for view in _views(study):
            go(page, view)
    assert len(asked) > 10
    assert [url for url in asked if not url.startswith((prefix, "data:"))] == []


def test_colours_are_far_apart_in_oklab(visit):
    page = visit("about:blank", ready="html")
    for theme in zip(*COLOURS, strict=True):
        written = page.evaluate(
            """colours => colours.map(colour => {
                document.body.style.color = `oklab(from ${colour} l a b)`;
                return getComputedStyle(document.body).color;
            })""",
            list(theme),
        )
        places = [np.array(text[6:-1].split(), float) for text in written]
        assert min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) >= 0.08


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


def test_categories_are_drawn_like_topics(visit, built):
    seeds = {"Illness / disease" if t == "health" else t: w.split()[:3] for t, w in THEMES.items()}
    lines = [f'"{name}" = {words}\n' for name, words in seeds.items()]
    (built.folder / "categories.toml").write_text("".join(lines))
    label(LabelJob(built.folder, LabelOptions()))
    built.build()
    page = visit(site_of(built, "timeline?topics="))
    page.get_by_role("group", name="Categories").get_by_label("Illness / disease").check()
    expect(page.locator(".dot")).to_have_count(25)

    shown = pl.read_csv(io.BytesIO(download(page, "CSV")))
    assert shown.filter(period="2001-10")["share"].item() == pytest.approx(45 / 70, abs=0.03)
    page.locator(".summaries .topic-link").click()
    expect(page.locator(".kicker")).to_contain_text("Seed-word category")
