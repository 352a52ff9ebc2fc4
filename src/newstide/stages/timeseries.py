"""The timeseries stage: curated topics over time, their spikes and their best articles."""

import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.periods import calendar, default_period, outlet_totals
from newstide.crawl.coverage import coverage
from newstide.errors import NewstideError
from newstide.stages import stage_key
from newstide.stores.artifacts import Facts
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.curation import update_sheets
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.series import Series

log = logging.getLogger(__name__)


def timeseries(workspace: Workspace, scored: str) -> str:
    scores = Scores(workspace.artifacts, scored)
    entries = update_sheets(workspace, scores.model)
    series = make_series(workspace, scores, entries)
    if not workspace.settings.timeline.period and series.articles["date"].count():
        workspace.record(default_period=series.settings.period)
    return workspace.finish("timeseries", series.key)


def make_series(workspace: Workspace, scores: Scores, entries: Sequence[Entry]) -> Series:
    """Writes only to the artifact store that `scores` were read from."""
    articles, known = scores.selection.articles, coverage(workspace)
    period = workspace.period or default_period(articles)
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
    key = stage_key("timeseries", scores.key, said, settings, periods.rows(), known.changes)
    return Series(scores.artifacts, scores.artifacts.make(key, write, [scores.key]))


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
