"""The timeseries stage: curated topics over time, their spikes and their best articles."""

import logging
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.columns import published_column
from newstide.analysis.outliers import outlying
from newstide.analysis.periods import calendar, default_period, outlet_totals, overlaps
from newstide.analysis.text_gaps import thin_spans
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

_NAMED = 5


def timeseries(workspace: Workspace, scored: str) -> str:
    scores = Scores(workspace.artifacts, scored)
    entries = update_sheets(workspace, scores.model).entries
    series = make_series(workspace, scores, entries, workspace.state.latest.get("timeseries"))
    if not workspace.settings.timeline.period and scores.selection.column("date").count():
        workspace.record(default_period=series.settings.period)
    return workspace.finish("timeseries", series.key)


def make_series(
    workspace: Workspace, scores: Scores, entries: Sequence[Entry], last: str | None = None
) -> Series:
    """Make the series, writing only to the artifact store that `scores` were read from.

    If only names differ from the `last` series, its numbers are copied.
    """
    articles = scores.selection.columns("id", "origin", "date", "precision", "source")
    known = coverage(workspace)
    period = workspace.period or default_period(articles)
    settings = workspace.settings.timeline
    groups = [published_column(scores.selection.columns("extra"), name) for name in settings.groups]
    settings = settings.model_copy(update={"period": period, "groups": list(dict.fromkeys(groups))})
    today, thin = date.today(), thin_spans(scores.selection.text_coverage, period)
    periods, period_of = calendar(articles, period, today, [*known.missing, *thin])
    periods = periods.with_columns(outlet=outlet_totals(periods, known.totals_table))
    if settings.denominator == "outlet" and not _totals_suffice(workspace, periods):
        settings = settings.model_copy(update={"denominator": "corpus"})
    if not any(entries[target].keep for target in merge_targets(entries)):
        raise NewstideError("topics.csv drops every topic. Set `keep` to true for at least one.")

    def write(folder: Path) -> Facts:
        from newstide.analysis.outlets import outlet_changes, outlets
        from newstide.workspace.topic_tables import write_renamed_tables, write_topic_tables

        periods.write_parquet(folder / "periods.parquet")
        np.save(folder / "period-of.npy", period_of)
        # Where texts are missing, the topics of the others rise without any news.
        unfair = periods.select(overlaps(thin) & (pl.col("articles") > 0)).to_series().arg_true()
        tested_in = np.where(np.isin(period_of, unfair), -1, period_of)
        np.save(folder / "tested-in.npy", tested_in)
        if last and artifacts.exists(last) and artifacts.facts(last).get("numbers") == numbers:
            write_renamed_tables(folder, Series(artifacts, last), entries)
        else:
            write_topic_tables(folder, scores, entries, periods, period_of, tested_in)
        strays = np.flatnonzero(outlying(articles["date"], today))
        np.save(folder / "outlying-rows.npy", strays)
        undated = int((period_of < 0).sum()) - len(strays)
        _report_omissions(undated, articles[strays], periods["period"].gather(unfair))
        counts = {"undated": undated, "outlying": len(strays)}
        outlet_of, _ = outlets(articles["source"], period_of)
        return {
            "numbers": numbers,
            "timeline": settings,
            **counts,
            "query_changes": known.changes,
            "outlets": len(np.unique(outlet_of[period_of >= 0])),
            "outlet_changes": outlet_changes(articles["source"], periods, period_of),
            "merge_targets": merge_targets(entries),
        }

    artifacts, curation = scores.artifacts, [(e.topic, e.keep, e.merge_into) for e in entries]
    numbers = stage_key("timeseries", scores.key, curation, settings, periods.rows(), known.changes)
    key = stage_key("timeseries", numbers, [(e.name, e.own_name, e.kind) for e in entries])
    return Series(artifacts, artifacts.make(key, write, [scores.key]))


def _report_omissions(undated: int, strays: pl.DataFrame, thin: pl.Series) -> None:
    if undated:
        log.info(f"{undated:,} undated articles are modelled, but stay off the timeline.")
    if len(strays):
        named = strays.select(pl.format("{} ({})", "id", "date")).to_series()
        log.warning(
            f"Dated far outside the rest, and so kept off the timeline: {_some(named)}. "
            "Correct the dates, and import them again with `--on-conflict replace`."
        )
    if len(thin):
        log.warning(
            f"Marked partial, because many articles there have no text to model: {_some(thin)}. "
            "`newstide export excluded` lists those articles."
        )


def _some(names: pl.Series) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names.head(_NAMED)) + more


def _totals_suffice(workspace: Workspace, periods: pl.DataFrame) -> bool:
    """Whether the outlet's totals can be the denominator.

    A paused crawl may lack the totals of its partial periods, which then have no share.
    """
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
