"""Whether a topic is about one person."""

import pytest

from newstide.text.languages import given_names
from newstide.topics.people import full_name, is_person


@pytest.mark.parametrize(
    ("terms", "sample", "expected"),
    [
        (["Lincoln", "union", "Abraham Lincoln"], "", True),
        (["Nehru", "India", "Prime Minister Nehru"], "", True),
        (["Nehru", "India"], "Mr. Nehru spoke. " * 3, True),
        (["anthrax", "spores", "Senator Daschle"], "", False),
        (["rules", "law", "judge", "judge rules"], "A Judge Rules. " * 3, False),
        (["Justice Department", "Department", "Justice"], "", False),
        (["Dell", "Michael Dell", "Dell Inc"], "", False),
        (["Supreme Court", "Court", "Justice Court"], "", False),
    ],
)
def test_topics_about_one_person(terms, sample, expected):
    assert is_person(terms, given_names(), sample) == expected


@pytest.mark.parametrize(
    ("name", "uses", "expected"),
    [
        ("Zorba Quillon", (1.1, 1, 9), True),  # no list knows the name, but the text shortens it
        ("Zorba Quillon", (9, 1, 1.1), False),
        ("South China", (1.1, 1, 9), False),
        ("Morgan Stanley", (6, 6, 6), False),
    ],
)
def test_a_person_is_named_in_full_once_and_then_by_surname(name, uses, expected):
    first, last = name.split()
    counts = dict(zip(map(str.lower, (first, name, last)), uses, strict=True))
    assert is_person([last, name], given_names(), "", lambda term: counts.get(term, 0)) == expected


def test_a_german_noun_that_follows_another_is_no_surname():
    uses = {"virtuelle": 1.1, "virtuelle rechner": 1, "rechner": 9}.get
    terms = ["Rechner", "Virtuelle Rechner"]
    assert not is_person(terms, given_names(), "", uses, nouns_have_capitals=True)


def test_a_surname_gains_its_given_name():
    assert full_name(["Reid", "Sen. Reid", "told Reid", "Watch Reid", "Harry Reid"]) == "Harry Reid"
    assert full_name(["Reid", "Senate"]) == "Reid"
