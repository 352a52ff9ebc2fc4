"""The subjects' public tables."""

import logging

import polars as pl

from newstide.analysis.filters import ArticleFilter
from newstide.analysis.lines import Lines
from newstide.reports.current import series_to_report
from newstide.subjects.audited import accuracy_table
from newstide.subjects.lines import Subjects, query_line
from newstide.subjects.query import parse
from newstide.workspace.folder import SETTINGS_FILE, Workspace
from newstide.workspace.series import Series

log = logging.getLogger(__name__)


def subjects_table(
    workspace: Workspace, series: Series, table: str, by: str | None, only: ArticleFilter
) -> pl.DataFrame:
    """`subjects`, `matches` or `accuracy`."""
    subjects = Subjects(workspace, series)
    if table == "accuracy":
        return accuracy_table(subjects)
    if not subjects.all:
        log.warning(f"The study has no subjects. Add them to {SETTINGS_FILE}, as [subjects.NAME].")
    lines = subjects.plain_lines
    if table == "subjects":
        return _timeline(series, lines, by, only)
    cells = lines.weights.tocsc().tocoo()
    found = {
        "id": series.articles["id"].gather(cells.row),
        "subject": lines.table["name"].gather(cells.col),
        "score": cells.data.astype(float).round(4),
    }
    return pl.DataFrame(found).filter(only.matches(series.articles)[cells.row])


def query_timeline(
    workspace: Workspace, query: str, by: str | None, only: ArticleFilter
) -> pl.DataFrame:
    parse(query)  # a fault in it is told before any work is done
    series = series_to_report(workspace)
    return _timeline(series, query_line(workspace, series, query), by, only)


def _timeline(series: Series, lines: Lines, by: str | None, only: ArticleFilter) -> pl.DataFrame:
    return series.timeline(lines, by, only).drop("topic").rename({"name": "subject"})
