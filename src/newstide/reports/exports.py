"""The public tables of a study's articles and topics."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from newstide.analysis.filters import ArticleFilter
from newstide.analysis.lines import Lines
from newstide.analysis.outliers import outlying
from newstide.analysis.views import View
from newstide.analysis.weights import merger
from newstide.numeric.arrays import Ints
from newstide.reports.counts import not_stored
from newstide.stores import extra
from newstide.stores.articles import text_kind
from newstide.topics.curation import merge_targets
from newstide.topics.terms import SEPARATOR
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.series import Series
from newstide.workspace.sheet import as_table

_WEIGHTS_IN_A_BATCH, _WORDS_IN_A_BATCH = 200_000, 2_000_000
_WORDS_BESIDE_A_TEXT = 100  # about as long as an article's other columns


def article_batches(
    workspace: Workspace, with_text: bool, only: ArticleFilter
) -> Iterator[pl.DataFrame]:
    """The `articles` table. Only one batch's texts are in memory at a time."""
    store = workspace.articles
    stored = store.read().sort("date", "id", nulls_last=True).with_columns(text_kind())
    standard = stored.select(
        *("id", "date", "title", "url", "source", "section", "words", "text_kind"),
        *("speaker", "summary", "tags", "queries", pl.col("precision").alias("date_precision")),
    )
    table = standard.hstack(extra.unpack(stored["extra"])).filter(only.matches(stored))
    sizes = table["words"].fill_null(0).to_numpy() * with_text + _WORDS_BESIDE_A_TEXT
    for rows in _slices(sizes, _WORDS_IN_A_BATCH):
        batch = table[rows]
        if with_text:
            texts = store.read(batch["id"].to_list(), with_text=True).select("id", "text")
            batch = batch.join(texts, "id", "left", maintain_order="left")
        yield batch


def weight_batches(workspace: Workspace, only: ArticleFilter) -> Iterator[pl.DataFrame]:
    """The `weights` table. It needs no timeline, so an edit to topics.csv does not slow it."""
    from newstide.reports.current import scores_to_report

    scores = scores_to_report(workspace)
    entries = curated(workspace, scores.model)
    merge, remaining = merger(merge_targets(entries))
    topics = np.array([entries[at].topic for at in remaining], np.int64)
    ids, weights = scores.selection.column("id"), scores.weights
    if only:
        chosen = only.matches(scores.selection.articles)
        ids, weights = ids.filter(chosen), weights[chosen]
    for rows in _slices(np.diff(weights.indptr), _WEIGHTS_IN_A_BATCH):
        merged = (weights[rows] @ merge).sorted_indices().astype(np.float32)
        row = np.repeat(np.arange(merged.shape[0]), np.diff(merged.indptr))
        # Positive floats are in the order of their bits, so one key sorts by row and by weight.
        order = np.argsort((row << 32) - merged.data.view(np.int32), kind="stable")
        yield pl.DataFrame(
            {
                "id": ids[rows].gather(row),
                "topic": topics[merged.indices[order]],
                "weight": merged.data[order],
                "rank": np.arange(merged.nnz) - merged.indptr[row] + 1,
            }
        )


def _slices(sizes: Ints, most: int) -> list[slice]:
    """Runs of rows whose sizes sum to about `most`. With no rows, there is one empty run."""
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // most)) + 1
    return [slice(*ends) for ends in pairwise([0, *starts.tolist(), len(sizes)])]


def topics_table(workspace: Workspace) -> pl.DataFrame:
    entries = curated(workspace, current_model(workspace))
    table = as_table(sorted(entries, key=lambda entry: (entry.is_junk, entry.topic)))
    terms = pl.col("terms").str.split(SEPARATOR).list.filter(pl.element() != "")
    return table.drop("auto_name", "auto_kind").with_columns(terms)


def terms_table(series: Series) -> pl.DataFrame:
    """Each topic's top terms, after merges."""
    terms = series.topics.select("topic", "name", term="terms", weight="weights")
    terms = terms.explode("term", "weight").drop_nulls("term").sort("topic", maintain_order=True)
    rank = pl.int_range(1, pl.len() + 1).over("topic")
    return terms.with_columns(pl.col("weight").cast(pl.Float32), rank=rank)


def excluded_table(workspace: Workspace) -> pl.DataFrame:
    rows = [(where, str(reason)) for where, reason in not_stored(workspace.articles)]
    table = pl.DataFrame(rows, {"where": pl.String, "reason": pl.String}, orient="row")
    if "select" in workspace.state.latest:
        from newstide.reports.current import current_selection
        from newstide.stages.fetch import fetch_outcomes

        fetched = fetch_outcomes(workspace).select(
            where="id", cause=pl.lit("no full text"), why="reason"
        )
        explained = pl.concat_str("reason", "why", separator=": ", ignore_nulls=True)
        selection = current_selection(workspace)
        excluded = selection.excluded.join(
            fetched, ["where", "cause"], "left", maintain_order="left"
        )
        strays = selection.articles.filter(outlying(selection.articles["date"])).select(
            where="id",
            reason=pl.format("modelled, but off the timeline: dated {}, far from the rest", "date"),
        )
        table = pl.concat([table, excluded.select("where", explained), strays])
    return table


def spikes_table(series: Series, lines: Lines, only: ArticleFilter) -> pl.DataFrame:
    """The lines' spikes that reach into the dates asked for."""
    spikes = lines.spikes.join(lines.table.select("id", "topic", "name"), "id")
    if only.first or only.last:
        shown = View.of(series.articles, series.periods, series.period_of, only).labels
        spikes = spikes.filter(pl.col("end") >= shown[0], pl.col("start") <= shown[-1])
    articles = [series.articles["id"].gather(rows).to_list() for rows in spikes["rows"]]
    return spikes.select(
        *("topic", "name", "start", "peak", "end", "score"),
        pl.Series("articles", articles, pl.List(pl.String)),
        *("ratio", "terms"),
    ).sort("topic", "name", "start", nulls_last=True)


def best_table(series: Series, lines: Lines) -> pl.DataFrame:
    best = lines.table.select("id", "topic", "name", "best").explode("best").drop_nulls("best")
    best = best.with_columns(rank=pl.int_range(1, pl.len() + 1).over("id"))
    described = series.articles.select("id", "date", "title", "url")[best["best"]]
    return best.drop("id", "best").hstack(described).sort("topic", "name", "rank", nulls_last=True)
