"""The best articles and the spikes of any lines, whether topics or not."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from newstide.analysis.examples import BEST_ARTICLES, best_distinct
from newstide.analysis.lines import SPIKES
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


def spike_table(
    scores: Scores,
    ids: pl.Series,
    weights: Sparse,
    leading: Sparse,
    labels: pl.Series,
    period_of: Ints,
    overlapping: bool = False,
) -> pl.DataFrame:
    """The spikes of these lines, tested as one family. `labels` names the periods."""
    titles, stories = scores.selection.titles, scores.selection.stories
    terms = scores.model.whole_terms.to_list()
    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(_usual_keywords, scores, weights, leading)
        spikes = scores.selection.find_spikes(weights, leading, period_of, overlapping)
    main, usual = meanwhile.result()
    rows = [
        (
            ids[spike.column],
            *(labels[at] for at in (spike.start, spike.peak, spike.end)),
            spike.score,
            spike.ratio,
            list(spike.scores),
            list(spike.ratios),
            *explain(spike, main, scores.keywords, period_of, titles, stories, terms, usual),
        )
        for spike in spikes
    ]
    return pl.DataFrame(rows, SPIKES, orient="row")


def _usual_keywords(scores: Scores, weights: Sparse, leading: Sparse) -> tuple[Sparse, Sparse]:
    """Each line's weights where it leads, and those articles' mean keywords, both as CSC."""
    main = weights.multiply(leading).tocsc()
    sums = main.T @ scores.keywords
    scales = 1 / (np.asarray(main.sum(0)).ravel() + 1e-9)
    sums.data = sums.data * np.repeat(scales, np.diff(sums.indptr))
    return main, sums.T.tocsr().tocsc()  # which sorts each column faster than a sort does
