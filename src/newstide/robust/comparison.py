"""Compare the study's kept topics, as they are merged and drawn now, with each stored refit."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.timeline import period_sizes
from newstide.analysis.weights import top_three
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.robust.agreement import Curves, agreement, top_three_if_measured, well_filled
from newstide.robust.counterparts import counterparts
from newstide.robust.stored import StoredRefits, TrialFit
from newstide.workspace.robustness import LEAST_CORRELATION, LEAST_POINTS_KEPT
from newstide.workspace.series import Series

_LEAST_SCORED = 0.9  # the share of a period's articles that the refits must have weighed


@dataclass(frozen=True)
class _Outcome:
    """What one refit makes of the kept topics. Numbers are NaN for one that it does not find."""

    found: Bools
    correlation: Floats
    points_kept: Floats
    share: Floats  # (periods, topics)
    smoothed: Floats
    has_spike: Bools  # for each of the study's spikes that is checked


class RefitComparison:
    """`merge` is (the model's topics, `series.topics`)."""

    def __init__(self, series: Series, merge: Sparse, refits: StoredRefits) -> None:
        self._series, self._merge = series, merge
        self._kept = series.topics["keep"].arg_true().to_numpy()
        self._topics = series.topics["topic"].gather(self._kept)
        self._drawn = Curves.of(series, series.lines)
        rows = series.articles["id"].replace_strict(refits.ids, range(len(refits.ids)), default=-1)
        self._rows: Ints = rows.to_numpy()
        self._is_checked = self._checked_periods()
        place = {period: at for at, period in enumerate(series.periods["period"])}
        self._spikes = series.spikes.select(
            "topic",
            "peak",
            *(
                pl.col(name).replace_strict(place, return_dtype=pl.Int64).alias(f"{name}_at")
                for name in ("start", "peak", "end")
            ),
        ).filter(pl.col("peak_at").is_in(np.flatnonzero(self._is_checked).tolist()))
        self._outcomes = [self._outcome(refits.fit(n)) for n in range(len(refits.facts["fits"]))]

    @property
    def has_lines(self) -> bool:
        return not self._series.periods.is_empty()

    @property
    def is_outgrown(self) -> bool:
        """Whether every period has since gained too many articles to be compared."""
        return self.has_lines and not (self._is_checked & well_filled(self._series)).any()

    def table(self) -> pl.DataFrame:
        found, correlation, points = map(self._stacked, ("found", "correlation", "points_kept"))
        # A flat line has no correlation, and is judged by its points alone.
        holds = (~(correlation < LEAST_CORRELATION) & (points >= LEAST_POINTS_KEPT)).sum(0)
        fits = len(self._outcomes)
        # With no timeline there are no lines, and it is enough that a topic is found.
        passed = holds if self.has_lines else found.sum(0)
        verdict = np.select([passed == fits, 2 * passed >= fits], ["sound", "varies"], "fragile")
        table = pl.DataFrame(
            {
                "topic": self._topics,
                "verdict": verdict,
                "fits": np.full(len(holds), fits),
                "found_in": found.sum(0),
                "line_holds_in": pl.Series(
                    holds if self.has_lines else [None] * len(holds), dtype=pl.Int64
                ),
                "line_correlation": np.fmin.reduce(correlation).round(4),
                "points_kept": np.fmin.reduce(points).round(4),
            },
            nan_to_null=True,
        )
        spikes = self.spikes().group_by("topic").agg(spikes=pl.len(), spikes_kept=pl.sum("kept"))
        return table.join(spikes, "topic", "left", maintain_order="left").with_columns(
            pl.col("spikes", "spikes_kept").fill_null(0).cast(pl.Int64)
        )

    def envelope(self) -> pl.DataFrame:
        """Return the lowest and highest of the study's own line and those of the refits."""
        bounds = {}
        for prefix, column in {"": "share", "smoothed_": "smoothed"}.items():
            lines = [getattr(self._drawn, column), *self._stacked(column)]
            bounds[f"{prefix}lowest"] = np.fmin.reduce(lines).T.ravel()
            bounds[f"{prefix}highest"] = np.fmax.reduce(lines).T.ravel()
        shown = self._is_checked[:, None] & ~np.isnan(self._stacked("share")).all(0)
        cells = self._topics.to_frame().join(
            self._series.periods.select("period"), how="cross", maintain_order="left_right"
        )
        return cells.with_columns(**bounds).filter(shown.T.ravel())

    def spikes(self) -> pl.DataFrame:
        found_in = self._stacked("has_spike").sum(0)
        return self._spikes.select("topic", "peak").with_columns(
            found_in=found_in, kept=2 * found_in > len(self._outcomes)
        )

    def _stacked(self, name: str) -> np.ndarray:
        return np.stack([getattr(outcome, name) for outcome in self._outcomes])

    def _checked_periods(self) -> Bools:
        articles = self._series.periods["articles"].to_numpy()
        weighed = period_sizes(self._series.period_of[self._rows >= 0], len(articles))
        checked: Bools = (weighed >= _LEAST_SCORED * articles) & (articles > 0)
        return checked

    def _outcome(self, fit: TrialFit) -> _Outcome:
        series, kept = self._series, self._kept
        sizes = np.hstack(
            [_mean_weights(series.scores.weights), _mean_weights(fit.articles.weights)]
        )
        counterpart_of = counterparts(fit.cosines, sizes, self._merge)
        merge = _onto_topics(counterpart_of, len(series.topics))
        weights = self._aligned(fit.articles.weights @ merge, series.weights)
        counts = np.ones(merge.shape[1], np.float32)
        counts[: len(series.topics)] = series.topics["keep"]
        top3 = top_three_if_measured(series, fit.articles.nearest, merge @ sparse.diags(counts))
        if top3 is not None:
            top3 = self._aligned(top3[:, kept], series.lines.top3)
        curves = Curves.of_weights(series, weights[:, kept], top3)
        found = np.isin(kept, counterpart_of)
        numbers = agreement(self._drawn, curves, self._is_checked & well_filled(series))
        correlation, points, share, smoothed = (
            np.where(found, values, np.nan) for values in (*numbers, curves.share, curves.smoothed)
        )
        return _Outcome(found, correlation, points, share, smoothed, self._has_spikes(weights))

    def _aligned(self, theirs: Sparse, ours: Sparse) -> Sparse:
        """Give a refit's matrix a row for each of the study's articles. A newer one keeps ours."""
        ours = ours.copy()
        ours.resize(len(self._rows), theirs.shape[1])
        rows = np.where(self._rows >= 0, self._rows, theirs.shape[0] + np.arange(len(self._rows)))
        return sparse.vstack([theirs, ours], "csr")[rows].sorted_indices()

    def _has_spikes(self, weights: Sparse) -> Bools:
        """Say, for each of the study's spikes, whether these weights give one that overlaps it."""
        series = self._series
        spiking = np.zeros((weights.shape[1], len(series.periods)), np.bool_)
        for spike in series.find_spikes(weights, top_three(weights)):
            spiking[spike.column, spike.start : spike.end + 1] = True
        column = {topic: at for at, topic in enumerate(series.topics["topic"])}
        spans = self._spikes.select("topic", "start_at", "end_at").rows()
        return np.array(
            [spiking[column[topic], start : end + 1].any() for topic, start, end in spans], np.bool_
        )


def _mean_weights(weights: Sparse) -> Floats:
    return np.asarray(weights.mean(0)).ravel()


def _onto_topics(counterpart_of: Ints, topics: int) -> Sparse:
    """Return the matrix that sums counterparts into the study's columns; the rest come after."""
    alone = counterpart_of < 0
    column = np.where(alone, topics + np.cumsum(alone) - 1, counterpart_of)
    cells = np.ones(len(column), np.float32), (np.arange(len(column)), column)
    return sparse.csr_matrix(cells, (len(column), topics + alone.sum()))
