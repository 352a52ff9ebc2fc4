"""Seeded random matrices."""

import numpy as np
from scipy import sparse


def random_sparse(rows, columns, seed=0, density=0.1):
    return sparse.random(rows, columns, density, "csr", np.float32, np.random.default_rng(seed))
