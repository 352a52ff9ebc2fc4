"""The best articles and the spikes of any lines, whether topics or not."""

import numpy as np
import polars as pl
from scipy import sparse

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
    main = weights.multiply(leading).tocsc()
    means = sparse.diags(1 / (np.asarray(main.sum(0)).ravel() + 1e-9)) @ (main.T @ scores.keywords)
    usual = means.T.tocsc().sorted_indices()
    rows = [
        (
            ids[spike.column],
            *(labels[at] for at in (spike.start, spike.peak, spike.end)),
            spike.score,
            spike.ratio,
            list(spike.ratios),
            *explain(spike, main, scores.keywords, period_of, titles, stories, terms, usual),
        )
        for spike in scores.selection.find_spikes(weights, leading, period_of, overlapping)
    ]
    return pl.DataFrame(rows, SPIKES, orient="row")
