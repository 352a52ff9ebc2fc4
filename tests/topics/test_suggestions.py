"""Reasons to drop a topic."""

import numpy as np
import pytest

from newstide.topics.suggestions import suggestion


@pytest.mark.parametrize(
    ("terms", "share", "articles", "advice"),
    [
        ("subscribe newsletter inbox", 0.05, 500, "boilerplate"),
        ("people time year", 0.4, 500, "too generic"),
        ("comet orbit tail", 0.001, 2, "rests on about 2 articles"),
        ("comet orbit tail", 0.01, 500, ""),
    ],
)
def test_suggestions_give_their_reason(terms, share, articles, advice):
    weights, shares = np.full(3, 0.15), np.full(3, share)
    said = suggestion(terms.split(), weights, shares, np.ones(articles), ["A"], {"A": 1.0})
    assert advice in said
    assert bool(said) == bool(advice)
