"""Measures of how readable topics are."""

import numpy as np
import pytest
from scipy import sparse

from newstide.tuning.evaluation import diversity, npmi


def test_coherence_and_diversity():
    counts = sparse.csr_matrix([[2, 1, 0, 1, 1], [1, 3, 0, 0, 1], [0, 0, 1, 1, 1], [0, 0, 1, 0, 0]])
    assert [npmi(np.array([[0, other]]), counts) for other in (1, 2, 3, 4)] == pytest.approx(
        [1, -1, 0, np.log(4 / 3) / np.log(2)]
    )
    assert diversity(np.array([[0, 1], [1, 2]])) == 0.75
