"""Each intrinsic against NumPy."""

import numpy as np
import pytest

from newstide.numeric import simd
from newstide.numeric.kernels import kernel
from newstide.numeric.simd import LANES, WIDE_LANES, WIDEST, padded, padded_zeros


def random(rows, columns):
    return padded(np.random.default_rng(0).standard_normal((rows, columns)))


def as_bfloat16(matrix):
    """Return the upper halves of the values, and the values that those stand for."""
    bits = matrix.view(np.uint32)
    return (bits >> 16).astype(np.uint16), (bits & 0xFFFF0000).view(np.float32)


@kernel
def _combine(matrix, out):
    simd.prefetch(matrix, 1, LANES)
    a, b = simd.load(matrix, 0, LANES), simd.load(matrix, 1, LANES)
    simd.store(out, 0, 0, simd.add(a, b))
    simd.store(out, 1, 0, simd.subtract(a, b))
    simd.store(out, 2, 0, simd.multiply(a, b))
    simd.store(out, 3, 0, simd.maximum(a, b))
    simd.store(out, 4, 0, simd.add_unfused(a, simd.multiply(a, b)))
    simd.store(out, 5, 0, simd.broadcast(0.1))
    simd.store(out, 6, 0, simd.maximum(simd.multiply(a, 2.5), 0))
    return simd.sum_lanes(a)


@kernel
def _double_wide(matrix, out):
    simd.store(out, 1, LANES, simd.multiply(simd.load_wide(matrix, 2, LANES), 2))


@kernel
def _add_rows(out, row, columns, dense, indices, scales, span):
    simd.add_rows(out, row, columns, dense, indices, scales, span)


@pytest.mark.parametrize(("dtype", "width"), [(np.float32, 48), (np.uint16, 64)])
def test_padded_rows_are_whole_cache_lines(dtype, width):
    zeros = padded_zeros(3, 33, dtype)
    assert (zeros.shape, zeros.ctypes.data % 64, zeros.any()) == ((3, width), 0, False)


def test_arithmetic_is_exactly_numpys():
    matrix, out = random(2, 2 * LANES), padded_zeros(7, LANES)
    a, b = matrix[:, LANES:]
    assert _combine(matrix, out) == pytest.approx(a.sum(dtype=float), abs=1e-5)
    tenths = np.full(LANES, 0.1, np.float32)
    expected = [a + b, a - b, a * b, np.maximum(a, b), a + a * b, tenths, np.maximum(a * 2.5, 0)]
    np.testing.assert_array_equal(out, expected)


def test_a_wide_vector_is_read_from_either_type_and_written_in_its_place_only():
    halves, matrix = as_bfloat16(random(3, 4 * LANES))
    expected = np.zeros_like(matrix)
    expected[1, LANES : LANES + WIDE_LANES] = 2 * matrix[2, LANES : LANES + WIDE_LANES]
    for source in (matrix, halves):
        _double_wide(source, out := np.zeros_like(matrix))
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("width", range(LANES, WIDEST + 1, LANES))
@pytest.mark.parametrize("span", [(0, 0), (3, 4), (5, 40)])
def test_add_rows_equals_a_product(width, span):
    rng, (halves, dense) = np.random.default_rng(1), as_bfloat16(random(9, WIDEST + 2 * LANES))
    indices, scales = rng.integers(9, size=40, dtype=np.int32), rng.random(40, np.float32)
    columns, used = slice(LANES, LANES + width), slice(*span)
    expected = np.ones((3, dense.shape[1]))
    expected[1, columns] += scales[used].astype(float) @ dense[indices[used], columns]
    for source in (dense, halves):
        out = np.ones(expected.shape, np.float32)
        _add_rows(out, 1, (columns.start, columns.stop), source, indices, scales, span)
        np.testing.assert_allclose(out, expected, atol=1e-5)
