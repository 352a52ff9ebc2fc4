"""What the page says of a spike that lasts several periods."""

from datetime import date

import polars as pl
import pytest
from playwright.sync_api import expect

from newstide.reports.current import current_series
from newstide.workspace.folder import Workspace
from support.browser import go, site_of
from support.corpus import articles, news
from support.studies import build_study, topic_of


def test_each_period_has_its_own_ratio(visit, tmp_path):
    november = articles([(date(2001, 11, 9), "health")] * 200, seed=1, prefix="more")
    study = build_study(tmp_path, pl.concat([news(), november]))
    topic = topic_of(study, "health")
    ratios = current_series(Workspace(tmp_path)).spikes.filter(topic=topic)["ratios"][0].to_list()
    assert ratios == pytest.approx([6 * 45 / 70, 6 * 205 / 230], rel=0.08)
    first, peak = (f"{ratio:.1f} times its usual share" for ratio in ratios)
    # The page is given every digit, so that it alone rounds.
    tallies = next((tmp_path / "site" / "assets").glob("tallies-0.*")).read_text()
    assert f"[{ratios[0]},{ratios[1]}]" in tallies

    page = visit(site_of(study, f"topic?id={topic}"))
    assert page.locator(".story .note").first.inner_text() == f"{peak} in Nov 2001"
    for periods, said in {
        "period=2001-10": first,
        "period=2001-11": peak,
        "period=2001-08&until=2001-10": f"{first} in Oct 2001",
        "period=2001-10&until=2001-11": f"{peak} in Nov 2001",
    }.items():
        go(page, f"timeline?topics={topic}&{periods}")
        assert page.locator(".reading .note").nth(1).inner_text() == f"▲ Spike: {said}"
    page.locator(".spike").hover()
    expect(page.locator(".tip")).to_contain_text(f"{peak} in Nov 2001")

    go(page, f"timeline?topics={topic}")
    for key in ("Shift+ArrowDown", "Enter"):
        page.locator(".plot").press(key)
    expect(page.locator(".reading h2")).to_have_text("Oct 2001 – Nov 2001")
