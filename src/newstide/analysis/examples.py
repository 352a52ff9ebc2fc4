"""The articles that show a topic best."""

from collections.abc import Sequence

import numpy as np

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.ranking import top_positions

BEST_ARTICLES = 25


def strengths(weights: Sparse, projections: Floats, merge: Sparse) -> Sparse:
    """Weight times cosine with the topic, by column.

    Weight alone would favour an article with one known word, which is wholly one topic.
    """
    product = weights.copy()
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    product.data = weights.data * projections[rows, weights.indices]
    return (product @ merge).tocsc()


def best_distinct(
    rows: Ints, scores: Floats, titles: Sequence[str | None], count: int
) -> list[int]:
    """The rows that score highest. One that repeats a better one's headline comes last."""
    seen: set[str | int] = set()
    first: list[int] = []
    again: list[int] = []
    for row in rows[top_positions(scores, 8 * count)].tolist():
        headline = (titles[row] or "").casefold() or row
        (again if headline in seen else first).append(row)
        seen.add(headline)
    return (first + again)[:count]
