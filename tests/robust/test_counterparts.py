"""Which of another fit's topics stand for each of the study's."""

import numpy as np
import pytest

from newstide.analysis.weights import merger
from newstide.numeric.arrays import unit_rows
from newstide.robust.counterparts import counterparts

A, B, C, D, E = np.eye(5)


@pytest.mark.parametrize(
    ("ours", "targets", "theirs", "expected"),
    [
        pytest.param([A, B], [0, 1], [B, C, A], [1, -1, 0], id="one to one"),
        pytest.param([A + B + C], [0], [A, B, C, D], [0, 0, 0, -1], id="split"),
        pytest.param([A], [0], [A, A + 2 * B], [0, -1], id="a neighbour is left out"),
        pytest.param([A, B, C], [0, 1, 2], [A + B + C], [-1], id="absorbed"),
        pytest.param([A, B, C], [0, 0, 0], [A + B + C], [0], id="merged, and found whole"),
        pytest.param([A, B, C, D], [0, 0, 0, 3], [A, D], [-1, 1], id="merged, and mostly lost"),
    ],
)
def test_counterparts(ours, targets, theirs, expected):
    vectors = unit_rows(np.array(ours + theirs))
    found = counterparts(vectors @ vectors.T, np.ones(len(vectors)), merger(targets)[0])
    assert found.tolist() == expected
