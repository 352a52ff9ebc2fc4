"""The Gram matrix of a tall matrix. It needs no kernel."""

import numpy as np

from newstide.numeric.arrays import Floats
from newstide.numeric.threads import blocks, thread_map


def gram(A: Floats) -> Floats:
    """Return the Gram matrix A.T @ A, with its blocks summed in float64."""
    total = np.zeros((A.shape[1], A.shape[1]))
    for part in thread_map(lambda rows: A[rows].T @ A[rows], blocks(len(A), 8192)):
        total += part
    return total
