"""Figures: the numbers that they draw, their text, and their files."""

import io
import xml.etree.ElementTree as ET
from datetime import date, timedelta
from itertools import combinations

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.dates import num2date
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from newstide.analysis.periods import calendar
from newstide.errors import NewstideError
from newstide.reports.plots.time_axis import TimeAxis
from newstide.reports.plots.typeface import Typeface
from support.processes import in_process, newstide
from support.studies import SETTINGS, new_study, topic_of

pytestmark = pytest.mark.slow

EVENTS = "date,label\n2001-09-11,The attacks\n2002-06,A month\n1990-01-01,Out of view\n"


def drawn(axes, name):
    (line,) = (line for line in axes.lines if line.get_label() == name)
    return line.get_ydata()


def marked(axes, marker):
    """The month and the value of each such marker."""
    points = (
        point for line in axes.lines if line.get_marker() == marker for point in line.get_xydata()
    )
    return [(f"{num2date(x):%Y-%m}", y) for x, y in points]


def shown(figure):
    figure.draw_without_rendering()
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def words(figure):
    return " ".join(text.get_text() for text in shown(figure))


def rename(study, names):
    pl.DataFrame({"topic": range(len(names)), "name": names}).write_csv(study.folder / "topics.csv")


def test_lines_bands_and_bars_are_the_exported_numbers(built):
    new_study(built.folder, f'{SETTINGS}smooth = 2\n[subjects.shots]\nquery = "vaccine"\n')
    rename(built, ["First"])
    only = {"where": {"source": "Ledger"}, "first": "2001-03", "last": "2002-Q2"}
    figure = built.plot("first", "shots", "query:jury", intervals=True, **only)
    axes, strip = figure.axes
    expected = {
        "First": built.export("timeline", **only).filter(topic=0),
        "shots": built.export("subjects", **only),
        "jury (query)": built.search("jury", True, **only),
    }
    bands = [part for part in axes.collections if part.get_facecolor().size and part.get_paths()]
    for (name, table), band in zip(expected.items(), bands, strict=True):
        np.testing.assert_array_equal(drawn(axes, name), table["smoothed"])
        assert set(band.get_paths()[0].vertices[:, 1]) == {*table["low"], *table["high"]}
    assert strip.patches[0].get_data().values.tolist() == table["total"].to_list()
    assert "source is Ledger" in words(figure)


def test_smoothing_is_what_the_site_opens_with(built):
    weekly = SETTINGS.replace('"month"', '"week"')
    new_study(built.folder, weekly)
    figure = built.plot("query:jury")
    new_study(built.folder, f"{weekly}smooth = 1\n")
    assert "4-week trailing mean" in words(figure)
    assert "trailing" not in words(built.plot(0))
    new_study(built.folder, f"{weekly}smooth = 4\n")
    expected = built.search("jury", True)["smoothed"].to_numpy()
    np.testing.assert_array_equal(drawn(figure.axes[0], "jury")[1:-1], expected[1:-1])


def test_lines_may_come_as_a_list_and_each_is_drawn_once(built):
    rename(built, ["First", "Second"])
    figure = built.plot(pl.Series([1, 0]), "first", ["query:jury", "Query: jury"], measure="top3")
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == ["Second", "First", "jury (query)"]
    assert "Articles with the topic in their top three, or that match the query" in words(figure)


def test_groups_get_a_panel_each_or_share_one(built):
    rename(built, ["First"])
    table = built.export("timeline", by="source").filter(topic=0)
    panels = built.plot(0, by="source", volume=False).axes
    (together,) = built.plot(0, by="source", groups=["ledger", "Courier"], volume=False).axes
    assert panels[0].get_ylim() == panels[1].get_ylim()
    for axes, source in zip(panels, ["Courier", "Ledger"], strict=True):
        np.testing.assert_array_equal(drawn(axes, "First"), table.filter(source=source)["share"])
        np.testing.assert_array_equal(drawn(together, source), drawn(axes, "First"))


def test_the_smaller_of_many_groups_are_pooled(built):
    figure = built.plot(0, by="id", spikes=False)
    strips = figure.axes[1::2]
    assert [strip.patches[0].get_data().values.sum() for strip in strips] == [1] * 5 + [755]
    assert "755 other groups" in words(figure)


def test_a_spike_is_marked_at_its_crest_and_named_by_its_cause(built):
    health = topic_of(built, "health")
    for smooth in (1, 3):
        figure = built.plot(health, smooth=smooth)
        line = drawn(figure.axes[0], figure.legends[0].get_texts()[0].get_text())
        assert [height for _, height in marked(figure.axes[0], "^")] == [line.max()]
        assert f"Oct 2001: {built.export('spikes')['terms'][0][0]}" in words(figure)
    assert marked(built.plot(health, first="2002-02").axes[0], "^") == []
    assert "Triangles" not in words(built.plot(health, spikes=False))


def test_a_query_gets_no_spike_from_the_subject_of_its_name(built):
    new_study(built.folder, f'{SETTINGS}[subjects.jury]\nquery = "anthrax"\n')
    figure = built.plot("jury", "query:jury", smooth=1)
    assert [month for month, _ in marked(figure.axes[0], "^")] == ["2001-10"]


def test_gaps_are_not_zeros_and_partial_periods_are_set_apart(built):
    built.remove(first="2001-05", last="2001-06")
    rename(built, ["First"])
    figure = built.plot(0, last="2002-03-10")
    axes = figure.axes[0]
    assert np.flatnonzero(np.isnan(drawn(axes, "First"))).tolist() == [4, 5, 14]
    last = built.export("timeline", last="2002-03-10").filter(topic=0)["share"][-1]
    assert marked(axes, "o") == [("2002-03", last)]
    (hatched,) = (patch for patch in axes.patches if patch.get_hatch())
    assert (num2date(hatched.get_x()).date(), hatched.get_width()) == (date(2002, 3, 1), 31)
    assert "Hatched periods are partial. Gaps have no articles." in words(figure)
    # In grey, only its dashes say whose a step into a partial period is.
    lines = built.plot(0, 1, 2, last="2002-03-10").axes[0].lines
    assert [line.get_linestyle() for line in lines if line.get_linewidth() == 0.6][2] == "--"


def test_the_axis_names_the_denominator(built):
    assert "Share of all articles" in words(built.plot(0, note=False))
    assert "Weighted articles each month" in words(built.plot(0, denominator="none"))
    counts = built.plot("query:jury", denominator="none", note=False, volume=False)
    assert "Articles each month" in words(counts)
    assert drawn(counts.axes[0], "jury").sum() == len(built.search("jury"))
    (built.folder / "totals.csv").write_text("period,total\n2001,3650\n2002,3650")
    new_study(built.folder, SETTINGS + 'totals = "totals.csv"')
    outlet = built.plot("query:jury", denominator="outlet", note=False)
    assert "Share of the outlet’s output" in words(outlet)
    assert drawn(outlet.axes[0], "jury")[0] == drawn(counts.axes[0], "jury")[0] / 310


def test_events_are_named_or_else_numbered(built):
    (built.folder / "events.csv").write_text(EVENTS)
    figure = built.plot(0)
    days = {text.get_text(): num2date(text.xy[0]).date() for text in figure.axes[0].texts}
    assert days.items() >= {("The attacks", date(2001, 9, 11)), ("A month", date(2002, 6, 16))}
    assert "Out of view" not in words(figure)
    assert "The attacks" not in words(built.plot(0, events=False))

    rows = "".join(f"2001-09-{day:02},Day {day} of a long week\n" for day in range(1, 8))
    (built.folder / "events.csv").write_text(EVENTS + rows)
    said = words(built.plot(0, note=False))
    assert "1–8" in said
    assert "9. A month (Jun 2002)" in said


@pytest.mark.parametrize(
    "options",
    [{}, {"width": 60, "height": 20}, {"by": "section"}, {"by": "source", "groups": ["Ledger"]}],
    ids=str,
)
def test_no_text_is_cut_off_or_on_another(built, options):
    rename(built, ["A name that goes on " * 6, "Unbroken" * 20, *"abcd"])
    (built.folder / "events.csv").write_text(EVENTS)
    figure = built.plot(*range(6 if len(options) != 2 else 2), title="Long words " * 12, **options)
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in shown(figure)]
    inside = figure.bbox.contains
    assert [text for text, box in boxes if not (inside(*box.min) and inside(*box.max))] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
    assert min(text.get_size() for text in shown(figure)) >= 7


def test_any_two_lines_differ_in_grey(built):
    lines = built.plot(*range(6), "query:jury", "query:bond").legends[0].get_lines()
    for one, other in combinations(lines, 2):
        greys = [
            np.dot(matplotlib.colors.to_rgb(x.get_color()), [0.3, 0.59, 0.11]) for x in (one, other)
        ]
        patterns = [(x._unscaled_dash_pattern, x.get_marker()) for x in (one, other)]
        assert np.ptp(greys) > 0.35 or patterns[0] != patterns[1]


def test_names_stay_text_in_every_format(built, tmp_path):
    names = ["$5 to $10 \\frac", "_<b>&amp;", "Москва", "حرب العراق", "a\x07b"]
    rename(built, names)
    for format in ("svg", "pdf", "png"):
        built.plot(*range(5), output=tmp_path / f"figure.{format}")
    written = [node.text for node in ET.parse(tmp_path / "figure.svg").findall(".//{*}text")]
    assert {*names[:4], "a b"} <= set(written)
    (page,) = PdfReader(tmp_path / "figure.pdf").pages
    assert all(name in page.extract_text() for name in names[:3])
    assert float(page.mediabox.width) == pytest.approx(85 / 25.4 * 72)
    assert {font["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {"/Type0"}
    assert Image.open(tmp_path / "figure.png").width == int(85 / 25.4 * 600)


def test_a_right_to_left_label_keeps_its_place_in_a_sentence(built):
    rows = "".join(f"2001-09-{day},حرب ({day})\n" for day in range(10, 20))
    (built.folder / "events.csv").write_text(f"date,label\n{rows}", "utf-8")
    (entry,) = (text for text in shown(built.plot(0)) if "Sep 10" in text.get_text())
    assert entry.get_text() == "\u200e1. \u2068حرب (10)\u2069 (Sep 10, 2001)"


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_character_that_no_font_has_is_reported(built, caplog, monkeypatch):
    monkeypatch.setattr("newstide.reports.plots.typeface._system_families", lambda: {"STIXGeneral"})
    rename(built, ["Ⓐ", "𠀀"])
    assert built.plot(0).legends[0].get_texts()[0].get_family()[:2] == [
        "DejaVu Sans",
        "STIXGeneral",
    ]
    assert "No installed font" not in caplog.text
    built.plot(1).savefig(io.BytesIO(), dpi=50)
    assert "No installed font has 𠀀" in caplog.text


def test_the_same_script_gives_the_same_bytes(built, tmp_path):
    (built.folder / "events.csv").write_text(EVENTS)
    lines = [topic_of(built, "health"), "query:jury"]
    newstide("plot", *lines, "--to", "2002-03-10", "-o", tmp_path / "a.pdf", cwd=built.folder)
    for format in ("svg", "png"):
        built.plot(*lines, last="2002-03-10", output=tmp_path / f"a.{format}")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 20, "savefig.bbox": "tight"}):
        figure = built.plot(*lines, last="2002-03-10")
        for format in ("png", "svg", "pdf"):
            figure.savefig(again := tmp_path / f"b.{format}")
            assert again.read_bytes() == again.with_stem("a").read_bytes()


@pytest.mark.parametrize("format", ["pdf", "svg", "png"])
def test_only_an_unedited_figure_of_newstides_is_replaced(built, tmp_path, format):
    path = tmp_path / f"figure.{format}"
    matplotlib.figure.Figure().savefig(path)
    theirs = path.read_bytes()
    for draw in (lambda: built.plot(0, output=path), lambda: built.tune(plot=path)):
        with pytest.raises(NewstideError, match="not an earlier figure"):
            draw()
    assert path.read_bytes() == theirs

    built.plot(1).savefig(path, dpi=50)
    before = path.read_bytes()
    in_process("plot", 0, "--output", path, cwd=built.folder)
    assert path.read_bytes() != before
    path.write_bytes(path.read_bytes() + b"\n")
    with pytest.raises(NewstideError, match="has changed"):
        built.plot(0, output=path)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], {}, "Name a line"),
        (["flooding"], {}, "query:WORD"),
        (["query:(jury"], {}, r"\("),
        (["query: "], {}, "Nothing follows"),
        ([0], {"output": "figure.jpg"}, ".pdf, .svg or .png"),
        ([0], {"width": 3.5}, r"--width \(in millimetres\)"),
        ([0], {"measure": "size"}, "'share' or 'top3'"),
        ([0], {"colour": "red"}, "no option 'colour'"),
        ([0], {"groups": ["Ledger"]}, "--by"),
        ([0], {"by": "source", "groups": ["Leger"]}, "Did you mean 'Ledger'"),
        ([0], {"denominator": "outlet"}, "`totals`"),
        ([0], {"first": 2010}, "runs from 2001"),
        ([0], {"where": {"id": "a00000"}, "first": 2002}, "No dated article"),
        ([0], {"font": "No Such Sans"}, "not installed"),
    ],
)
def test_a_slip_gets_its_cause(built, lines, options, message):
    with pytest.raises(NewstideError, match=message):
        built.plot(*lines, **options)


@pytest.mark.parametrize(
    ("unit", "days", "labels"),
    [
        ("day", 3, ["Dec 30\n2000", "Dec 31", "Jan 1\n2001"]),
        ("day", 200, ["Jan\n2001", "Feb", "Mar", "Apr", "May", "Jun", "Jul"]),
        ("week", 600, ["Jan\n2001", "Apr", "Jul", "Oct", "Jan\n2002", "Apr", "Jul"]),
        ("quarter", 300, ["Q4\n2000", "Q1\n2001", "Q2", "Q3", "Q4"]),
        ("month", 7500, ["2005", "2010", "2015", "2020"]),
        ("year", 1, ["2000"]),
    ],
)
def test_ticks_are_round_dates_that_fit(unit, days, labels):
    dates = [date(2000, 12, 30), date(2000, 12, 30) + timedelta(days - 1)]
    articles = pl.DataFrame({"date": dates}).with_columns(
        precision=pl.lit(None, str), origin=pl.lit("api")
    )
    periods, _ = calendar(articles, unit, date(2025, 1, 1))
    ticks = TimeAxis(periods, unit).ticks(200, Typeface.for_texts([]))
    assert [label for _, label in ticks] == labels
