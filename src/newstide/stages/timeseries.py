"""The timeseries stage: curated topics over time, their spikes and their best articles."""

import logging
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.periods import calendar, default_period, outlet_totals
from newstide.analysis.timeline import timeline
from newstide.crawl.coverage import coverage
from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.settings.modelling import Period, Timeline
from newstide.stages.score import Scores
from newstide.stores.artifacts import Facts, fingerprint
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.curation import update_sheets
from newstide.workspace.folder import Workspace
from newstide.workspace.stored import Stored

log = logging.getLogger(__name__)


class Series(Stored):
    """A timeseries artifact. Matrices have a row for each article and a column for each topic."""

    @cached_property
    def settings(self) -> Timeline:
        """[timeline], with `period` resolved."""
        return Timeline.model_validate(self.facts["timeline"])

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.artifacts, self.artifacts.parts(self.key, "score")[0])

    @property
    def articles(self) -> pl.DataFrame:
        return self.scores.selection.articles

    @cached_property
    def topics(self) -> pl.DataFrame:
        """After merges, dropped ones included: topic, name, keep, kind, terms, weights, best."""
        return self._table("topics")

    @cached_property
    def periods(self) -> pl.DataFrame:
        """period, start, end, articles, status, and the `outlet`'s total where it is known."""
        return self._table("periods")

    @cached_property
    def spikes(self) -> pl.DataFrame:
        """topic, name, start, peak, end, score, ratio, terms, and the articles' `rows`."""
        return self._table("spikes")

    @cached_property
    def period_of(self) -> Ints:
        """Each article's row in `periods`, or -1 if it is undated."""
        rows: Ints = np.load(self._folder / "period-of.npy")
        return rows

    @cached_property
    def weights(self) -> Sparse:
        return self._matrix("weights")

    @cached_property
    def leading(self) -> Sparse:
        """One where a topic has one of the article's three highest weights."""
        return self._matrix("leading")

    @cached_property
    def top3(self) -> Sparse:
        """One where the original study's measure counts the article for a kept topic."""
        return self._matrix("top3")

    def timeline(self, by: str | None = None) -> pl.DataFrame:
        """The kept topics in the study's measure. `by` splits by an article column's values."""
        if by is None:
            return self._timeline(self.period_of)
        groups = self.articles[by].fill_null("")
        return pl.concat(
            self._timeline(np.where(groups == group, self.period_of, -1)).select(
                pl.lit(group).alias(by), pl.all()
            )
            for group in groups.unique().sort()
        )

    def _timeline(self, period_of: Ints) -> pl.DataFrame:
        kept = self.topics["keep"].arg_true().to_numpy()
        top3 = self.settings.measure == "top3"
        values, members = (self.top3, self.top3) if top3 else (self.weights, self.leading)
        totals: dict[str, Floats | None] = {
            "corpus": np.bincount(period_of[period_of >= 0], minlength=len(self.periods)) * 1.0,
            "outlet": self.periods["outlet"].to_numpy(),
            "none": None,
        }
        return timeline(
            self.periods,
            period_of,
            self.topics[kept],
            values[:, kept],
            members[:, kept],
            totals[self.settings.denominator],
            self.settings.smooth,
        )

    def _matrix(self, name: str) -> Sparse:
        return sparse.load_npz(self._folder / f"{name}.npz")


def timeseries(workspace: Workspace, scored: str) -> str:
    scores = Scores(workspace.artifacts, scored)
    entries = update_sheets(workspace, scores.model)
    return workspace.finish("timeseries", make_series(workspace, scores, entries).key)


def make_series(workspace: Workspace, scores: Scores, entries: Sequence[Entry]) -> Series:
    """Changes nothing in the study but its artifacts, so it needs no lock."""
    articles, known = scores.selection.articles, coverage(workspace)
    period = _period(workspace, articles)
    settings = workspace.settings.timeline.model_copy(update={"period": period})
    periods, period_of = calendar(articles, period, date.today(), known.missing)
    periods = periods.with_columns(outlet=outlet_totals(periods, known.totals_table))
    if settings.denominator == "outlet" and not _totals_suffice(workspace, periods):
        settings = settings.model_copy(update={"denominator": "corpus"})
    if not any(entries[target].keep for target in merge_targets(entries)):
        raise NewstideError("topics.csv drops every topic. Set `keep` to true for at least one.")

    def write(folder: Path) -> Facts:
        from newstide.workspace.topic_tables import write_topic_tables

        periods.write_parquet(folder / "periods.parquet")
        np.save(folder / "period-of.npy", period_of)
        write_topic_tables(folder, scores, entries, periods, period_of)
        if undated := int((period_of < 0).sum()):
            log.info(f"{undated:,} undated articles are modelled, but stay off the timeline.")
        return {"timeline": settings, "undated": undated, "query_changes": known.changes}

    said = [
        (entry.topic, entry.name, entry.keep, entry.kind, entry.merge_into) for entry in entries
    ]
    key = fingerprint("timeseries", scores.key, said, settings, periods.rows(), known.changes)
    return Series(workspace.artifacts, workspace.artifacts.make(key, write, [scores.key]))


def _period(workspace: Workspace, articles: pl.DataFrame) -> Period:
    if chosen := workspace.settings.timeline.period or workspace.state.default_period:
        return chosen
    period = default_period(articles)
    if articles["date"].count():
        with workspace.lock():
            workspace.record(default_period=period)
    return period


def _totals_suffice(workspace: Workspace, periods: pl.DataFrame) -> bool:
    """A paused crawl has yet to count its partial periods, which then have no share."""
    crawled = bool(workspace.settings.sources) and not workspace.settings.timeline.totals
    awaited = pl.col("outlet").is_null() & (pl.col("status") == "partial") & crawled
    counted = periods.filter(~awaited) if periods["outlet"].count() else periods
    short = counted.filter(pl.col("outlet").fill_null(0) < pl.col("articles"))
    if short.is_empty():
        return True
    first = short.row(0, named=True)
    total = "no total" if first["outlet"] is None else f"a total of {first['outlet']:,.0f}"
    fault = (
        f"The denominator is the outlet's output, but {first['period']} has {total} for its "
        f"{first['articles']:,} articles ({len(short):,} such periods)."
    )
    if not crawled:
        raise NewstideError(
            f"{fault} Name a complete `totals` file under [timeline], "
            'or set denominator = "corpus".'
        )
    log.warning(f"{fault} Until a crawl or a `totals` file has them, charts divide by the corpus.")
    return False
