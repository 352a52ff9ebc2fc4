"""The groups that a timeline is split into."""

import numpy as np
import polars as pl

from newstide.explorer.tallies import Split


def test_small_sources_are_pooled_so_that_every_article_is_in_a_panel():
    sources = pl.Series([f"s{n}" for n in range(100) for _ in range(101 - n)])
    split = Split.by(sources, np.zeros(len(sources), int))

    assert split.names == [f"s{n}" for n in range(48)]
    assert split.pooled == 52
    assert np.bincount(split.group_of)[[0, 48]].tolist() == [101, sum(range(2, 54))]
