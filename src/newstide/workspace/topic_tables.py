"""The parts of a timeseries artifact that depend on how the topics are curated."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.examples import BEST_ARTICLES, best_distinct, strengths
from newstide.analysis.spikes import find_spikes
from newstide.analysis.stories import explain
from newstide.analysis.weights import merger, top_three, top_three_projections
from newstide.numeric.arrays import Ints, Sparse
from newstide.numeric.ranking import column_of
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.scores import Scores

_SPIKES: dict[str, Any] = {
    "topic": pl.Int64,
    **dict.fromkeys(["name", "start", "peak", "end"], pl.String),
    **dict.fromkeys(["score", "ratio"], pl.Float64),
    "ratios": pl.List(pl.Float64),
    "terms": pl.List(pl.String),
    "rows": pl.List(pl.Int64),
}


def write_topic_tables(
    folder: Path,
    scores: Scores,
    entries: Sequence[Entry],
    periods: pl.DataFrame,
    period_of: Ints,
    tested_in: Ints,
) -> None:
    """`tested_in` is `period_of`, but -1 in the periods that can have no spike."""
    targets = merge_targets(entries)
    merge, remaining = merger(targets)
    topics = _topics(scores, entries, targets, remaining)
    weights = (scores.weights @ merge).sorted_indices()
    leading = top_three(weights)
    kept = merge @ sparse.diags(topics["keep"].cast(pl.Float32).to_numpy())
    titles, stories = scores.selection.articles["title"].to_list(), scores.selection.stories

    def from_projections() -> tuple[Sparse, pl.Series]:
        strength = strengths(scores.weights, scores.projections, merge)
        best = _best(strength, titles, stories, period_of)
        return top_three_projections(scores.projections, kept), best

    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(from_projections)
        spikes = _spikes(scores, topics, weights, leading, periods["period"].to_list(), tested_in)
    top3, best = meanwhile.result()
    for name, matrix in {"weights": weights, "leading": leading, "top3": top3}.items():
        sparse.save_npz(folder / f"{name}.npz", matrix, compressed=False)
    topics.with_columns(best=best).write_parquet(folder / "topics.parquet")
    spikes.write_parquet(folder / "spikes.parquet")


def _best(
    strength: Sparse, titles: Sequence[str | None], stories: Ints, period_of: Ints
) -> pl.Series:
    best = []
    for column in range(strength.shape[1]):
        rows, values = column_of(strength, column)
        # A dot needs a date, so an undated article comes after every dated one.
        values = np.where(period_of[rows] >= 0, values, values * 1e-9)
        best.append(best_distinct(rows, values, titles, stories, BEST_ARTICLES))
    return pl.Series(best, dtype=pl.List(pl.Int64))


def _topics(
    scores: Scores, entries: Sequence[Entry], targets: Sequence[int], remaining: Ints
) -> pl.DataFrame:
    """The topics after merges. A merged topic mixes its parts' terms, by the parts' sizes."""
    sizes = np.asarray(scores.weights.sum(0)).ravel() + 1e-9
    share = sizes / np.bincount(targets, sizes)[targets]
    terms = (
        scores.model.topics.select("terms", "weights", target=pl.Series(targets), share=share)
        .explode("terms", "weights")
        .group_by("target", "terms", maintain_order=True)
        .agg(weights=(pl.col("weights") * pl.col("share")).sum())
        .sort("target", -pl.col("weights"), maintain_order=True)
        .group_by("target", maintain_order=True)
        .agg(pl.col("terms", "weights").head(30))
    )
    said = [(e.topic, e.name, e.keep, e.kind) for e in (entries[at] for at in remaining)]
    table = pl.DataFrame(said, ["topic", "name", "keep", "kind"], orient="row")
    return table.hstack(terms.drop("target"))


def _spikes(
    scores: Scores,
    topics: pl.DataFrame,
    weights: Sparse,
    leading: Sparse,
    labels: Sequence[str],
    period_of: Ints,
) -> pl.DataFrame:
    titles, terms = (
        scores.selection.articles["title"].to_list(),
        scores.model.terms["term"].to_list(),
    )
    main = weights.multiply(leading).tocsc()
    means = sparse.diags(1 / (np.asarray(main.sum(0)).ravel() + 1e-9)) @ (main.T @ scores.keywords)
    usual = means.T.tocsc().sorted_indices()
    stories = scores.selection.stories
    named = topics.select("topic", "name", "keep").rows()
    rows = [
        (
            *named[spike.column][:2],
            *(labels[at] for at in (spike.start, spike.peak, spike.end)),
            spike.score,
            spike.ratio,
            list(spike.ratios),
            *explain(spike, main, scores.keywords, period_of, titles, stories, terms, usual),
        )
        for spike in find_spikes(weights, leading, period_of, len(labels), stories)
        if named[spike.column][2]
    ]
    return pl.DataFrame(rows, _SPIKES, orient="row").sort("topic", "start")
