"""Every view, opened from disk: in Firefox and WebKit, and under axe's accessibility rules."""

import re
from datetime import date

import polars as pl
import pytest

from support import other_browsers
from support.browser import findings, go, site_of
from support.corpus import articles, news
from support.other_browsers import Window
from support.studies import SETTINGS, build_study, topic_of

# A view that throws stays busy. From disk, a page hears of no unhandled rejection.
_DRAWN = """new Promise((resolve, reject) => {
    const [main, deadline] = [document.querySelector("main"), Date.now() + 60000];
    const look = () => {
        if (main.getAttribute("aria-busy") === "false") return resolve(main);
        if (Date.now() > deadline) return reject(new Error(`${location.hash} was never drawn`));
        setTimeout(look, 20);
    };
    look();
}).then((main) => {
    const words = main.cloneNode(true);
    for (const chart of words.querySelectorAll("svg")) chart.remove();
    const lines = [...main.querySelectorAll("svg path")];
    return {
        title: document.title,
        text: words.textContent,
        draws: lines.some((line) => line.getBoundingClientRect().width > 100),
        broken: lines.filter((line) => /NaN/.test(line.getAttribute("d"))).length,
        fits: document.documentElement.scrollWidth <= innerWidth,
        failed: !!document.querySelector(".failure"),
    };
})"""
_CHARTS = {"timeline", "latest", "topics", "topic", "words", "corpus"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    storms = articles([(date(2002, 12, 1 + n % 28), "weather") for n in range(40)], 1, "late")
    subject = '[subjects.illness]\nquery = "anthrax vaccine"\n'
    return build_study(
        tmp_path_factory.mktemp("site"), pl.concat([news(), storms]), SETTINGS + subject
    )


@pytest.fixture(scope="module")
def views(study):
    health = topic_of(study, "health")
    return [
        "timeline",
        f"timeline?topics={health}&intervals=1&smooth=3&period=2001-10",
        f"timeline?topics={health}&split=source",
        "latest",
        "topics",
        f"topic?id={health}",
        "words?q=anthrax,storm",
        "sections",
        "articles?q=anthrax",
        "article?id=a00003",
        "corpus",
    ]


def _read(window, study, views):
    """Each view is opened afresh, as from a link."""
    drawn = {}
    for number, view in enumerate(views):
        window.goto(site_of(study, view).replace("#", f"?{number}#"))
        drawn[view] = window.evaluate(_DRAWN)
    return drawn


@pytest.fixture(scope="module")
def in_chromium(browser, study, views):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        drawn = _read(Window(page.goto, page.evaluate), study, views)
        tabs = page.locator("nav a").evaluate_all("all => all.map((tab) => tab.hash)")
    assert {re.match(r"#(\w+)", tab)[1] for tab in tabs} <= {v.partition("?")[0] for v in views}
    return drawn


@pytest.mark.parametrize("engine", [other_browsers.firefox, other_browsers.webkit])
def test_each_view_is_drawn_as_in_chromium(engine, in_chromium, study, views, tmp_path):
    with engine(tmp_path) as window:
        drawn = _read(window, study, views)
    for view, seen in drawn.items():
        assert seen == in_chromium[view], view
        assert (seen["broken"], seen["fits"], seen["failed"]) == (0, True, False), view
        assert seen["draws"] or view.partition("?")[0] not in _CHARTS, view
        assert len(seen["text"]) > 100, view


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_axe_finds_no_fault_in_any_view(visit, study, views, scheme, width):
    page = visit(site_of(study), color_scheme=scheme, viewport={"width": width, "height": 900})
    found = {}
    for view in views:
        go(page, view)
        found[view] = findings(page)
    assert {view: faults for view, faults in found.items() if faults} == {}


def test_every_tab_fits_on_one_row_of_a_phone(visit, study):
    page = visit(site_of(study), viewport={"width": 360, "height": 700}, is_mobile=True)
    boxes = [tab.bounding_box() for tab in page.locator("nav a").all()]
    assert [box["y"] for box in boxes] == [boxes[0]["y"]] * 7
    assert boxes[-1]["x"] + boxes[-1]["width"] <= 360
