"""The large matrices of artifacts, stored without loss in a fraction of their size."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import zstandard
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.gram import gram
from newstide.numeric.threads import blocks, serial_blas, thread_map

COUNTS_FILE, BASIS_FILE = "counts.npz", "basis.npz"
_DENSE_BASIS_FILE = "basis.npy"  # release 0.1.0 stored every zero
_CELLS_PER_FRAME = 1 << 18


def save_counts(folder: Path, counts: Sparse) -> None:
    """Store a CSR matrix of whole numbers, in less than two bytes for each."""

    def frame(cells: slice) -> Ints:
        # Counts and the gaps between columns are small, so most of their bytes are zero.
        gaps = np.diff(counts.indices[cells], prepend=np.int32(0))
        numbers = np.concatenate([gaps, counts.data[cells]], dtype="<i4", casting="unsafe")
        planes = numbers.view(np.uint8).reshape(-1, 4).T.tobytes()
        return np.frombuffer(zstandard.compress(planes, 1), np.uint8)

    frames = thread_map(frame, blocks(counts.nnz, _CELLS_PER_FRAME))
    np.savez(folder / COUNTS_FILE, *frames, indptr=counts.indptr, shape=counts.shape)


def load_counts(folder: Path) -> Sparse:
    with np.load(folder / COUNTS_FILE) as stored:
        if "indices" in stored:  # as release 0.1.0 stored them
            return sparse.load_npz(folder / COUNTS_FILE)
        indptr, shape = stored["indptr"], tuple(stored["shape"])
        spans = blocks(indptr[-1], _CELLS_PER_FRAME)
        frames = [stored[f"arr_{number}"] for number in range(len(spans))]
    indices, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)

    def fill(number: int) -> None:
        planes = np.frombuffer(zstandard.decompress(frames[number].data), np.uint8).reshape(4, -1)
        gaps, data[spans[number]] = np.stack(list(planes), 1).view("<i4").reshape(2, -1)
        np.cumsum(gaps, out=indices[spans[number]])

    thread_map(fill, range(len(spans)))
    return sparse.csr_matrix((data, indices, indptr), shape)


def save_basis(folder: Path, basis: Floats) -> None:
    """Store a (terms, topics) array as its non-zero values, and one bit for each cell.

    Its Gram matrix goes with it, so that one text can be scored from a few of its rows.
    """
    basis = np.ascontiguousarray(basis)
    filled = basis != 0
    values = basis.take(np.flatnonzero(filled))
    with serial_blas():
        arrays = {"filled": np.packbits(filled), "values": values, "gram": gram(basis)}
    np.savez(folder / BASIS_FILE, shape=basis.shape, allow_pickle=False, **arrays)


def load_basis(folder: Path) -> Floats:
    if (folder / _DENSE_BASIS_FILE).exists():
        dense: Floats = np.load(folder / _DENSE_BASIS_FILE)
        return dense
    with np.load(folder / BASIS_FILE) as stored:
        values = stored["values"]
        basis = np.zeros(stored["shape"], values.dtype)
        basis.reshape(-1)[np.flatnonzero(np.unpackbits(stored["filled"]).view(bool))] = values
    return basis


class PackedBasis:
    """A stored basis, of which only the rows that are asked for are unpacked."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.gram: Floats = arrays["gram"]
        self._filled, self._values = arrays["filled"], arrays["values"]
        self._counts = np.bitwise_count(self._filled)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return None if it was stored without its Gram matrix."""
        if not (folder / BASIS_FILE).exists():
            return None
        with np.load(folder / BASIS_FILE) as stored:
            return cls(stored) if "gram" in stored else None

    def rows(self, terms: Ints) -> Floats:
        """Return the rows of these terms, which must ascend."""
        topics = len(self.gram)
        rows = np.zeros((len(terms), topics), self._values.dtype)
        passed, values_before = 0, 0
        for row, term in zip(rows, terms.tolist(), strict=True):
            byte, bit = divmod(term * topics, 8)
            values_before += int(self._counts[passed:byte].sum())
            passed = byte
            bits = np.unpackbits(self._filled[byte:], count=bit + topics).view(bool)
            first, filled = values_before + bits[:bit].sum(), bits[bit:]
            row[filled] = self._values[first : first + filled.sum()]
        return rows
