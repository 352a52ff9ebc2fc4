"""The page's search boxes, in Chromium."""

from datetime import date

import polars as pl
import pytest
from playwright.sync_api import expect

from support.browser import go, site_of
from support.corpus import THEMES, articles, as_html
from support.studies import build_study

TITLES = [
    *("Ground Zero\u2019s future", "Zero hour on the ground", "The C.I.A.\u2019s <b>chief</b>"),
    *("CIA officials", "Special officials", "Ciao, U.S.A.", "U. S. troops", "美国CIA局长"),
    *(
        "市バスの運賃",
        "パスポート",
        "ﾊﾞｽ停",
        "काम की बात",
        "कम बारिश",
        "कामना",
        "서울에서",
        "Мой дом",
    ),
    *(
        "Łódź votes",
        "Tromsø, Đakovo, Diyarbak\u0131r",
        "Große Straße",
        "Café (9/11) costs $5",
    ),
    *("COVID-19 e-mail", "O\u2019Brien pays 1,000", "We'll win 1,000,000 at 2-1", "C++ or C#"),
]
# Each query, and what is highlighted in each title that it finds.
FOUND = {
    "CIA": ["C.I.A.", "CIA", "CIA"],
    "c.i.a.": ["C.I.A.", "CIA", "CIA"],
    "cia*": ["C.I.A.", "CIA", "CIA", "Ciao"],
    "US": ["U. S."],
    "official": [],
    "zero ground": ["Ground|Zero", "Zero|ground"],
    "zero's": ["Zero\u2019s"],
    '"ground zero"': ["Ground Zero"],
    "“the ground": ["the ground"],
    "chief <b>": ["b|chief|b"],
    "バス": ["バス", "ﾊﾞｽ"],
    "ハス": [],
    "काम": ["काम"],
    "서울": ["서울"],
    "мои": [],
    "lodz": ["Łódź"],
    "tromso dakovo DIYARBAKIR": ["Tromsø|Đakovo|Diyarbak\u0131r"],
    "strasse": ["Straße"],
    "café - 9/11": ["Café|9/11"],
    "email covid19": ["COVID-19|e-mail"],
    "covid": ["COVID"],
    "obrien": ["O\u2019Brien"],
    "1000": ["1,000"],
    "well win": [],
    "21 win": [],
    "C%2B%2B": ["C++"],
    "$": ["$"],
    "[\\": [],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = articles([(date(2001, 9, 11), theme) for theme in THEMES] * 40)
    titles = [*map(as_html, TITLES), *corpus["title"][len(TITLES) :]]
    corpus = corpus.with_columns(title=pl.Series(titles))
    corpus[0, "text"] = None
    settings = '[text]\nkind = "headline"\ndrop_duplicates = false\n'
    return build_study(tmp_path_factory.mktemp("search"), corpus, settings)


def test_whole_words_match_and_are_highlighted(visit, study):
    page = visit(site_of(study, "articles"))
    marks = "all => all.map(a => [...a.children].map(mark => mark.textContent).join('|'))"
    for query, found in FOUND.items():
        go(page, f"articles?q={query}")
        assert sorted(page.locator(".headline").evaluate_all(marks)) == sorted(found), query
        assert set(page.locator(".headline").all_text_contents()) <= set(TITLES)
        assert page.locator(".headline :not(mark)").count() == 0
    assert "Only titles are searched" in page.get_by_role("status").inner_text()

    go(page, "corpus")
    assert page.locator(".figures b").nth(1).inner_text() == ">99%"


def test_a_word_that_is_being_typed_finds_what_it_begins(visit, study):
    page = visit(site_of(study, "articles"))
    box = page.get_by_role("searchbox")
    box.fill("offic")
    expect(page.locator("mark")).to_have_text(["officials"] * 2)
    assert (box.input_value(), page.url.rpartition("?")[2]) == ("offic", "q=offic*")

    box.fill("cia")
    expect(page.locator("mark")).to_have_count(3)


def test_topics_are_found_by_the_last_term_that_they_show(visit, built):
    page = visit(site_of(built, "topic?id=0"))
    name = page.locator("main h2").inner_text()
    terms = page.locator(".side .block").first.locator(".what").all_inner_texts()
    assert len(terms) > 8  # more than a tile or a summary lists

    go(page, f'topics?q="{terms[-1]}"')
    assert page.locator(".tile", has_text=name).locator(".tile-terms mark").count() > 0
    go(page, "topics?q=nthra")
    assert page.locator(".tile").count() == 0
    go(page, "timeline")
    page.get_by_label("Search topics").fill(f'"{terms[-1]}"')
    expect(page.locator(".pick", has_text=name)).to_be_visible()
