"""`newstide export`: each public table, from the report or the feature that makes it."""

from collections.abc import Iterator

import polars as pl

from newstide.analysis.filters import ArticleFilter
from newstide.errors import NewstideError
from newstide.reports import exports
from newstide.workspace.folder import Workspace

_SPLIT = ("timeline", "subjects")
_FILTERED = ("articles", "weights", "timeline", "spikes", "best", "subjects", "matches")
TABLES = (
    *_FILTERED,
    *("excluded", "topics", "terms", "changes", "accuracy", "robustness", "envelopes"),
)


def export(
    workspace: Workspace, table: str, with_text: bool, by: str | None, only: ArticleFilter
) -> Iterator[pl.DataFrame]:
    """The table in one batch of rows or more. The request is checked now, and the work waits."""
    if table not in TABLES:
        raise NewstideError(f"There is no table {table!r}. Choose one of: {', '.join(TABLES)}.")
    if by is not None and table not in _SPLIT:
        raise NewstideError(f"--by splits only these tables: {', '.join(_SPLIT)}.")
    if only and table not in _FILTERED:
        raise NewstideError(
            f"--from, --to and --where narrow only these tables: {', '.join(_FILTERED)}."
        )
    return _batches(workspace, table, with_text, by, only)


def _batches(
    workspace: Workspace, table: str, with_text: bool, by: str | None, only: ArticleFilter
) -> Iterator[pl.DataFrame]:
    match table:
        case "articles":
            yield from exports.article_batches(workspace, with_text, only)
        case "weights":
            yield from exports.weight_batches(workspace, only)
        case "excluded":
            yield exports.excluded_table(workspace)
        case "topics":
            yield exports.topics_table(workspace)
        case "changes":
            from newstide.reports.changes import changes

            yield changes(workspace)
        case _:
            yield _from_series(workspace, table, by, only)


def _from_series(
    workspace: Workspace, table: str, by: str | None, only: ArticleFilter
) -> pl.DataFrame:
    from newstide.reports.current import series_to_report

    series = series_to_report(workspace)
    match table:
        case "timeline":
            return series.timeline(series.lines, by, only)
        case "terms":
            return exports.terms_table(series)
        case "robustness" | "envelopes":
            from newstide.robust.results import robustness_table

            return robustness_table(workspace, series, table)
        case "spikes" | "best":
            from newstide.site_update import all_lines

            lines = all_lines(workspace, series, only=only)
            if table == "best":
                return exports.best_table(series, lines)
            return exports.spikes_table(series, lines, only)
    from newstide.subjects.tables import subjects_table

    return subjects_table(workspace, series, table, by, only)
