"""Array types, and scaling to unit length."""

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
