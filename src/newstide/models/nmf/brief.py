"""The NMF weights of a brief text, from only its terms' rows of the basis and with no kernel.

`least_squares` gives the same, but takes longer to load than this takes in all.
"""

from collections.abc import Callable

import numpy as np

from newstide.models.nmf.model import MODEL
from newstide.models.protocol import TextFeatures
from newstide.models.weights import Weigher
from newstide.numeric.arrays import Floats, Ints

_MOST_STEPS, _TOLERANCE = 20_000, 1e-7


class BriefWeigher(Weigher):
    def __init__(self, basis_rows: Callable[[Ints], Floats], G: Floats) -> None:
        """G is the Gram matrix of the whole basis."""

        def transform(texts: TextFeatures) -> tuple[Floats, Floats]:
            used = np.unique(texts.counts.indices)
            B = texts.factorised[:, used] @ basis_rows(used)
            return np.array([greedy_descent(G, b) for b in B], np.float32), B

        self._model, self._transform, self._k = MODEL, transform, len(G)


def greedy_descent(G: Floats, b: Floats) -> Floats:
    """Solve for one row as `nnls` does, but always move the weight that has the furthest to go."""
    w, slope = np.zeros(len(b)), b.astype(np.float64)
    inverse = 1 / np.where(G.diagonal() > 0, G.diagonal(), np.inf)
    least = _TOLERANCE * (slope * inverse).max(initial=0)
    for _ in range(_MOST_STEPS):
        steps = np.maximum(slope * inverse, -w)
        j = np.abs(steps).argmax()
        if abs(steps[j]) <= least:
            break
        w[j] += steps[j]
        slope -= steps[j] * G[j]
    return w
