"""An open-addressing hash table of 64-bit keys, for use inside kernels."""

import numpy as np

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel

EMPTY = -1
HASH_START = 0x4BF29CE484222325
_SPREAD = 0x1E3779B97F4A7C15


@kernel
def mix(state: int, value: int) -> int:
    """Fold one more value into a running hash. The result is never negative, so never EMPTY."""
    product = np.uint64(state ^ value) * np.uint64(_SPREAD)
    return np.int64((product ^ (product >> np.uint64(29))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def table_size(keys: int) -> int:
    """Return the power of two that keeps a table of this many keys at most half full."""
    size = 16
    while size < 2 * keys:
        size *= 2
    return size


@kernel
def find_slot(table: Ints, key: int) -> int:
    """Return the slot that holds `key`, or else the EMPTY one where it belongs."""
    mask = len(table) - 1
    slot = ((key * _SPREAD) >> 32) & mask
    while table[slot] != key and table[slot] != EMPTY:
        slot = (slot + 1) & mask
    return slot
