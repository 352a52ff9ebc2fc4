"""Terms as labels show them."""

import random

import pytest

from newstide.text.languages import load_lexicon
from newstide.text.vocabulary import learn_vocabulary


def whole(texts):
    vocabulary, _ = learn_vocabulary([texts], load_lexicon(), (1, 2), cased=True)
    return dict(vocabulary.terms.select("term", "whole").rows())


def test_a_piece_of_a_name_is_shown_whole():
    shown = whole(
        [
            f"Shares {verb} on the New York Stock Exchange after Senator Lindsey Graham spoke."
            for verb in "rose fell sank soared slid steadied".split() * 3
        ]
        + ["A storm hit New York and closed the harbour."] * 18
    )
    assert shown["york stock"] == "New York Stock Exchange"
    assert shown["new york"] == "New York"
    assert shown["lindsey graham"] == "Senator Lindsey Graham"
    assert shown["shares rose"] == "shares rose"


@pytest.mark.parametrize(
    ("text", "term", "written"),
    [
        ("Car Bomb Kills Police Officers in Libya", "bomb kills", "bomb kills"),
        ("Car Bomb Kills Police Officers in Libya", "libya", "Libya"),
        ("Talks Begin in South Korea", "south korea", "South Korea"),
        ("NEW YORK (Wire) - Ferries to New York stopped running today.", "new york", "New York"),
    ],
)
def test_headlines_and_datelines_lend_no_capitals(text, term, written):
    assert whole([text] * 5)[term] == written


def test_the_order_of_the_texts_changes_no_name():
    rng = random.Random(0)
    names = [f"Ann{letter} Lee{letter}" for letter in "bcdfghjklm"]
    texts = [
        f"They met {rng.choices(['Mayor ', ''], [4, 1])[0]}{name} by pier {rng.randrange(999)}."
        for name in names * 150
    ]
    shown = whole(texts)
    assert {shown[name.lower()].startswith("Mayor") for name in names} == {True, False}
    assert whole(rng.sample(texts, len(texts))) == shown
