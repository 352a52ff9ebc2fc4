"""What a spike was about: its distinguishing terms, and the articles that explain it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from newstide.analysis.examples import best_distinct
from newstide.analysis.spikes import Spike
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.ranking import column_of, top_positions
from newstide.numeric.threads import streamed_map
from newstide.topics.terms import distinct_phrases

_ARTICLES, _TERMS = 5, 6

_Explanation = tuple[list[str], list[int]]  # terms, and the rows of articles


class _Line(NamedTuple):
    """The articles that a line leads."""

    rows: Ints
    weights: Floats
    period_of: Ints
    mean_keywords: Floats


@dataclass(frozen=True)
class SpikeExplainer:
    weights: Sparse  # CSC: each line's weights in the articles that it leads
    keywords: Sparse  # each article's highest TF-IDF values
    period_of: Ints
    titles: Sequence[str | None]
    stories: Ints  # the same number for all the copies of an article
    terms: Sequence[str]

    def explain(self, spikes: Sequence[Spike]) -> Iterator[_Explanation]:
        """For each spike, the terms that set it apart from the rest of its line, and its rows."""
        runs = [list(own) for _, own in groupby(spikes, lambda spike: spike.column)]
        lines = streamed_map(self._line, [own[0].column for own in runs])
        for own, line in zip(runs, lines, strict=True):
            yield from (self._story(spike, line) for spike in own)

    def _line(self, column: int) -> _Line:
        rows, values = column_of(self.weights, column)
        means = self.keywords[rows].T @ values * (1 / (values.sum() + 1e-9))
        return _Line(rows, values, self.period_of[rows], means)

    def _story(self, spike: Spike, line: _Line) -> _Explanation:
        keywords, stories, rows, values = self.keywords, self.stories, line.rows, line.weights
        chosen = np.flatnonzero((line.period_of >= spike.start) & (line.period_of <= spike.end))
        chosen = chosen[np.unique(stories[rows[chosen]], return_index=True)[1]]
        chosen = chosen[top_positions(values[chosen], 200)]
        rows, values = rows[chosen], values[chosen]
        # SciPy's own indexing costs more than all the rest of this function.
        lengths = keywords.indptr[rows + 1] - keywords.indptr[rows]
        owners = np.repeat(np.arange(len(rows)), lengths)
        at = np.arange(len(owners)) + (keywords.indptr[rows + 1] - np.cumsum(lengths))[owners]
        columns, position = np.unique(keywords.indices[at], return_inverse=True)
        tfidf = keywords.data[at]
        here = np.bincount(position, tfidf * values[owners]) / values.sum()
        # Each term's part in the divergence of the spike from the topic as a whole.
        surprise: Floats = here * np.log1p(here / (line.mean_keywords[columns] + 1e-3))
        shared = surprise * np.where(np.bincount(position) > 1, 1, 0.1)
        top = top_positions(shared, 5 * _TERMS)
        terms = [self.terms[column] for column in columns[top].tolist()]
        phrases = distinct_phrases(terms, shared[top].tolist(), _TERMS)
        typical = np.bincount(owners, tfidf * shared[position], len(rows)).astype(float)
        return phrases, best_distinct(
            rows, typical * np.sqrt(values), self.titles, stories, _ARTICLES
        )
