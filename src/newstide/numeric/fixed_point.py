"""A tall matrix of values from -1 to 1, held as 16-bit integers in half the room of float32."""

from dataclasses import dataclass

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.threads import blocks, serial_blas, thread_map

DTYPE = np.int16
_ONE = np.float32(np.iinfo(DTYPE).max)
_TASK_ROWS, _CACHED_ROWS = 8192, 256


def to_fixed_point(values: Floats) -> Ints:
    return np.asarray(np.rint(np.clip(values, -1, 1) * _ONE), DTYPE)


@dataclass(frozen=True)
class FixedPointMatrix:
    """It is indexed and multiplied as an array is. Only a few rows at a time become floats."""

    integers: Ints

    def __getitem__(self, rows: Ints | slice) -> Floats:
        return self.integers[rows] / _ONE

    def __matmul__(self, vector: Floats) -> Floats:
        scaled = vector.astype(np.float32) / _ONE

        def multiply(rows: slice) -> Floats:
            part = self.integers[rows]
            pieces = (part[some].astype(np.float32) for some in blocks(len(part), _CACHED_ROWS))
            return np.concatenate([np.vecdot(piece, scaled) for piece in pieces])

        with serial_blas():
            return np.concatenate(thread_map(multiply, blocks(len(self.integers), _TASK_ROWS)))

    def __rmatmul__(self, matrix: Sparse) -> Floats:
        columns = matrix.tocsc()
        spans = blocks(len(self.integers), _TASK_ROWS)
        product: Floats = np.sum(thread_map(lambda rows: columns[:, rows] @ self[rows], spans), 0)
        return product
