"""Ranking the topics within each article."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from newstide.analysis.weights import heaviest
from newstide.numeric.row_tops import top_of_rows


@given(st.integers(0, 1000), st.integers(1, 5))
def test_top_of_rows_against_sorting(seed, count):
    dense = np.random.default_rng(seed).integers(0, 4, (20, 7)).astype(np.float32)
    ranks = np.argsort(np.argsort(-dense, kind="stable"))
    for top in (top_of_rows, heaviest):
        assert (top(sparse.csr_matrix(dense), count).toarray() == dense * (ranks < count)).all()
