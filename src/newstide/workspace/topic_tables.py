"""The parts of a timeseries artifact that depend on how the topics are curated."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.lines import SPIKES
from newstide.analysis.weights import merged, merger, top_three, top_three_projections
from newstide.numeric.arrays import Ints, Sparse
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.line_tables import best_articles, spike_table
from newstide.workspace.scores import Scores
from newstide.workspace.series import Series

_MATRICES = "weights", "leading", "top3"


def write_topic_tables(
    folder: Path,
    scores: Scores,
    entries: Sequence[Entry],
    periods: pl.DataFrame,
    period_of: Ints,
    tested_in: Ints,
) -> None:
    """`tested_in` is `period_of`, but -1 in the periods that can have no spike."""
    merge, remaining = merger(merge_targets(entries))
    kept = merge @ sparse.diags(np.array([entries[at].keep for at in remaining], np.float32))

    def from_projections() -> tuple[Sparse, pl.Series]:
        best = best_articles(scores, merged(scores.strengths(), merge).tocsc(), period_of)
        return scores.map_projections(lambda shard: top_three_projections(shard, kept)), best

    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(from_projections)
        weights = merged(scores.weights, merge)
        leading, ids = top_three(weights), pl.Series([str(entries[at].topic) for at in remaining])
        spikes = spike_table(scores, ids, weights, leading, periods["period"], tested_in)
    top3, best = meanwhile.result()
    for name, matrix in zip(_MATRICES, (weights, leading, top3), strict=True):
        if matrix is not scores.weights:
            sparse.save_npz(folder / f"{name}.npz", matrix, compressed=False)
    _write_named_tables(folder, scores, entries, best, spikes)


def write_renamed_tables(folder: Path, earlier: Series, entries: Sequence[Entry]) -> None:
    """Copy the tables of a series that differs only in names and kinds, and update those."""
    for path in earlier.artifacts.path(earlier.key).iterdir():
        if path.stem in _MATRICES:
            shutil.copyfile(path, folder / path.name)
    spikes = earlier.spikes.select(SPIKES.names())
    _write_named_tables(folder, earlier.scores, entries, earlier.topics["best"], spikes)


def _write_named_tables(
    folder: Path, scores: Scores, entries: Sequence[Entry], best: pl.Series, spikes: pl.DataFrame
) -> None:
    targets = merge_targets(entries)
    topics = _topics(scores, entries, targets, np.unique(targets))
    topics.with_columns(best=best).write_parquet(folder / "topics.parquet")
    named = topics.select("topic", "name", "keep", id=pl.col("topic").cast(pl.String))
    rows = [
        (entry.topic, entry.name, entry.keep, entries[target].topic)
        for entry, target in zip(entries, targets, strict=True)
    ]
    unmerged = pl.DataFrame(rows, ["topic", "name", "keep", "target"], orient="row")
    unmerged.write_parquet(folder / "model-topics.parquet")
    spikes = spikes.join(named.filter("keep").drop("keep"), "id").sort("topic", "start")
    spikes.write_parquet(folder / "spikes.parquet")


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
    # A topic that a person has named, or that takes in a sound one, is not junk.
    sound = set(np.asarray(targets)[~scores.model.junk])
    junk = [at not in sound and not entries[at].own_name for at in remaining]
    return table.hstack(terms.drop("target")).with_columns(junk=pl.Series(junk))
