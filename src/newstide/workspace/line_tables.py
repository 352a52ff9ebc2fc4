"""The best articles and the spikes of any lines, whether topics or not."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from newstide.analysis.examples import BEST_ARTICLES, best_distinct
from newstide.analysis.lines import SPIKES
from newstide.analysis.stories import SpikeExplainer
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
    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(lambda: (weights.multiply(leading).tocsc(), scores.keywords))
        spikes = scores.selection.find_spikes(weights, leading, period_of, overlapping)
    main, keywords = meanwhile.result()
    selection, terms = scores.selection, scores.model.whole_terms.to_list()
    explainer = SpikeExplainer(
        main, keywords, period_of, selection.titles, selection.stories, terms
    )
    line_ids, periods = ids.to_list(), labels.to_list()
    rows = [
        (
            line_ids[spike.column],
            *(periods[at] for at in (spike.start, spike.peak, spike.end)),
            spike.score,
            spike.ratio,
            list(spike.scores),
            list(spike.ratios),
            *story,
        )
        for spike, story in zip(spikes, explainer.explain(spikes), strict=True)
    ]
    return pl.DataFrame(rows, SPIKES, orient="row")
