"""Array types, and scaling to unit length."""

import mmap
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a SciPy CSR matrix; SciPy ships no types


def unit_rows(H: Floats) -> Floats:
    lengths = np.linalg.norm(H, axis=1, keepdims=True)
    unit: Floats = (H / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)
    return unit


def own_pages(values: Ints) -> Ints:
    """Copy a 1-D array into memory that goes back to the system as soon as the copy is freed.

    The allocator would keep the gigabytes that a large corpus's batches take, all through the fit.
    """
    if values.nbytes < 1 << 18:
        return values.copy()
    copy = np.frombuffer(mmap.mmap(-1, values.nbytes, access=mmap.ACCESS_COPY), values.dtype)
    copy[:] = values
    return copy
