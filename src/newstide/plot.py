"""`newstide plot`: a figure of any of a study's lines."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add
from pathlib import Path

from newstide.analysis.filters import ArticleFilter
from newstide.analysis.lines import Lines
from newstide.errors import NewstideError
from newstide.explorer.opening import opening_smoothing
from newstide.files.figures import PrintFigure
from newstide.reports.current import series_to_report
from newstide.reports.plots.chart import chart_of
from newstide.reports.plots.layout import draw_chart
from newstide.reports.plots.options import PlotOptions
from newstide.site_update import all_lines
from newstide.subjects.lines import query_line
from newstide.workspace.events import read_events
from newstide.workspace.folder import Workspace
from newstide.workspace.outputs import check_figure, write_figure
from newstide.workspace.series import Series

_QUERY = "query:"


def plot(
    workspace: Workspace,
    given: Sequence[str | int | Iterable[str | int]],
    only: ArticleFilter,
    options: PlotOptions,
    output: Path | None,
) -> PrintFigure:
    names = [str(name).strip() for part in given for name in _listed(part)]
    if not names:
        raise NewstideError(
            f"Name a line to draw: a topic's id or name, a subject, a category, or {_QUERY}WORD."
        )
    if output:
        check_figure(workspace, output)
    events = read_events(workspace) if options.events else []
    series = series_to_report(workspace)
    if series.periods.is_empty():
        raise NewstideError("The study's articles have no dates, so there is no timeline to draw.")
    lines = _named_lines(workspace, series, names, only)
    options = options.model_copy(update={"smooth": options.smooth or _smoothing(workspace, series)})
    figure = draw_chart(chart_of(series, lines, only, events, options), options)
    if output:
        write_figure(workspace, figure, output)
    return figure


def _listed(part: str | int | Iterable[str | int]) -> Iterable[str | int]:
    return part if isinstance(part, Iterable) and not isinstance(part, str) else [part]


def _smoothing(workspace: Workspace, series: Series) -> int:
    """Return the smoothing that the site opens with, so that a study's figures match it."""
    volume, period = series.periods["articles"].to_numpy(), series.settings.period
    assert period
    return workspace.settings.timeline.chosen_smooth or opening_smoothing(volume, period)


def _named_lines(
    workspace: Workspace, series: Series, names: Sequence[str], only: ArticleFilter
) -> Lines:
    """Return the lines in the order in which they are named, each once."""
    # Dates crop the spikes but move none, so only --where calls for finding them again.
    among = ArticleFilter(only.where)
    queries = {n: n[len(_QUERY) :].strip() for n in names if n.lower().startswith(_QUERY)}
    if "" in queries.values():
        raise NewstideError(f"Nothing follows {_QUERY} Write it as in '{_QUERY}flood* OR levee'.")
    known = all_lines(workspace, series, only=among) if set(names) - set(queries) else series.lines
    found = {}
    for name in names:
        if name in queries:
            line = query_line(workspace, series, queries[name])
            found[_QUERY + queries[name]] = series.described(line, line.weights, among)
        else:
            line = known.take([series.find_line(known, name)])
            found[line.table["id"].item()] = line
    return reduce(add, found.values())
