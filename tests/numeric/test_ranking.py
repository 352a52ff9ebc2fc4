"""Picking the largest values, against a full sort."""

import numpy as np
import pytest
from scipy import sparse

from newstide.numeric.ranking import top_of_columns, top_positions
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


@pytest.mark.parametrize("rows", [1, 7, 40, 1000])
def test_the_top_of_columns_is_that_of_each_column_alone(rows):
    rng = np.random.default_rng(rows)
    matrix = rng.integers(0, 9, (rows, 6)) * (rng.random((rows, 6)) < [0, 0.01, 0.1, 0.5, 1, 1])
    matrix = matrix.astype(np.float32)
    expected = [top_positions(column, 5).tolist() for column in matrix.T]
    assert [top.tolist() for top in top_of_columns(matrix, 5)] == expected
