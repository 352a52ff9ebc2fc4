"""The data of the Words view: what it counts, and what it withholds."""

import string

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from newstide.explorer.assets import read_data
from newstide.explorer.dictionary import may_be_published
from newstide.explorer.term_counts import FEWEST_IN_A_PERIOD, Pools, encoded, moved, places
from newstide.explorer.words import word_assets
from newstide.text.lexicon import Lexicon

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def _decoded(digits, periods):
    numbers, value, shift = [], 0, 0
    for digit in map(DIGITS.index, digits):
        value, shift = value + (digit % 32 << shift), shift + 5
        if digit < 32:
            numbers.append(value)
            value = shift = 0
    row, period = [0] * periods, 0
    while numbers:
        step, several = divmod(numbers.pop(0), 2)
        period += step
        row[period] = numbers.pop(0) if several else 1
    return row


def _files(words, used, period_of):
    terms = pl.DataFrame({"term": words, "words": words})
    lemmas = pl.DataFrame(schema={"word": pl.String, "lemma": pl.String})

    def count(placed):
        return moved(sparse.csr_matrix(used), 0 * placed, placed, placed.max() // 2 + 1)

    made = word_assets(terms, Lexicon("en", [], [], lemmas), count, period_of, np.arange(len(used)))
    return {part.name: part.content for part in made}


def test_counts_are_read_back_as_they_were():
    rng = np.random.default_rng(0)
    counts = rng.choice([0, 1, 2, 31, 32, 1024, 10**6], (40, 90), p=[0.88, *[0.02] * 6])
    counts[[0, 7, -1]] = 0
    assert [_decoded(row, 90) for row in encoded(sparse.csr_matrix(counts))] == counts.tolist()


def test_counts_follow_articles_that_move_and_copies_are_counted_apart():
    rng = np.random.default_rng(0)
    used = rng.random((60, 9)) * (rng.random((60, 9)) < 0.3)
    counts, old = 0, np.zeros(60, int)
    for _ in range(3):
        period_of, is_copy = rng.integers(-1, 5, 60), rng.random(60) < 0.3
        counts += moved(sparse.csr_matrix(used), old, old := places(period_of, is_copy), 6)
        chosen = [is_copy & (period_of >= 0), *(period_of == at for at in range(5))]
        assert counts.toarray().tolist() == [(used[rows] > 0).sum(0).tolist() for rows in chosen]


@given(st.lists(st.tuples(st.integers(-1, 8), st.integers(0, 15)), min_size=1, max_size=50))
def test_no_count_covers_too_few_stories_and_a_full_period_stands_alone(placed):
    period_of, story_of = np.array(placed).T
    counted_in = Pools.of(period_of, story_of).counted_in(period_of)
    for period in range(9):
        stories = len(set(story_of[counted_in == period]))
        assert stories == 0 or stories >= FEWEST_IN_A_PERIOD
        if len(set(story_of[period_of == period])) >= FEWEST_IN_A_PERIOD:
            assert ((counted_in == period) == (period_of == period)).all()


def test_a_term_of_one_article_is_not_published():
    used = np.array([[1, 1, 1], [1, 1, 0], *[[1, 0, 0]] * 4])
    files = _files(["common", "shared", "lonely"], used, np.zeros(6, int))
    assert read_data(files["words-spellings-0"])["spelling"] == ["common", "shared"]
    assert b"lonely" not in b"".join(files.values())
    assert _files(["common"], np.ones((4, 1)), np.arange(4)) == {}


def test_a_large_vocabulary_is_in_small_files():
    rng = np.random.default_rng(0)
    words = ["".join(word) for word in rng.choice(list(string.ascii_lowercase), (12_000, 9))]
    files = _files(words, rng.random((500, len(words))) < 0.1, np.arange(500) // 5)
    sizes = list(map(len, files.values()))
    assert max(sizes) < 70_000
    assert sum(sizes) > 600_000


@pytest.mark.parametrize(
    ("public", "terms"),
    [
        (True, ["9/11", "covid-19", "5g network", "2020 election", "at&t", "web2.0", "u.s."]),
        (False, ["jo@paper.example", "home/jo", "555-867-5309", "10.0.0.12", "a1b2c3d4", "12 elm"]),
    ],
)
def test_addresses_and_keys_are_no_public_terms(public, terms):
    assert may_be_published(pl.Series(terms)).to_list() == [public] * len(terms)
