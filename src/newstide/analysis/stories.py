"""What a spike was about: its distinguishing terms, and the articles that explain it."""

from collections.abc import Sequence

import numpy as np

from newstide.analysis.examples import best_distinct
from newstide.analysis.spikes import Spike
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.ranking import column_of, top_positions
from newstide.topics.terms import distinct_phrases

_ARTICLES, _TERMS = 5, 6


def explain(
    spike: Spike,
    weights: Sparse,
    keywords: Sparse,
    period_of: Ints,
    titles: Sequence[str | None],
    stories: Ints,
    terms: Sequence[str],
    usual: Sparse,
) -> tuple[list[str], list[int]]:
    """The terms that set a spike apart from the rest of its topic, and its articles' rows.

    `keywords` has each article's highest TF-IDF values, and `usual` a column of their means for
    each topic. `stories` has the same number for all the copies of an article.
    """
    rows, values = column_of(weights, spike.column)
    inside = (period_of[rows] >= spike.start) & (period_of[rows] <= spike.end)
    chosen = np.flatnonzero(inside)
    chosen = chosen[np.unique(stories[rows[chosen]], return_index=True)[1]]
    chosen = chosen[top_positions(values[chosen], 200)]
    rows, values = rows[chosen], values[chosen]
    # SciPy's own indexing costs more than all the rest of this function.
    lengths = keywords.indptr[rows + 1] - keywords.indptr[rows]
    user = np.repeat(np.arange(len(rows)), lengths)
    at = np.arange(len(user)) + (keywords.indptr[rows + 1] - np.cumsum(lengths))[user]
    columns, position = np.unique(keywords.indices[at], return_inverse=True)
    here = np.bincount(position, keywords.data[at] * values[user]) / values.sum()
    usual_terms, usual_values = column_of(usual, spike.column)
    elsewhere = usual_values[np.searchsorted(usual_terms, columns)]
    # Each term's part in the divergence of the spike from the topic as a whole.
    surprise: Floats = here * np.log1p(here / (elsewhere + 1e-3))
    shared = surprise * np.where(np.bincount(position) > 1, 1, 0.1)
    top = top_positions(shared, 5 * _TERMS)
    phrases = distinct_phrases([terms[c] for c in columns[top]], shared[top].tolist(), _TERMS)
    typical = np.bincount(user, keywords.data[at] * shared[position], len(rows)).astype(float)
    return phrases, best_distinct(rows, typical * np.sqrt(values), titles, stories, _ARTICLES)
