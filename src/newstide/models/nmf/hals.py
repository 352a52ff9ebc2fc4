"""One extrapolated HALS step for a block of a factor's rows."""

from typing import Any

import numpy as np

from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.kernels import kernel, summing_kernel
from newstide.numeric.nnls import inverse_diagonal
from newstide.numeric.simd import (
    LANES,
    WIDE_LANES,
    add,
    add_unfused,
    load_wide,
    maximum,
    multiply,
    store,
    subtract,
)

TILE = 2 * LANES  # rows that are swept together


@kernel
def step(
    ahead: Floats, solved: Floats, B: Floats, G: Floats, k: int, momentum: np.float32
) -> float:
    """Sweep from `ahead` to a new `solved`, then extrapolate that by `momentum` into `ahead`.

    It returns 2 <ahead, B> from before the sweep, plus the fall in squared error. Rows are
    transposed into the lanes of a tile, so that one instruction serves many of them.
    """
    width = ahead.shape[1]
    inverse = inverse_diagonal(G)
    memory = np.zeros(2 * width * TILE + 16, np.float32)
    aligned = memory[-memory.ctypes.data % 64 // 4 :]
    tile = aligned[: width * TILE].reshape(width, TILE)
    targets = aligned[width * TILE : 2 * width * TILE].reshape(width, TILE)
    total = 0.0
    for start in range(0, len(ahead), TILE):
        rows = min(TILE, len(ahead) - start)
        if rows < TILE:
            memory[:] = 0
        for lane in range(rows):
            for j in range(k):
                tile[j, lane], targets[j, lane] = ahead[start + lane, j], B[start + lane, j]
        total += 2 * _dot(tile.ravel(), targets.ravel())
        for lane in range(0, TILE, WIDE_LANES):
            _sweep(tile, targets, G, inverse, k, lane)
        total += _sum(targets.ravel())
        for lane in range(rows):
            now, last = ahead[start + lane], solved[start + lane]
            for j in range(k):
                now[j] = tile[j, lane]
            for j in range(width):
                new = now[j]
                now[j] = max(new + momentum * (new - last[j]), np.float32(0))
                last[j] = new
    return total


@kernel
def _sweep(W: Floats, B: Floats, G: Floats, inverse: Floats, k: int, lane: int) -> None:
    """Make one sweep of coordinate descent for WIDE_LANES problems, from column `lane` on.

    W and B are (padded k, TILE). For each j in turn, with slope = B[j] - G[j] @ W,
    W[j] becomes max(0, W[j] + slope * inverse[j]), and B[j] the fall in squared error.
    Coordinates are taken four at a time, because independent sums keep the processor busy.
    """

    def update(j: int, slope: Any) -> Any:
        old = load_wide(W, j, lane)
        new = maximum(add_unfused(old, multiply(slope, inverse[j])), 0)
        change = subtract(new, old)
        store(W, j, lane, new)
        store(B, j, lane, multiply(change, add(slope, subtract(slope, multiply(change, G[j, j])))))
        return change

    for j in range(0, k, 4):
        a, b = load_wide(B, j, lane), load_wide(B, j + 1, lane)
        c, d = load_wide(B, j + 2, lane), load_wide(B, j + 3, lane)
        for i in range(k):
            w = load_wide(W, i, lane)
            a = subtract(a, multiply(w, G[j, i]))
            b = subtract(b, multiply(w, G[j + 1, i]))
            c = subtract(c, multiply(w, G[j + 2, i]))
            d = subtract(d, multiply(w, G[j + 3, i]))
        change = update(j, a)
        b = subtract(b, multiply(change, G[j + 1, j]))
        c = subtract(c, multiply(change, G[j + 2, j]))
        d = subtract(d, multiply(change, G[j + 3, j]))
        change = update(j + 1, b)
        c = subtract(c, multiply(change, G[j + 2, j + 1]))
        d = subtract(d, multiply(change, G[j + 3, j + 1]))
        change = update(j + 2, c)
        update(j + 3, subtract(d, multiply(change, G[j + 3, j + 2])))


@summing_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@summing_kernel
def _sum(a: Floats) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at]
    return total


@kernel
def round_to_bfloat16(bits: Ints, halves: Ints) -> None:
    """Round a float32 matrix, given as its `bits`, in place, and copy it to `halves`."""
    for row in range(len(bits)):
        for j in range(bits.shape[1]):
            bits[row, j] = (bits[row, j] + np.uint32(0x8000)) & np.uint32(0xFFFF0000)
            halves[row, j] = bits[row, j] >> np.uint32(16)
