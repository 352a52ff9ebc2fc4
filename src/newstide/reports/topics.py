"""The current model's topics beside their headlines, and beside the publisher's sections."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.analysis.examples import BEST_ARTICLES, best_distinct
from newstide.analysis.sections import NO_SECTION, topics_by_section
from newstide.analysis.weights import merged, merger
from newstide.errors import NewstideError
from newstide.numeric.ranking import column_of
from newstide.reports.current import current_series
from newstide.workspace.best_passages import best_passages
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series

_LEADING_SECTIONS = 3


def best_headlines(workspace: Workspace, count: int) -> pl.DataFrame:
    """topic, name, rank, id, date, title and url. An untitled article shows its best passage."""
    if count < 1:
        raise NewstideError("Ask for one headline or more.")
    series = current_series(workspace)
    best = series.topics["best"].list.head(count)
    if count > BEST_ARTICLES:
        best = _extended(series, count)
    rows = (
        series.topics.select("topic", "name", "keep", "junk", "terms", "weights", best=best)
        .filter("keep")
        .explode("best")
        .drop_nulls("best")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("topic"))
        .sort("junk", "topic", "rank")
    )
    passages = best_passages(series.scores, rows.select("terms", "weights", row="best"))
    title = pl.coalesce("title", pl.lit(passages), "snippet")
    shown = series.articles[rows["best"]].select("id", "date", title, "url")
    return rows.select("topic", "name", "rank").hstack(shown)


def _extended(series: Series, count: int) -> pl.Series:
    """The stored best articles, and then the next best."""
    scores, titles = series.scores, series.articles["title"].to_list()
    merge, _ = merger(series.facts["merge_targets"])
    strength = merged(scores.strengths(), merge).tocsc()
    more = [
        best_distinct(*column_of(strength, at), titles, scores.selection.stories, count)
        for at in range(merge.shape[1])
    ]
    joined = series.topics["best"].list.concat(pl.Series(more, dtype=pl.List(pl.Int64)))
    return joined.list.unique(maintain_order=True).list.head(count)


@dataclass(frozen=True)
class BySection:
    cells: pl.DataFrame  # topic, name, section, share, articles; "" stands for no section
    agreement: float
    purity: float

    @property
    def summary(self) -> pl.DataFrame:
        """For each topic, the articles where it is dominant and their commonest sections."""
        articles = pl.col("articles")
        percent = (100 * articles / articles.sum()).round().cast(pl.Int64, strict=False)
        section = pl.col("section").replace(NO_SECTION, "(no section)")
        said = pl.format("{} {}%", section, percent)
        leading = pl.int_range(pl.len()) < _LEADING_SECTIONS
        listed = (articles > 0) & (leading | (pl.col("section") == NO_SECTION))
        return (
            self.cells.sort("topic", -articles, "section")
            .group_by("topic", "name", maintain_order=True)
            .agg(articles.sum(), sections=said.filter(listed))
        )


def by_section(workspace: Workspace) -> BySection:
    series = current_series(workspace)
    table = topics_by_section(series.weights, series.articles["section"])
    if table is None:
        raise NewstideError(
            "The articles have fewer than two sections. Import them with a `section` column."
        )
    topic, section = np.indices(table.shares.shape).reshape(2, -1)
    cells = series.topics.select("topic", "name", "keep")[topic].with_columns(
        section=pl.Series(table.sections).gather(section),
        share=table.shares.ravel(),
        articles=table.dominant.ravel(),
    )
    kept = cells.filter("keep").drop("keep").sort("topic", maintain_order=True)
    return BySection(kept, table.agreement, table.purity)
