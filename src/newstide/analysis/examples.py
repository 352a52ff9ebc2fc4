"""The articles that show a topic best."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.ranking import top_positions

BEST_ARTICLES = 25


def strengths(weights: Sparse, projections: Floats) -> Sparse:
    """How well each article shows each topic: its weight times its cosine.

    Weight alone would favour an article with one known word, which is wholly one topic.
    """
    starts = np.arange(weights.shape[0]) * projections.shape[1]
    cosines = projections.take(np.repeat(starts, np.diff(weights.indptr)) + weights.indices)
    parts = weights.data * cosines, weights.indices, weights.indptr
    return sparse.csr_matrix(parts, weights.shape)


def best_distinct(
    rows: Ints, scores: Floats, titles: Sequence[str | None], stories: Ints, count: int
) -> list[int]:
    """The rows that score highest, one for each story. A repeated headline comes last.

    `stories` has the same number for all the copies of an article.
    """
    ranked = rows[top_positions(scores, 8 * count)]
    if len(set(stories[ranked].tolist())) < len(ranked):  # copies must not crowd out other stories
        ranked = rows[top_positions(scores, len(rows))]
        firsts = np.unique(stories[ranked], return_index=True)[1]
        ranked = ranked[np.sort(firsts)[: 8 * count]]
    seen: set[str | int] = set()
    first: list[int] = []
    again: list[int] = []
    for row in ranked.tolist():
        headline = (titles[row] or "").casefold() or row
        (again if headline in seen else first).append(row)
        seen.add(headline)
        if len(first) == count:
            break
    return (first + again)[:count]
