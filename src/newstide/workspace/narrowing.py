"""The topics' spikes and best articles, among only the articles that a filter passes."""

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.examples import strengths
from newstide.analysis.filters import ArticleFilter
from newstide.analysis.views import View
from newstide.analysis.weights import merger
from newstide.workspace.series import Series


def spikes_among(series: Series, only: ArticleFilter) -> pl.DataFrame:
    """As `Series.spikes`. Dates choose among the spikes, but do not shorten their baselines."""
    spikes = series.spikes
    if only.where:
        from newstide.workspace.line_tables import spike_table

        chosen = only.has_values(series.articles)
        own = (sparse.diags(chosen.astype(np.float32)) @ series.weights).tocsr()
        topics = series.topics.with_columns(id=pl.col("topic").cast(pl.String))
        labels, tested_in = series.periods["period"], np.where(chosen, series.tested_in, -1)
        found = spike_table(series.scores, topics["id"], own, series.leading, labels, tested_in)
        kept = topics.filter("keep").select("id", "topic", "name")
        spikes = found.join(kept, "id").sort("topic", "start")
    if not (only.first or only.last):
        return spikes
    shown = View.of(series.articles, series.periods, series.period_of, only).labels
    return spikes.filter(pl.col("end") >= shown[0], pl.col("start") <= shown[-1])


def best_among(series: Series, only: ArticleFilter) -> pl.Series:
    """As the `best` column of `Series.topics`."""
    if not only:
        return series.topics["best"]
    from newstide.workspace.line_tables import best_articles

    scores, (merge, _) = series.scores, merger(series.facts["merge_targets"])
    chosen = sparse.diags(only.matches(series.articles).astype(np.float32))
    strength = chosen @ strengths(scores.weights, scores.projections, merge)
    return best_articles(scores, strength.tocsc(), series.period_of)
