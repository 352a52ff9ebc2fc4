"""The best articles and the spikes of any lines, whether topics or not."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from newstide.analysis.examples import BEST_ARTICLES, best_distinct
from newstide.analysis.lines import SPIKES
from newstide.analysis.spikes import Spike
from newstide.analysis.stories import explain
from newstide.numeric.arrays import Ints, Sparse
from newstide.numeric.ranking import column_of
from newstide.workspace.scores import Scores


def best_articles(scores: Scores, strength: Sparse, period_of: Ints) -> pl.Series:
    """Each line's best rows. `strength` is CSC, and says how well each article shows each line."""
    titles, stories = scores.selection.titles, scores.selection.stories
    best = []
    for column in range(strength.shape[1]):
        rows, values = column_of(strength, column)
        # A dot needs a date, so an undated article comes after every dated one.
        values = np.where(period_of[rows] >= 0, values, values * 1e-9)
        best.append(best_distinct(rows, values, titles, stories, BEST_ARTICLES))
    return pl.Series("best", best, pl.List(pl.Int64))


@dataclass(frozen=True)
class FoundSpikes:
    """The spikes of some lines, tested as one family, and what is needed to explain them."""

    scores: Scores
    period_of: Ints
    spikes: list[Spike]
    main: Sparse  # each line's weights where it leads
    usual: Sparse  # the mean keywords of those articles

    @classmethod
    def of(
        cls,
        scores: Scores,
        weights: Sparse,
        leading: Sparse,
        period_of: Ints,
        overlapping: bool = False,
    ) -> Self:
        with ThreadPoolExecutor(1) as pool:
            meanwhile = pool.submit(_usual_keywords, scores, weights, leading)
            spikes = scores.selection.find_spikes(weights, leading, period_of, overlapping)
        return cls(scores, period_of, spikes, *meanwhile.result())

    def table(self, ids: Sequence[str], labels: Sequence[str]) -> pl.DataFrame:
        """`ids` names the lines, and `labels` the periods."""
        keywords, terms = self.scores.keywords, self.scores.model.whole_terms.to_list()
        titles, stories = self.scores.selection.titles, self.scores.selection.stories
        evidence = self.main, keywords, self.period_of, titles, stories, terms, self.usual
        rows = [
            (
                ids[spike.column],
                *(labels[at] for at in (spike.start, spike.peak, spike.end)),
                spike.score,
                spike.ratio,
                list(spike.scores),
                list(spike.ratios),
                *explain(spike, *evidence),
            )
            for spike in self.spikes
        ]
        return pl.DataFrame(rows, SPIKES, orient="row")


def _usual_keywords(scores: Scores, weights: Sparse, leading: Sparse) -> tuple[Sparse, Sparse]:
    """Each line's weights where it leads, and those articles' mean keywords, both as CSC."""
    main = weights.multiply(leading).tocsc()
    sums = main.T @ scores.keywords
    scales = 1 / (np.asarray(main.sum(0)).ravel() + 1e-9)
    sums.data = sums.data * np.repeat(scales, np.diff(sums.indptr))
    return main, sums.T.tocsr().tocsc()  # which sorts each column faster than a sort does
