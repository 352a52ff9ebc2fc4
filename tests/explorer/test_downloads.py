"""The pictures and tables that the page's views download."""

from xml.etree import ElementTree

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.browser import download, downloaded_table, go, site_of
from support.sites import PHONE, anthrax, editing_study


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

    shown = downloaded_table(page, exported)
    assert "'=Aéroports" in shown["name"]
    shown = shown.with_columns(pl.col("name").str.strip_prefix("'"))
    order = [*filter(None, [by]), "period", "topic"]
    assert_frame_equal(shown.sort(order), exported.sort(order), rel_tol=1e-4, abs_tol=2e-5)
    assert set(shown["status"]) == {"ok", "partial", "empty"}
    named = {"corpus": "in the corpus", "outlet": "whole output", "none": "no denominator"}
    assert named[denominator] in page.locator(".axis-title").inner_text()


def test_a_picture_stands_alone(visit, study):
    page = visit(anthrax(study))
    svg = ElementTree.fromstring(download(page, "SVG"))
    text = " ".join(svg.itertext())
    assert all(part in text for part in ("Tides & <i>", "Anthrax", "all articles in the corpus"))

    png = download(page, "PNG")
    assert png.startswith(b"\x89PNG")
    assert int.from_bytes(png[16:20]) == 2 * int(svg.get("width"))


_OUTSIDE = """texts => {
    const picture = document.querySelector("svg").getBoundingClientRect();
    return texts.filter(text => {
        const box = text.getBoundingClientRect();
        const panel = text.closest("svg").getScreenCTM().e;
        return box.left < panel || box.right > picture.right
            || box.top < picture.top || box.bottom > picture.bottom;
    }).map(text => text.textContent);
}"""


@pytest.mark.parametrize(("outlet", "mark"), [(10**5, "0.0"), (10**9, "0.00000")])
def test_a_pictures_labels_lie_inside_it(visit, built, outlet, mark):
    names = ["潮" * 200, "W" * 200, "Very long words " * 14, "מלחמה בטרור, " * 9, "x", "A name"]
    with editing_study(built) as data:
        data["title"] = "潮" * 150
        data["periods"]["outlet"] = [outlet] * 24
        data["changes"] = [
            {"of": "Queries", "date": day, "change": "added " + "w" * 200}
            for day in ("2001-01-02", "2002-09-28")
        ]
        for topic, name in zip(data["topics"], names, strict=True):
            topic["name"] = name
    page, shown = visit(site_of(built), **PHONE), visit("about:blank", ready="html")
    every = "timeline?topics=0,1,2,3,4,5&denominator=outlet"
    for view in (
        "corpus?",
        f"{every}&split=section",
        f"{every}&split=source&groups=Ledger&groups=Courier",
        "topics?denominator=outlet",
        every,
    ):
        go(page, view)
        shown.set_content(download(page, "SVG").decode())
        assert shown.locator("text").count() > 10
        assert shown.locator("text").evaluate_all(_OUTSIDE) == [], view

    labels = shown.locator(".value-axis text").all_text_contents()
    assert len(set(labels)) == len(labels) > 2
    assert all(label.startswith(mark) for label in labels[1:])


def test_a_picture_is_the_same_from_a_dark_phone(visit, study):
    light, dark = visit(site_of(study)), visit(site_of(study), color_scheme="dark", **PHONE)
    for view in ("timeline", "topics", "corpus"):
        go(light, view)
        go(dark, view)
        assert download(dark, "SVG") == download(light, "SVG"), view
    assert dark.locator("html").get_attribute("data-theme") == "dark"


def test_each_view_names_its_file_and_says_what_its_numbers_are(visit, study):
    page, health = visit(site_of(study)), study.ids["health"]
    for view, (name, *settings) in {
        "timeline?measure=top3&smooth=3": ("timeline", "top3", "corpus", 3),
        "timeline?split=source&denominator=none": ("timeline-by-source", "share", "none", 1),
        f"topic?id={health}&denominator=outlet": (f"topic-{health}", "share", "outlet", 1),
        "topics?smooth=2": ("topics", "share", "corpus", 2),
        "words?q=anthrax": ("words", "uses", "corpus", 1),
        "sections": ("sections", "share", "section", 1),
        "corpus": ("corpus", "articles", "none", 1),
    }.items():
        go(page, view)
        with page.expect_download() as started:
            table = downloaded_table(page)
        assert started.value.suggested_filename == f"tides-i-times-i-{name}.csv"
        said = table.select("study", "measure", "denominator", "smooth").unique()
        assert said.rows() == [("Tides & <i>times</i>", *settings)]


def test_the_tiles_download_with_the_numbers_of_the_export(visit, study):
    page, exported = visit(site_of(study, "topics")), study.export("timeline").drop("name")
    shown, order = downloaded_table(page, exported), ["period", "topic"]
    assert_frame_equal(shown.sort(order), exported.sort(order), rel_tol=1e-4, abs_tol=2e-5)
    picture = set(ElementTree.fromstring(download(page, "SVG")).itertext())
    assert picture >= set(page.locator(".tile strong").all_inner_texts())
