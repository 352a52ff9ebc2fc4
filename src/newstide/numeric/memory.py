"""Keep memory that has been freed from adding to a large study's peak."""

import ctypes
import mmap
import sys

import numpy as np

from newstide.numeric.arrays import Ints


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, though the next stage's threads cannot use it."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def own_pages(values: Ints) -> Ints:
    """Copy a 1-D array into memory that goes back to the system as soon as the copy is freed.

    The allocator would keep the gigabytes that a large corpus's batches take, all through the fit.
    """
    if values.nbytes < 1 << 18:
        return values.copy()
    copy = np.frombuffer(mmap.mmap(-1, values.nbytes, access=mmap.ACCESS_COPY), values.dtype)
    copy[:] = values
    return copy
