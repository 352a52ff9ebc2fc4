"""The search for the text that shows a topic best, against a slow and obvious one."""

import math
import re

import numpy as np
import polars as pl
import pytest

from newstide.text import passages

WORDS = "war War, ward wars vaccine Vaccines. health care health-care 中国 the —".split()
# Each term, and the expression that finds it among lower-case words between spaces.
TERMS = {
    "war": " war(?= )",
    "vaccine": " vaccine",
    "health care": " health care",
    "中国": "中国",
    "absent": " absent",
}


def strength(text, terms, weights):
    plain = re.sub(r"\W+", " ", f" {text.lower()} ")
    counts = [len(re.findall(TERMS[term], plain)) for term in terms]
    return sum(w * (1 + math.log(n)) for w, n in zip(weights, counts, strict=True) if n)


@pytest.mark.parametrize("batch_bytes", [1, 300, 1 << 19])
def test_the_strongest_text_is_the_first_with_the_highest_sum(batch_bytes, monkeypatch):
    monkeypatch.setattr(passages, "_SEARCHED_AT_ONCE", batch_bytes)
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(12), rng.integers(1, 6, 12))
    texts = [" ".join(rng.choice(WORDS, rng.integers(9))) for _ in owners]
    asked = pl.DataFrame(
        {
            "owner": rng.integers(12, size=40),
            "terms": [rng.choice(list(TERMS), 2, replace=False).tolist() for _ in range(40)],
            "weights": rng.random((40, 2)).tolist(),
        }
    )
    expected = [
        max(np.flatnonzero(owners == owner), key=lambda at: strength(texts[at], terms, weights))
        for owner, terms, weights in asked.rows()
    ]
    assert passages.strongest(pl.Series(texts), owners, asked).tolist() == expected


def test_a_snippet_may_start_after_any_sentence_but_not_after_an_abbreviation():
    text = "Mr. Li met Mrs. Roe in the U.S. today. “Why?” 他来了。好"
    assert passages.openings(text) == [text, "“Why?” 他来了。好", "他来了。好", "好"]
