"""Tables for kernels: an open-addressing hash table of 64-bit keys, and a plain lookup.

The kernels in `text/` are handed every array that they fill. Numba takes longer to compile one
allocation, copy or slice assignment than a whole loop.
"""

import numpy as np

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel

EMPTY = -1
HASH_START = 0x4BF29CE484222325
_SPREAD = 0x1E3779B97F4A7C15


def empty_table(keys: int, dtype: type[np.integer] = np.int64) -> Ints:
    """Return a table that so many keys leave at least half empty. Its size is a power of two."""
    return np.full(1 << max(2 * int(keys) - 1, 15).bit_length(), EMPTY, dtype)


def looked_up(table: Ints, numbers: Ints) -> Ints:
    """Return `table[numbers]`, for numbers from 0. NumPy would first copy them to 64 bits."""
    found = np.empty(len(numbers), table.dtype)
    _look_up(table, numbers, found)
    return found


@kernel
def _look_up(table: Ints, numbers: Ints, found: Ints) -> None:
    for at in range(len(numbers)):
        found[at] = table[np.uint32(numbers[at])]


@kernel
def mix(state: int, value: int | np.int64) -> int:
    """Fold one more value into a running hash. The result is never negative, so never EMPTY."""
    product = np.uint64(state ^ value) * np.uint64(_SPREAD)
    return np.int64((product ^ (product >> np.uint64(29))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def find_slot(table: Ints, key: int | np.int64) -> int:
    """Return the slot that holds `key`, or else the EMPTY one where it belongs."""
    mask = len(table) - 1
    slot = ((key * _SPREAD) >> 32) & mask
    while table[slot] != key and table[slot] != EMPTY:
        slot = (slot + 1) & mask
    return int(slot)
