"""`newstide check`: its page in Chromium, and its server."""

import re
from contextlib import ExitStack
from unittest.mock import patch

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

from newstide.curate.check_page import CheckPage
from newstide.curate.server import PageServer
from newstide.errors import NewstideError
from newstide.subjects.checker import Checker
from newstide.workspace.folder import Workspace
from support.browser import findings, serving
from support.corpus import THEMES, as_html, news
from support.processes import wait_until
from support.studies import SETTINGS, build_study

_WORDS = THEMES["health"].split()
SUBJECTS = f"""
[subjects.health]
about = "{" ".join(_WORDS[:3])}"
[subjects.asked]
query = "{_WORDS[0]} OR nevermentioned"
"""


MARKUP = "<img src=x onerror=alert(1)> (a+ [b "


@pytest.fixture(scope="module")
def articles():
    return news().with_columns(
        title=MARKUP + pl.col("title") + " " + pl.col("id"),
        text=MARKUP + pl.col("text"),
        url="javascript:alert(1)//" + pl.col("id"),
    )


@pytest.fixture(scope="module")
def _built_once(tmp_path_factory, articles):
    written = articles.with_columns(pl.col("title", "text").map_elements(as_html, pl.String))
    study = build_study(tmp_path_factory.mktemp("checked"), written, SETTINGS + SUBJECTS)
    study.to_check("health", 1)  # which stores the features that every test learns from
    return study.folder


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def started(study, subject="health", audit=None):
            page = CheckPage(Workspace(study.folder), subject, audit)
            page.start()
            return stack.enter_context(serving(PageServer(page)))

        yield started


def _answers(study):
    """Each saved answer's title and word."""
    if not (path := study.folder / "checks.csv").exists():
        return []
    return (
        pl.read_csv(path, infer_schema=False).drop_nulls("answer").select("title", "answer").rows()
    )


def _press(page, key):
    """Returns the title that was in view."""
    title = page.locator("article h2").text_content()
    page.keyboard.press(key)
    return title


def _saved(page):
    expect(page.locator("#status")).to_have_text("Saved to checks.csv")


def test_the_keys_answer_skip_and_undo(visit, serve, built):
    page = visit(serve(built).url, ready="article")
    first, second, third = (_press(page, key) for key in "yNs")
    _saved(page)
    assert _answers(built) == [(first, "yes"), (second, "no"), (third, "skip")]

    page.keyboard.press("u")
    page.keyboard.press("Control+z")
    assert [_press(page, "y"), _press(page, "n")] == [second, third]
    page.locator("#recent button").last.click()
    assert _press(page, "n") == first
    _saved(page)
    assert _answers(built) == [(second, "yes"), (third, "no"), (first, "no")]


def test_the_line_is_drawn_from_the_twentieth_answer(visit, serve, built):
    page = visit(serve(built).url, ready="article")
    for count in range(20):
        if count == 19:
            expect(page.locator("#tally")).to_contain_text("19 answers")
            expect(page.locator("#progress")).to_contain_text("No line yet")
            assert page.locator("svg").count() == 0
        text = page.locator("article").inner_text().lower()
        page.keyboard.press("y" if sum(word in text for word in _WORDS) > 2 else "n")
    expect(page.locator("svg .line")).to_have_attribute("d", re.compile(r"^M[\d.,L]+$"))
    progress = Checker(Workspace(built.folder), "health").progress()
    expect(page.locator("#statement")).to_contain_text(progress.statement)
    assert findings(page) == []


def test_answers_given_while_the_server_is_busy_outlast_a_reload_and_a_close(visit, serve, built):
    server = serve(built)
    page = visit(server.url, ready="article")
    with server.lock:
        titles = [_press(page, key) for key in "yyun"]
        page.reload()
    page.wait_for_selector("article")
    given = [(titles[0], "yes"), (titles[1], "no")]
    assert _answers(built) == given

    with server.lock:
        given += [(_press(page, "y"), "yes") for _ in range(9)]  # more than go out at once
        page.close()
    wait_until(lambda: _answers(built) == given, "the last answers")


def test_a_held_key_answers_once(visit, serve, built):
    page = visit(serve(built).url, ready="article")
    for _ in range(4):
        page.keyboard.down("y")
    _saved(page)
    assert len(_answers(built)) == 1


def test_a_click_answers_once_and_the_whole_text_outlasts_a_reload(visit, serve, built):
    page = visit(serve(built).url, ready="article")
    page.get_by_role("button", name="y Yes").dblclick()
    for key in ("Enter", "Space", "t"):
        page.keyboard.press(key)
    _saved(page)
    assert len(_answers(built)) == 1
    with page.expect_request("**/text"):
        page.reload()


def test_two_tabs_share_one_queue(visit, serve, built):
    server = serve(built)
    one, other = (visit(server.url, ready="article") for _ in range(2))
    first = _press(one, "y")
    _saved(one)
    assert _press(other, "n") == first
    second = _press(other, "y")
    _saved(other)
    assert _answers(built) == [(first, "no"), (second, "yes")]


def test_an_answer_that_cannot_be_saved_stops_the_page_until_it_is(visit, serve, built):
    page = visit(serve(built).url, ready="article")
    with patch("newstide.subjects.checks.write_atomically", side_effect=PermissionError):
        first = _press(page, "y")
        expect(page.locator("#status")).to_contain_text("Not saved")
        second = _press(page, "n")
        page.once("dialog", lambda warning: warning.accept())
        page.reload()
        expect(page.locator("#status")).to_contain_text("Not saved")
    assert _press(page, "y") == second
    _saved(page)
    assert _answers(built) == [(first, "yes"), (second, "yes")]


def test_an_articles_markup_stays_text(visit, serve, built, articles):
    page = visit(serve(built).url, ready="article")
    _press(page, "y")
    title = _press(page, "t")
    whole = articles.filter(title=title)["text"][0]
    expect(page.locator(".text")).to_have_text(whole)
    assert title.startswith(MARKUP)
    assert page.locator("img, a").count() == 0


def test_the_page_says_when_no_article_is_left(visit, serve, built, articles):
    built.check("health", dict.fromkeys(articles["id"][1:]))
    page = visit(serve(built).url, ready="article")
    assert _press(page, "y") == articles["title"][0]
    expect(page.locator("main")).to_contain_text("No article is left")


def test_an_audit_gives_no_hint_and_ends_with_its_result(visit, serve, built):
    server = serve(built, "asked", audit=5)
    page = visit(server.url, ready="article .text:not(:empty)")
    assert findings(page) == []
    sent = httpx.post(f"{server.url}update").text
    assert not re.search("nevermentioned|passage|timeline|precision", sent)
    for count, key in enumerate("ynnyn", 1):
        expect(page.locator("#tally")).to_have_text(f"{count} of 5")
        assert page.locator("svg, mark").count() == 0
        _press(page, key)
    _saved(page)
    accuracy = Checker(Workspace(built.folder), "asked").progress().accuracy
    assert "precision" in accuracy.lower()
    expect(page.locator("main")).to_contain_text(accuracy)
    assert [answer for _, answer in _answers(built)] == ["yes", "no", "no", "yes", "no"]


def test_a_stopped_audit_goes_on_with_the_same_articles(serve, built):
    server = serve(built, "asked", audit=5)
    drawn = [q["id"] for q in httpx.post(f"{server.url}update").json()["queue"]]
    reply = {"key": "a", "question": 0, "answer": "yes"}
    httpx.post(f"{server.url}answer", json={"replies": [reply]}).raise_for_status()
    server = serve(built, "asked", audit=4)
    assert [q["id"] for q in httpx.post(f"{server.url}update").json()["queue"]] == drawn[1:]


def test_impossible_answers_change_nothing(serve, built):
    url = f"{serve(built).url}answer"
    for question, answer, status in ((-1, "yes", 422), (999, "yes", 422), (0, "maybe", 400)):
        replies = [{"key": "a", "question": question, "answer": answer}]
        assert httpx.post(url, json={"replies": replies}).status_code == status
    assert _answers(built) == []


@pytest.mark.parametrize(
    ("subject", "audit", "message"),
    [("helth", None, "health"), ("asked", None, "audit"), ("asked", 0, "at least one")],
)
def test_a_mistake_is_told_before_the_page_opens(built, subject, audit, message):
    with pytest.raises(NewstideError, match=message):
        built.check_page(subject, audit, browser=False)
