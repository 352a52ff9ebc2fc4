"""Whole phrases, and automatic names."""

import numpy as np
import pytest

from newstide.topics.terms import automatic_name, in_own_case, stems, whole_phrases


def falling(terms):
    return terms.split(", "), [0.9**rank for rank in range(terms.count(",") + 1)]


@pytest.mark.parametrize(
    ("terms", "shown"),
    [
        ("United, United States, States, state, treaty", "United States, treaty"),
        ("White House, White, House press, press secretary", "White House, press secretary"),
        ("Reid, Senate Majority Leader Harry Reid, Harry, vote", "Harry Reid, vote"),
        ("Acme, Acme Inc, Inc, Group Inc, anvils", "Acme, anvils"),
        ("News Corp, tabloid", "News Corp, tabloid"),
        ("General Motors Acceptance, loans", "General Motors Acceptance, loans"),
        ("政府, 政, 渡轮, 轮", "政府, 渡轮"),
    ],
)
def test_a_list_shows_each_phrase_whole_and_once(terms, shown):
    assert ", ".join(whole_phrases(*falling(terms), 12)) == shown


def test_no_phrase_of_a_list_is_part_of_another():
    rng = np.random.default_rng(0)
    words = "harbour ferry night port toll wharf".split()
    for _ in range(200):
        terms = [" ".join(rng.choice(words, rng.integers(1, 4), False)) for _ in range(12)]
        shown = [set(stems(term)) for term in whole_phrases(terms, -np.sort(-rng.random(12)), 12)]
        assert shown
        assert sum(one <= other for one in shown for other in shown) == len(shown)


@pytest.mark.parametrize(
    ("terms", "name"),
    [
        ("Laden, bin Laden, bin, tapes, tape, cave", "Bin Laden, tapes, cave"),
        ("Iran, Iranian, sanctions, Tehran", "Iran, sanctions, Tehran"),
        ("IMF, International Monetary Fund, loans", "IMF, loans"),
        ("Freddie Mac, Fannie Mae", "Freddie Mac, Fannie Mae"),
        ("iPhone, sales", "iPhone, sales"),
        ("Inc", "Inc"),
    ],
)
def test_a_name_says_nothing_twice(terms, name):
    assert automatic_name(*falling(terms)) == name


def test_a_word_is_cased_as_its_own_topic_has_it():
    sample = "Union leaders said the union would strike in Detroit. The union met in Detroit."
    assert in_own_case(["Union", "Detroit", "UAW"], sample) == ["union", "Detroit", "UAW"]
