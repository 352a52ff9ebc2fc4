"""Latent semantic analysis: the few directions in which texts' words vary most."""

import numpy as np

from newstide.models.nmf.nndsvd import singular_vectors
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.products import Bands


def semantic_basis(
    X: Sparse, XT: Sparse | Bands, dimensions: int, rng: np.random.Generator
) -> Floats:
    """Return the leading right singular vectors of X, as (terms, dimensions) of unit length.

    XT is X transposed. There are fewer columns if X has a lower rank. The values are rounded to
    float16, so that a basis which is saved in that type gives the same features.
    """
    scaled = singular_vectors(X, XT, dimensions, rng)[1][:, :dimensions]
    lengths = np.linalg.norm(scaled, axis=0)
    real = lengths > 1e-3 * lengths[0]
    basis: Floats = scaled[:, real] / lengths[real]
    return basis.astype(np.float16).astype(np.float32)
