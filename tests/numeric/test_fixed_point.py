import numpy as np
from scipy import sparse

from newstide.numeric.fixed_point import FixedPointMatrix, to_fixed_point


def test_it_gives_what_the_floats_do():
    rng = np.random.default_rng(0)
    values = rng.uniform(-1, 1, (9000, 7)).astype(np.float32)
    values[0, :2] = 1, -1
    matrix, rows = FixedPointMatrix(to_fixed_point(values)), np.array([8999, 0, 3])
    vector, left = rng.normal(size=7), sparse.random(4, 9000, 0.002, "csr", np.float32, 0)
    np.testing.assert_allclose(matrix[rows], values[rows], atol=2e-5, strict=True)
    np.testing.assert_allclose(matrix @ vector, values @ vector, atol=2e-4)
    np.testing.assert_allclose(left @ matrix, left @ values, atol=2e-4)
