"""The page accounts for every article, section and line."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from newstide.analysis.lines import Lines
from newstide.explorer.details import related
from support.browser import downloaded_table, go, site_of
from support.corpus import THEMES, articles
from support.studies import build_study

TOPICS = 24


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Thirty sections of two articles each, and 180 articles with none."""
    corpus = articles([(date(2001, 1 + n % 2, 9), theme) for n in range(40) for theme in THEMES])
    row = pl.int_range(pl.len())
    corpus = corpus.with_columns(section=pl.when(row < 60).then(pl.format("s{}", row // 2)))
    settings = f'[model]\ntopics = {TOPICS}\n[timeline]\nperiod = "month"\n'
    return build_study(tmp_path_factory.mktemp("totals"), corpus, settings)


def _block(page, title):
    return page.locator(".block", has=page.get_by_role("heading", name=title, exact=True))


def _bars(page, title):
    block = _block(page, title)
    values = (float(text.strip("<%")) for text in block.locator(".value").all_inner_texts())
    return dict(zip(block.locator(".what").all_inner_texts(), values, strict=True))


def test_articles_with_no_section_have_a_row_everywhere(visit, study):
    weights = study.export("weights").join(study.export("articles"), "id")
    largest = weights.group_by("topic").agg(pl.sum("weight")).sort("weight")["topic"][-1]
    own = weights.filter(topic=largest)
    without = own.filter(pl.col("section").is_null())["weight"].sum()

    page = visit(site_of(study, f"topic?id={largest}"))
    shares = _bars(page, "Sections")
    assert shares["No section given"] == pytest.approx(100 * without / own["weight"].sum(), abs=1)
    assert sum(shares.values()) == pytest.approx(100, abs=1)

    go(page, "sections")
    assert page.locator("thead th").first.get_attribute("title") == "No section given: 180 articles"
    assert "Not shown: 6 smaller sections" in page.locator(".axis-title").inner_text()
    table = downloaded_table(page).filter(topic=largest)
    assert {f"s{number}" for number in range(30)} <= set(table.columns)
    assert table["No section given"].item() == pytest.approx(without / 180, abs=1e-3)

    go(page, "corpus")
    counts = _bars(page, "Sections")
    assert (counts["No section given"], counts["15 other sections"]) == (180, 30)
    assert sum(counts.values()) == 240

    found = study.sections()
    assert found.summary["articles"].sum() == 240
    assert found.cells.filter(section="")["articles"].sum() == 180
    row = found.summary.filter(topic=largest).row(0, named=True)
    count = found.cells.filter(topic=largest, section="")["articles"].item()
    assert f"(no section) {count / row['articles']:.0%}" in row["sections"]


def test_related_topics_are_those_with_the_largest_shares_of_its_articles(visit, study):
    leading = study.export("weights").filter(pl.col("rank") <= 3)
    pairs = leading.join(leading, "id").filter(pl.col("topic") != pl.col("topic_right"))
    topic = pairs["topic"].mode().min()
    shared = pairs.filter(topic=topic)["topic_right"].value_counts()["count"].top_k(6)

    shares = _bars(visit(site_of(study, f"topic?id={topic}")), "Related topics")
    expected = 100 * shared.sort(descending=True) / len(leading.filter(topic=topic))
    assert list(shares.values()) == pytest.approx(expected.to_list(), abs=0.51)


def test_a_small_topic_does_not_pass_one_that_shares_more_articles():
    members = np.zeros((100, 3))
    members[:10, 0] = members[5:, 1] = members[:3, 2] = 1
    lines = Lines.of_members("category", ["own", "large", "small"], members)
    assert [other["share"] for other in related(lines)["related"][0]] == [0.5, 0.3]


def test_the_counts_of_articles_add_up(visit, tmp_path):
    days = [date(2001, 1, 1 + n % 28) for n in range(98)] + [None, date(1020, 1, 1)]
    corpus = articles(zip(days, list(THEMES) * 17, strict=False))
    empty = pl.DataFrame({"id": ["x", "y", "z"], "source": "Ledger"})
    study = build_study(tmp_path, pl.concat([corpus, empty], how="diagonal"))
    page = visit(site_of(study, "corpus"))

    assert page.locator(".figures li").first.text_content() == "100 articles modelled, of 103"
    counts = {"Articles read": ["100", "3", "103"], "Articles modelled": ["98", "1", "1", "100"]}
    for title, expected in counts.items():
        assert _block(page, title).locator("dd").all_inner_texts() == expected
    go(page, "timeline")
    assert "1 article dated far outside the rest" in page.locator(".figure-foot").inner_text()


def test_the_lists_and_the_tooltip_account_for_every_chosen_topic(visit, study):
    every = f"timeline?topics={','.join(map(str, range(TOPICS)))}"
    page = visit(site_of(study, f"{every}&period=2001-01"))
    january = study.export("timeline").filter(period="2001-01")
    assert page.locator(".reading .story").count() == (january["articles"] > 0).sum() > 8

    page.locator(".plot").focus()
    page.keyboard.press("Home")
    assert page.locator(".tip .value").count() == 20
    rest = re.search(r"4 more lines, at ([\d.]+)% or less", page.locator(".tip").inner_text())
    assert float(rest[1]) == pytest.approx(100 * january["share"].sort()[3], abs=0.051)

    go(page, every)
    page.get_by_role("button", name="Show 12 more topics").click()
    expect(page.locator(".summaries .story")).to_have_count(TOPICS)
