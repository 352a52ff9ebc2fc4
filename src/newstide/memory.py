"""Keep freed memory for reuse, and return it to the system only after a large step.

A stage frees and takes arrays of the same sizes again and again, and a fresh page can cost more
than the work that is done on it.
"""

import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Set the allocators of a process that is newstide's own, before it imports Polars."""
    # Polars' jemalloc would give back every block of 8 MiB or more at once.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "oversize_threshold:0")
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)  # what one thread frees, any other can use
        if glibc.mallopt(_M_MMAP_THRESHOLD, 256 << 20):  # an old glibc refuses so much
            glibc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def return_freed_memory() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    return libc if hasattr(libc, "malloc_trim") else None
