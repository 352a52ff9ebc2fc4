"""Picking the largest values, against a full sort."""

import numpy as np
import pytest
from scipy import sparse

from newstide.numeric.ranking import top_positions
from newstide.numeric.row_tops import top_of_rows


@pytest.mark.parametrize("count", [1, 4, 50])
def test_the_largest_positive_values_are_kept_and_ties_go_to_the_earlier(count):
    dense = np.random.default_rng(0).integers(-3, 4, (40, 30)).astype(np.float32)
    dense[7] = 0
    expected = np.zeros_like(dense)
    for row, kept in zip(dense, expected, strict=True):
        best = sorted(np.flatnonzero(row > 0), key=(-row).__getitem__)[:count]
        assert top_positions(row, count).tolist() == best
        kept[best] = row[best]
    np.testing.assert_array_equal(top_of_rows(sparse.csr_matrix(dense), count).toarray(), expected)
