"""Text, title and date from pages written for these tests."""

import json
import re
import subprocess
import sys
import tomllib
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.extraction.extract import extract, extract_pages
from newstide.extraction.markup import parse
from newstide.extraction.pagination import next_page
from newstide.settings.schema import FetchSettings
from support.pages import CHALLENGE, FRONT_PAGE, TEASER, article_page, paragraphs, story

STORY = story(count=8)
TEXT = "\n\n".join(STORY)
START, END = paragraphs(STORY[:3]), paragraphs(STORY[3:])
CHATTER = "".join(f"<div class='comment'><p>{text}</p></div>" for text in story("readers'", 40))
LINKS = "<ul>" + "<li><a href='/x'>Another story that you may want to read</a></li>" * 5 + "</ul>"


def page(body, head=""):
    return f"<html><head>{head}</head><body>{body}</body></html>".encode()


def linked_data(**fields):
    graph = {"@graph": [{"@type": "WebSite"}, {"@type": "NewsArticle", **fields}]}
    return f'<script type="application/ld+json">{json.dumps(graph)}</script>'


def test_gives_text_title_and_date():
    found = extract(article_page(STORY).encode())
    assert (found.text, found.title) == (TEXT, "Sea wall repairs run late")
    assert (found.date, found.reason) == (date(2003, 4, 5), None)


LAYOUTS = {
    "bare paragraphs": START + END,
    "line breaks in a table": f"<table><tr><td>{LINKS}<td><font>{'<br><br>'.join(STORY)}</table>",
    "a div a paragraph": "".join(f"<div class='para'>{text}</div>" for text in STORY),
    "longer comments": f"<div>{START}{END}</div><div id='comments'>{CHATTER}</div>",
    "split by adverts": f"<div><div class='part part-1'>{START}</div></div><p class='ad'>Buy</p>"
    f"<div><div class='part part-2'>{END}</div></div>",
    "misnamed wrapper": f"<form><div class='content-sidebar-wrap'>{START}{END}</div></form>{LINKS}",
    "links in the middle": f"<div>{START}{LINKS}<p>Read more: the last sitting</p>{END}</div>",
    "captions": f"<div>{START}<figure><img><div>The wall at low tide.</div></figure>{END}</div>",
    "scripts that are none": f"<div><!-- <script> -->{START}<img alt='<script>'>{END}</div>"
    "<script>write('<script>a</scr' + 'ipt>')</script>",
    "hidden text": f"<div>{START}<p style='display: none'>Not shown.</p><script>no()</script>"
    f"<template><p>Not shown.</p></template>{END}</div>",
}


@pytest.mark.parametrize("body", LAYOUTS.values(), ids=LAYOUTS)
def test_finds_the_article_in_any_layout(body):
    assert extract(page(body)).text == TEXT


def test_keeps_the_articles_own_headings_lists_quotes_and_inline_markup():
    middle = (
        "<h2 id='related-costs'>The cost</h2><ul><li>Stone</li></ul><blockquote>“No.”</blockquote>"
        "<p>A <b>bo</b>ld <a href='/x'>claim</a> <i>of</i> "
        "<span class='date'>May</span> &amp; June.</p>"
    )
    expected = [*STORY[:3], "The cost", "Stone", "“No.”", "A bold claim of May & June.", *STORY[3:]]
    assert extract(page(f"<div>{START}{middle}{END}</div>")).text.split("\n\n") == expected


INLINE = "<div class='articleInline'><p>A box on the wall's long and troubled history.</p></div>"
NYT_ERAS = {
    "1990s": f"<nyt_text>{'<p>'.join(STORY)}</nyt_text>",
    "2006": f"<div id='articleBody'>{INLINE}<NYT_TEXT>{START}{END}"
    "<nyt_author_id><p>The desk contributed.</p></nyt_author_id></NYT_TEXT></div>",
    "2010": f"<div class='articleBody'><NYT_TEXT>{paragraphs(STORY[:1])}</div>{INLINE}"
    f"<div class='articleBody'>{paragraphs(STORY[1:])}<div id='pageLinks'>1</div></NYT_TEXT></div>",
    "2012": paragraphs(STORY, "itemprop='articleBody'") + INLINE,
    "2014": f"<div>{paragraphs(STORY[:1], 'class=story-body-text')}</div>{INLINE}"
    f"<div>{paragraphs(STORY[1:], 'class=story-body-text')}</div>",
    "2018": f"<section name='articleBody'><div class='StoryBodyCompanionColumn'>{START}</div>"
    f"<div><p>A chart.</p></div><div class='StoryBodyCompanionColumn'>{END}</div></section>",
    "later": f"<section name='articleBody'>{START}<aside><p>Picks.</p></aside>{END}</section>",
    "blog": f"<div class='entry-content'><div class='w190'><p>A photo.</p></div>{START}{END}</div>",
}


@pytest.mark.parametrize("body", NYT_ERAS.values(), ids=NYT_ERAS)
def test_knows_each_era_of_the_nyt(body):
    found = extract(page(body + LINKS), "https://www.nytimes.com/2001/09/12/us/wall.html")
    assert (found.text, found.date) == (TEXT, date(2001, 9, 12))


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("", "utf-8"), ("", "utf-8-sig"), ("", "utf-16"), ("", "cp1252"), ("iso-8859-1", "cp1252")],
)
def test_reads_any_encoding(declared, encoding):
    text = ["The café’s owner said “déjà vu” of the € 5 fee.", *STORY]
    head = f"<meta charset={declared}>" if declared else ""
    assert extract(article_page(text, head=head).encode(encoding)).text == "\n\n".join(text)


def test_reads_a_short_article_in_japanese():
    text = [
        "港の委員会は、防波堤の修理がさらに二か月かかると発表した。",
        "技師たちは冬の嵐が原因だと説明している。",
    ]
    found = extract(article_page(text).encode())
    assert (found.text, found.reason) == ("\n\n".join(text), None)


@pytest.mark.parametrize(
    ("head", "body", "url", "day"),
    [
        (linked_data(datePublished="2010-03-04T23:30:00-08:00"), "", None, "2010-03-04"),
        (linked_data(datePublished="2010-03-05T01:00:00Z"), "", "/2010/03/04/a", "2010-03-04"),
        ("<meta name=pdate content=20010912>", "", None, "2001-09-12"),
        ("", "<article><time datetime=2015-06-07>Sunday</time></article>", None, "2015-06-07"),
        ("", "<p class=dateline>Published: Sept. 12, 2001</p>", None, "2001-09-12"),
        ("", "<div class=byline>By the desk, 3rd May 2011</div>", None, "2011-05-03"),
        ("", "", "/2019/nov/18/a", "2019-11-18"),
        ("", "<p class=dateline>Updated May 3, 2011</p>", None, None),
        ("<meta property=article:modified_time content=2020-01-02>", "", "/2014/09/a", None),
        ("<meta name=date content=03/04/2010>", "", None, None),
        ("<meta name=date content=2010>", "", None, None),
        ("<meta name=date content=20191119103000>", "", None, "2019-11-19"),
        ("<meta name=date content=1701011234567>", "", None, None),
        ("<meta name=date content='Monday 5, 2003'>", "", None, None),
        ("", "<p class=dateline>Issues 5 and 2003</p>", None, None),
        ("<meta name=date content=0001-01-01T00:00:00Z>", "", None, None),
        ("", "<footer><time datetime=2024-01-01>Today</time></footer>", None, None),
    ],
)
def test_the_date_is_the_publishers_day_or_none(head, body, url, day):
    found = extract(page(body + START + END, head), url and f"https://courier.example{url}")
    assert found.date == (day and date.fromisoformat(day))


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title>The wall is late - Courier</title>", "", "The wall is late"),
        (
            "<meta property=og:title content='Wall - a history'>",
            "<h1>Courier</h1>",
            "Wall - a history",
        ),
        (linked_data(headline="Q&amp;A on <i>the</i> wall"), "", "Q&A on the wall"),
        ("", "<h1>The <b>wall</b></h1>", "The wall"),
        ("", "", None),
    ],
)
def test_the_title_is_without_the_sites_name(head, body, title):
    assert extract(page(body + START + END, head)).title == title


TWO = STORY[:2]
NOT_WHOLE = {
    "challenge": (CHALLENGE, "blocked"),
    "challenge by title": (article_page(TWO, "Just a moment..."), "blocked"),
    "robot check": (
        article_page(["To go on, please confirm that you are not a robot. " * 3]),
        "blocked",
    ),
    "front page": (FRONT_PAGE, "not an article"),
    "front page by address": (
        article_page(head="<link rel=canonical href=https://courier.example/>"),
        "not an article",
    ),
    "a front that claims to be an article": (
        FRONT_PAGE.replace(
            "<title>",
            "<meta property=og:type content=article><meta name=date content=2003-04-05><title>",
        ),
        "not an article",
    ),
    "cards": (FRONT_PAGE.replace("div>", "article>"), "not an article"),
    "a blog's latest posts": (
        FRONT_PAGE.replace("div>", "article>").replace("</p>", f"</p>{END}"),
        "not an article",
    ),
    "empty": ("", "not an article"),
    "not found": (article_page(TWO, "404 Not Found"), "gone"),
    "wall": (TEASER, "teaser"),
    "wall in a box": (
        article_page(
            TWO, after="<div class=subscribe-box>This story is for subscribers only</div>"
        ),
        "teaser",
    ),
    "locked": (article_page(TWO, head=linked_data(isAccessibleForFree="False")), "teaser"),
    "short of its count": (article_page(STORY, head=linked_data(wordCount=1500)), "teaser"),
    "trails off": (article_page([*TWO, "The chairman then said that…"]), "teaser"),
    "nyt": (
        article_page([*story(count=30), "Thank you for your patience while we verify access."]),
        "teaser",
    ),
}


@pytest.mark.parametrize(("html", "outcome"), NOT_WHOLE.values(), ids=NOT_WHOLE)
def test_what_is_not_a_whole_article_says_so(html, outcome):
    found = extract(html.encode())
    assert (found.outcome, bool(found.reason)) == (outcome, True)
    assert bool(found.text) == (outcome == "teaser")


WALLS = [
    "<p>Subscribe now to continue reading.</p>",
    "<div><h3>Like what you see?</h3><p>Join the Courier club for the rest.</p></div>",
    "<p>Please sign in to view the content.</p>",
    "<p>Vil du læse videre? Bliv abonnent i dag.</p>",
    "<div class='paywall'><p>Good journalism costs money, and we need yours.</p></div>",
    "<p>Tämä on vain alku, ja loppu odottaa sinua. <a href='/subscribe?x=1'>Tule mukaan</a></p>",
    "<form><p>Ein Wort noch, bevor es weitergeht.</p><input type=password></form>",
]


@pytest.mark.parametrize("wall", WALLS)
def test_a_teaser_loses_its_notice_however_that_is_worded(wall):
    found = extract(page(f"<article><h1>Harbour</h1>{paragraphs(TWO)}{wall}</article>"))
    assert (found.outcome, found.text) == ("teaser", "\n\n".join(TWO))


LOOKALIKES = {
    "an offer in the footer": article_page(TWO, after="<footer><a href=/subscribe>Subscribe</a>"),
    "a newsletter": article_page(TWO, after="<p><a href=/subscribe>Get our newsletter</a></p>"),
    "in a paywall's wrapper": page(f"<div class=paywall>{paragraphs(TWO)}</div>").decode(),
    "a brief": article_page(STORY[:1]),
    "about robots": article_page([*STORY, "Sites now ask you to verify that you are human."]),
    "a title like a block": article_page(STORY, "Access denied to the harbour"),
    "comments need scripts": article_page(TWO * 2, after="<footer>Enable JavaScript</footer>"),
    "locked but all there": article_page(
        story(count=30), head=linked_data(isAccessibleForFree=False)
    ),
    "an offer in the menu": article_page(TWO).replace("Home", "Already a subscriber? Log in"),
    "a round-up of links": FRONT_PAGE.replace("</head>", f"{linked_data()}</head>"),
}


@pytest.mark.parametrize("html", LOOKALIKES.values(), ids=LOOKALIKES)
def test_an_article_that_only_looks_like_one_of_those_is_kept(html):
    found = extract(html.encode())
    assert found.reason is None
    assert STORY[0] in found.text


def test_a_query_can_name_an_article_at_the_root():
    assert extract(article_page(STORY).encode(), "http://courier.example/?nr=12").text == TEXT


def test_a_last_page_may_be_short_and_what_every_page_repeats_stands_once():
    head = linked_data(wordCount=260)
    parts = [STORY[:4], [STORY[0], *STORY[4:]], ["It was then adjourned."]]
    found = extract_pages([(article_page(part, head=head), None) for part in parts])
    assert (found.text, found.reason) == (f"{TEXT}\n\nIt was then adjourned.", None)


@pytest.mark.parametrize(
    ("first", "link", "follows"),
    [
        ("/a.html?hp", "<a href='/a.html?pagewanted=2&_r=1'>2</a>", True),
        ("/a?id=7", "<a href='?id=7&page=2'>Next</a>", True),
        ("/a?from=feed", "<a href='/a?page=2'>Next</a>", True),
        ("/a/", "<link rel=next href='/a/2/'>", True),
        ("/a.html", "<a href='a_2.html'>2</a>", True),
        ("/a/", "<link rel=next href='/another-story-2/'>", False),
        ("/news/1", "<a rel=next href='/news/2'>Next</a>", False),
        ("/?p=1", "<a rel=next href='/?p=2'>Next</a>", False),
        ("/a?id=7", "<a href='?id=8&page=2'>2</a>", False),
        ("/a", "<a href='//other.example/a?page=2'>2</a>", False),
        ("/a", "<a href='http://[2'>2</a>", False),
    ],
)
def test_follows_only_the_next_page_of_the_same_article(first, link, follows):
    assert bool(next_page(parse(link), [f"https://courier.example{first}"])) == follows


def test_a_relative_link_starts_from_the_page_that_has_it():
    first = "https://courier.example/a/"
    assert next_page(parse("<a href='../3/'>3</a>"), [first, f"{first}2/"]) == f"{first}3/"


_UNDER_CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from newstide.errors import NewstideError
from newstide.extraction.extract import extract
try:
    print(extract(sys.stdin.buffer.read()).outcome)
except NewstideError as error:
    print(error)
"""
HOSTILE = {
    "size": (lambda: "x" * 10_000_001, "limit of 10,000,000 bytes"),
    "tags": (lambda: "<p>x" * 200_001, "limit of 200,000 tags"),
    "nesting": (lambda: "<div>" * 1_001, "limit of 1,000 elements"),
    "vast nesting": (lambda: "<div>" * 190_000, "limit of 1,000 elements"),
    "nesting in a template": (lambda: "<template>" + "<div>" * 190_000, "limit of 1,000 elements"),
    "attributes": (lambda: f"<p {' '.join(f'a{n}' for n in range(10**6))}>", "too tangled"),
    "copied formatting": (lambda: f"<p><a title='{'x' * 10**5}'>" + "<p>x" * 20_000, "fetched"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize(("make", "said"), HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_page_is_dealt_with_under_caps_on_memory_and_time(make, said):
    run = subprocess.run(
        [sys.executable, "-c", _UNDER_CAPS], input=make().encode(), capture_output=True
    )
    assert said in run.stdout.decode(), run.stderr.decode()[-500:]


_PIECES = [
    *("<p>", "</p>", "<div class=share>", "<div>", "</div>", "<a href=/2>", "</a>", "<h1>", "<br>"),
    *(
        "<table>",
        "<td>",
        "<nyt_text>",
        "<aside>",
        "<title>",
        "<frameset>",
        "<!--",
        "\0",
        *STORY[:2],
    ),
]


@given(st.lists(st.sampled_from(_PIECES).map(str.encode) | st.binary(max_size=8), max_size=60))
def test_any_bytes_give_a_result_that_can_be_stored(pieces):
    found = extract(b"".join(pieces))
    assert found.text or found.reason
    assert b"\0" not in f"{found.text}{found.title}".encode()


def test_control_characters_reach_neither_title_nor_text():
    found = extract(article_page(["Bell\x07 and\x1b ring.", *STORY], "A \x1b[2J title").encode())
    assert (found.title, found.text) == ("A [2J title", f"Bell and ring.\n\n{TEXT}")


def test_a_root_named_like_furniture_is_not_removed():
    html = f"<html class=articleInline><body id=pageLinks><nyt_text>{START}{END}"
    assert extract(html.encode()).text == TEXT


def test_the_manuals_examples_hold():
    manual = (Path(__file__).parents[2] / "docs" / "fetching.md").read_text()
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    settings = tomllib.loads(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert settings["fetch"] == FetchSettings().model_dump()
