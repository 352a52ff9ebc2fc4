"""The dates in events.csv, on the site."""

from itertools import pairwise

import pytest

from support.browser import download, go, site_of
from support.sites import MARKUP, PHONE


def boxes(page, selector):
    return [found.bounding_box() for found in page.locator(selector).all()]


def test_an_edit_to_the_events_reaches_the_chart_its_note_and_its_picture(built, visit):
    events, quoted = built.folder / "events.csv", MARKUP.replace('"', '""')
    events.write_text("date,label\n2001-10-16,First thought\n")
    built.build()
    events.write_text(
        f'date,label,private\n2001-10-16,9/11 and after,Secret\n2002-Q2,"{quoted}",\n'
        "2002-12-30,Late,\n2002-12-31,Later,\n1990,Out of view,\n"
    )
    built.build()
    assert not any(b"Secret" in file.read_bytes() for file in built.page.parent.rglob("*.*"))

    page = visit(site_of(built, "timeline?topics=0"))
    note = page.locator(".figure-foot p.note").inner_text().replace("\u00a0", " ")
    assert f"Events: 1. 9/11 and after (Oct 16, 2001); 2. {MARKUP} (Q2 2002); 3. Late" in note
    labels = page.locator(".events text").all_text_contents()
    assert (labels[0], labels[1][:11], labels[2]) == ("1. 9/11 and after", "2. <img src", "3–4")
    stem = page.locator(".events path").evaluate("path => path.getBBox().x")
    axis = page.locator(".time-axis path").evaluate("p => [p.getBBox().x, p.getBBox().width]")
    assert (stem - axis[0]) / axis[1] == pytest.approx(9.5 / 24, abs=0.001)
    assert b"9/11 and after" in download(page, "SVG")
    assert not page.evaluate("window.ran")
    go(page, "timeline?topics=0&split=source")
    assert page.locator(".events").count() == 2

    page = visit(site_of(built, "timeline?topics=0"), **PHONE)
    placed = boxes(page, ".events text")
    assert all(a["x"] + a["width"] <= b["x"] for a, b in pairwise([*placed, {"x": 360}]))
