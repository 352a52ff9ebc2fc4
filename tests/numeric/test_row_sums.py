"""Sums over groups of rows, by SciPy and by the kernel."""

import numpy as np
import pytest
from scipy import sparse

from newstide.numeric import row_sums


@pytest.mark.parametrize("kernel_from", [0, 10**9])
@pytest.mark.parametrize("power", [1, 2, 3])
def test_they_are_what_a_loop_gives_though_rows_repeat_and_groups_are_empty(
    kernel_from, power, monkeypatch
):
    monkeypatch.setattr(row_sums, "_KERNEL_FROM", kernel_from)
    rng = np.random.default_rng(0)
    matrix = sparse.random(50, 7, 0.3, "csr", np.float32, rng)
    rows, groups = rng.integers(50, size=80), rng.integers(1, 9, size=80)
    slow = np.zeros((10, 7))
    for row, group in zip(rows, groups, strict=True):
        slow[group] += matrix.toarray()[row] ** power

    np.testing.assert_allclose(row_sums.row_sums(matrix, rows, groups, 10, power), slow, 1e-6)
