"""Stored matrices come back exactly, also those of release 0.1.0."""

import numpy as np
import pytest
from scipy import sparse

from newstide.stores import matrices
from newstide.stores.matrices import PackedBasis, load_basis, load_counts, save_basis, save_counts


def save_as_released(folder, counts):
    sparse.save_npz(folder / "counts.npz", counts, compressed=False)


@pytest.mark.parametrize("save", [save_counts, save_as_released])
@pytest.mark.parametrize("density", [0, 0.0001, 0.002])
def test_counts_come_back_exactly(tmp_path, monkeypatch, save, density):
    monkeypatch.setattr(matrices, "_CELLS_PER_FRAME", 1000)
    counts = sparse.random(30, 100_000, density, "csr", np.float32, np.random.default_rng(0))
    counts.data = np.ceil(1_000_000 * counts.data**20) + 1
    save(tmp_path, counts)
    found = load_counts(tmp_path)
    assert (found.shape, found.dtype) == (counts.shape, counts.dtype)
    assert (found != counts).nnz == 0


@pytest.mark.parametrize("save", [save_basis, lambda at, basis: np.save(at / "basis.npy", basis)])
@pytest.mark.parametrize("least", [0, 0.9, 1])
def test_a_basis_comes_back_exactly(tmp_path, save, least):
    basis = np.random.default_rng(0).random((7, 101), np.float32).T
    save(tmp_path, basis := basis * (basis >= least))
    np.testing.assert_array_equal(load_basis(tmp_path), basis, strict=True)
    packed = PackedBasis.load(tmp_path)
    assert (packed is not None) == (save is save_basis)
    if packed:
        np.testing.assert_allclose(packed.gram, basis.T @ basis, rtol=1e-5)
        for terms in ([], [0, 1, 2, 57, 100], range(101)):
            terms = np.array(terms, np.int32)
            np.testing.assert_array_equal(packed.rows(terms), basis[terms], strict=True)
