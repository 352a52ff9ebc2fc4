"""The topics' spikes and best articles, among only the articles that a filter passes."""

from dataclasses import replace

import polars as pl

from newstide.analysis.filters import ArticleFilter
from newstide.analysis.lines import Lines
from newstide.analysis.weights import merged, merger
from newstide.workspace.series import Series


def topics_among(series: Series, only: ArticleFilter) -> Lines:
    """As `Series.lines`. Dropped topics are tested too, so that dropping one moves no spike."""
    if not only:
        return series.lines
    scores, (merge, _) = series.scores, merger(series.facts["merge_targets"])
    table = series.topics.with_columns(id=pl.col("topic").cast(pl.String))
    every = Lines(table, series.weights, series.leading, series.leading)
    found = series.described(every, merged(scores.strengths(), merge).tocsc(), only)
    kept = series.lines.table.with_columns(found.table.filter("keep")["best"])
    return replace(series.lines, table=kept, spikes=found.spikes.join(kept, "id", "semi"))
