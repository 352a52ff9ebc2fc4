"""How much of an article's text its card gives away."""

import numpy as np
import polars as pl
import pytest

from newstide.explorer.cards import Cards, link_changes, local_cards, public_passages
from newstide.stores.articles import complete
from newstide.text.cleaning import snippet


def _words(count):
    return " ".join(f"w{number:03}" for number in range(count))


def _selected(**fields):
    article = complete(pl.DataFrame({"id": "a", **fields}))
    return article.with_columns(snippet=snippet(pl.coalesce("summary", "text")))


def _card(snippets=True, **fields):
    articles = _selected(**fields)
    return Cards(articles, link_changes(articles), snippets, b"")[[0]].row(0, named=True)


@pytest.mark.parametrize("length", [2, 9, 30, 49, 80])
@pytest.mark.parametrize("fields", [["text"], ["summary"], ["text", "summary"]])
def test_a_short_text_gives_half_of_itself(fields, length):
    card = _card(title="Tides", **dict.fromkeys(fields, _words(length)))
    assert card["snippet"] in [f"{_words(length // 2 - fewer)}…" for fewer in (0, 1)]


@pytest.mark.parametrize("length", [10, 250])
def test_so_does_a_text_with_no_spaces(length):
    text = "".join(chr(0x4E00 + number) for number in range(length))
    shown = _card(text=text)["snippet"].removesuffix("…")
    assert text.startswith(shown)
    assert 0.45 * length <= len(shown) <= length / 2


def test_a_text_of_one_letter_has_no_snippet():
    assert _card(text="a")["snippet"] is None


def test_a_long_text_keeps_its_whole_snippet_title_and_summary():
    assert _card(text=_words(200))["snippet"] == f"{_words(47)}…"
    card = _card(text=_words(200), summary="In brief.", title=_words(40))
    assert (card["title"], card["snippet"]) == (_words(40), "In brief.")


@pytest.mark.parametrize("fields", [["title"], ["title", "text"], ["title", "summary", "text"]])
def test_a_headline_is_whole_but_a_text_filed_as_a_title_is_not(fields):
    for length, title in {12: _words(12), 40: f"{_words(20)}…"}.items():
        card = _card(**dict.fromkeys(fields, _words(length)))
        assert (card["title"], card["snippet"]) == (title, None)


def test_snippets_can_be_withheld_but_the_local_page_shows_them_whole():
    assert _card(snippets=False, text=_words(200))["snippet"] is None
    assert local_cards(_selected(text=_words(9)))["snippet"].item() == _words(9)


def test_an_articles_passages_stop_at_half_of_its_text():
    first, second, third = (" ".join([word] * 10) for word in ("one", "two", "three"))
    passages = pl.Series([first, second, third, first, None, "See /home/jane/notes.txt now"])
    cards = pl.DataFrame({"row": [0, 0, 0, 0, 1, 1], "words": 60, "snippet": "a b c d e"})

    shown = public_passages(passages, cards).to_list()
    assert shown == [first, second, None, first, None, "See [local path] now"]


def test_links_that_are_carried_over_are_judged_as_if_afresh():
    urls = [None, "ftp://example.org/a", "https://example.org/2020/tides?page=2"]
    urls += [f"https://example.org/show.php?ref2=k9Xq7Lm2Zp4{n % 3}&n={n % 2}" for n in range(6)]
    urls += [f"https://example.org/a8Kq2Lm9Zx7Pw4Rt6Yb3Nc5Vd1/story-{n}" for n in range(2)]
    ids = [*(url or "/home/me/a.txt" for url in reversed(urls))]
    articles, rng = pl.DataFrame({"id": ids, "url": urls}), np.random.default_rng(0)
    carried, verdicts = link_changes(articles), set()
    for _ in range(12):
        some = articles.filter(rng.random(len(articles)) < 0.7)
        carried = link_changes(some, carried)
        assert carried.equals(link_changes(some))
        verdicts |= set(carried["hash", "link", "differs"].rows())
    assert len(verdicts) > len(articles)  # so some verdict depended on the other articles
