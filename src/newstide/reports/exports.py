"""The public tables."""

import numpy as np
import polars as pl

from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter
from newstide.analysis.lines import Lines
from newstide.analysis.outliers import outlying
from newstide.analysis.views import View
from newstide.errors import NewstideError
from newstide.reports.changes import changes
from newstide.reports.counts import not_stored
from newstide.stores import extra
from newstide.stores.articles import text_kind
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.series import Series
from newstide.workspace.sheet import as_table

_SPLIT = ("timeline", "subjects")
_FILTERED = ("articles", "weights", "timeline", "spikes", "best", "subjects", "matches")
SUBJECT_TABLES = ("subjects", "matches", "accuracy", "spikes", "best")  # with rows for subjects
TABLES = (*_FILTERED, "excluded", "topics", "changes", "accuracy", "robustness", "envelopes")


def check_request(table: str, by: str | None, only: ArticleFilter) -> None:
    """Refuse an unknown table, or an option that the table would have to ignore."""
    if table not in TABLES:
        raise NewstideError(f"There is no table {table!r}. Choose one of: {', '.join(TABLES)}.")
    if by is not None and table not in _SPLIT:
        raise NewstideError(f"--by splits only these tables: {', '.join(_SPLIT)}.")
    if only and table not in _FILTERED:
        raise NewstideError(
            f"--from, --to and --where narrow only these tables: {', '.join(_FILTERED)}."
        )


def export(
    workspace: Workspace,
    table: str,
    with_text: bool = False,
    by: str | None = None,
    only: ArticleFilter = EVERY_ARTICLE,
) -> pl.DataFrame:
    """Any table but the `SUBJECT_TABLES`, which that feature makes."""
    if table == "articles":
        return _articles(workspace, with_text, only)
    if table == "excluded":
        return _excluded(workspace)
    if table == "changes":
        return changes(workspace)
    if table == "topics":
        entries = curated(workspace, current_model(workspace))
        entries = sorted(entries, key=lambda entry: (entry.is_junk, entry.topic))
        return as_table(entries).drop("auto_name", "auto_kind")
    return _from_series(workspace, table, by, only)


def _articles(workspace: Workspace, with_text: bool, only: ArticleFilter) -> pl.DataFrame:
    stored = workspace.articles.read(with_text=with_text).sort("date", "id", nulls_last=True)
    stored = stored.with_columns(text_kind())
    chosen = pl.Series(only.matches(stored))
    standard = stored.select(
        *("id", "date", "title", "url", "source", "section", "words", "text_kind"),
        *("speaker", "summary", "tags", "queries", pl.col("precision").alias("date_precision")),
    )
    return standard.hstack(
        [*extra.unpack(stored["extra"]), *([stored["text"]] if with_text else [])]
    ).filter(chosen)


def _excluded(workspace: Workspace) -> pl.DataFrame:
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
    best = best.with_columns(rank=pl.col("best").cum_count().over("id"))
    described = series.articles.select("id", "date", "title", "url")[best["best"]]
    return best.drop("id", "best").hstack(described).sort("topic", "name", "rank", nulls_last=True)


def _from_series(
    workspace: Workspace, table: str, by: str | None, only: ArticleFilter
) -> pl.DataFrame:
    from newstide.reports.current import series_to_report

    series = series_to_report(workspace)
    ids = series.articles["id"]
    if table in ("robustness", "envelopes"):
        from newstide.robust.results import robustness_table

        return robustness_table(workspace, series, table)
    if table == "timeline":
        return series.timeline(series.lines, by, only)
    cells = series.weights.tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    return pl.DataFrame(
        {
            "id": ids.gather(cells.row),
            "topic": series.topics["topic"].gather(cells.col[order]),
            "weight": cells.data[order],
            "rank": np.arange(cells.nnz) - series.weights.indptr[cells.row] + 1,
        }
    ).filter(only.matches(series.articles)[cells.row])
