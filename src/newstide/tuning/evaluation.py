"""How readable a model's topics are, judged by their top terms."""

import numpy as np

from newstide.numeric.arrays import Ints, Sparse


def npmi(top_terms: Ints, counts: Sparse) -> float:
    """Return coherence: the mean normalised pointwise mutual information of pairs of top terms.

    `top_terms` is (topics, n) columns of `counts`, and two terms co-occur when a text has both. -1
    is never together, 0 is chance, and 1 is always together.
    """
    if top_terms.shape[1] < 2:
        return 0.0
    columns, positions = np.unique(top_terms, return_inverse=True)
    present = (counts[:, columns] > 0).astype(np.float64).tocsc()
    one, other = np.triu_indices(top_terms.shape[1], 1)
    scores = []
    for terms in positions.reshape(top_terms.shape):
        shares = (present[:, terms].T @ present[:, terms]).toarray() / counts.shape[0]
        together, by_chance = shares[one, other], shares[one, one] * shares[other, other]
        with np.errstate(divide="ignore", invalid="ignore"):
            score = np.log(together / by_chance) / -np.log(together)
        scores.append(np.select([together == 0, together == 1], [-1, 1], score))
    return float(np.mean(scores))


def diversity(top_terms: Ints) -> float:
    """Return the share of the top terms that are distinct, which is 1 if no topics share one."""
    return len(np.unique(top_terms)) / top_terms.size
