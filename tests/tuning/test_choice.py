"""The rule that recommends a number of topics."""

import polars as pl

from newstide.tuning.choice import choose_topics


def test_the_choice_gives_its_reasons():
    rows = [
        (5, 900, 0.20, 0.9, 0.9),
        (10, 810, 0.20, 0.9, 0.9),
        (15, 805, 0.21, 0.8, 0.8),
        (20, 800, 0.10, 0.8, 0.8),
        (40, 790, 0.30, 0.8, 0.5),
    ]
    columns = ["topics", "test_perplexity", "coherence", "diversity", "stability"]
    best, reason = choose_topics(pl.DataFrame(rows, columns, orient="row"), "test_perplexity")
    assert best == 10
    for said in ("under 0.7: 40.", "coherence: 20.", "perplexity: 5.", "more: 15."):
        assert said in reason
