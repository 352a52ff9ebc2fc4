"""What a figure shows, apart from how it looks. The numbers are those of `export timeline`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from newstide.analysis.columns import commonest_first, memberships, own_spelling
from newstide.analysis.filters import ArticleFilter, in_groups
from newstide.analysis.lines import Lines
from newstide.analysis.views import View
from newstide.errors import NewstideError
from newstide.explorer.opening import usual_window
from newstide.files.plurals import counted
from newstide.numeric.arrays import Bools, Floats
from newstide.reports.corpus_changes import corpus_changes
from newstide.reports.plots.options import PlotOptions
from newstide.settings.schema import TimelineSettings
from newstide.workspace.events import Event
from newstide.workspace.series import Series

_MOST_PANELS = 6
_MOST_BANDS = 3  # in a panel; more would hide each other


@dataclass(frozen=True)
class Crest:
    """Where a spike stands highest on the smoothed line, which may be after its `peak`."""

    at: int
    peak: str
    terms: list[str]


@dataclass(frozen=True)
class Curve:
    name: str
    points: pl.DataFrame  # the timeline's row for each period
    crests: Sequence[Crest] = ()

    def __getitem__(self, column: str) -> Floats:
        """NaN where the period has no value."""
        return self.points[column].to_numpy()

    def has_status(self, status: str) -> Bools:
        return ((self.points["status"] == status) & self.points["share"].is_not_null()).to_numpy()


@dataclass(frozen=True)
class Panel:
    title: str | None
    curves: list[Curve]  # every panel has the same names
    volume: Floats  # each period's articles, or the outlet's output


@dataclass(frozen=True)
class Chart:
    periods: pl.DataFrame  # period, start, end, status
    settings: TimelineSettings
    panels: list[Panel]
    lines: int
    kinds: set[str]  # of the lines: "topic", "subject", "category" or "query"
    by: str | None
    only: ArticleFilter
    intervals: bool
    events: list[Event]
    changes: dict[str, list[date]]  # of "queries" and "outlets"; they move lines without news
    undated: int  # articles that are on no timeline
    cropped: int  # articles in the thin periods that were left out at the ends


def chart_of(
    series: Series, lines: Lines, only: ArticleFilter, events: Sequence[Event], options: PlotOptions
) -> Chart:
    chosen = options.model_dump(include={"smooth", "measure", "denominator"}, exclude_none=True)
    settings = series.settings.model_copy(update=chosen)
    view = View.of(series.articles, series.periods, series.period_of, only)
    column = None if options.by is None else series.groups(options.by)
    if column is not None and options.groups:
        view = view.among(in_groups(column, options.groups))
    if not (dated := int(view.sizes.sum())):
        raise NewstideError("No dated article is left to draw. Widen --from, --to or --where.")
    view = _without_thin_ends(view, only)
    periods = view.periods.filter(view.shown)
    if settings.denominator == "outlet" and not periods["outlet"].count():
        raise NewstideError(
            "The outlet's whole output is unknown. Name a `totals` file under [timeline]."
        )
    if column is None:
        curves = _curves(view, lines, settings, options.spikes)
        panels = [Panel(None, curves, _volume(view, settings))]
    else:
        panels = _split(view, lines, settings, column, options.groups)
    first, last = periods["start"][0], periods["end"][-1]
    passing = only.has_values(series.articles)
    kind = pl.when(pl.col("topic").is_null()).then("kind").otherwise(pl.lit("topic"))
    return Chart(
        periods,
        settings,
        panels,
        len(lines.table),
        set(lines.table.select(kind).to_series()),
        None if column is None else column.name,
        only,
        _bands_are_clear(panels) if options.intervals is None else options.intervals,
        [event for event in events if event.last >= first and event.first <= last],
        _changes(series, view, column),
        int((passing & (series.period_of < 0)).sum()),
        dated - int(view.sizes.sum()),
    )


def _without_thin_ends(view: View, only: ArticleFilter) -> View:
    """At an end that no date was given for, leave out thin periods, as the site does."""
    place = np.flatnonzero(view.shown)
    first, last = usual_window(view.sizes)
    shown = np.zeros_like(view.shown)
    shown[place[0 if only.first else first] : place[-1 if only.last else last] + 1] = True
    return replace(view, shown=shown)


def _bands_are_clear(panels: Sequence[Panel]) -> bool:
    """Whether intervals can be drawn without hiding each other, or the lines."""
    if len(panels[0].curves) == 1:
        return True
    curves = [curve for panel in panels for curve in panel.curves]
    widths = np.concatenate([curve["high"] - curve["low"] for curve in curves])
    highest = np.nanmax([curve["smoothed"] for curve in curves])
    are_narrow = bool(np.nanquantile(widths, 0.75) <= highest / 3)
    return are_narrow and len(panels[0].curves) <= _MOST_BANDS


def _curves(
    view: View, lines: Lines, settings: TimelineSettings, spikes: bool = False
) -> list[Curve]:
    whole, names = lines.timeline(view.periods, view.period_of, settings), _names(lines)
    curves = []
    for at, (name, id_) in enumerate(zip(names, lines.table["id"], strict=True)):
        points = whole.gather_every(len(names), at)
        crests = _crests(points, lines.spikes.filter(id=id_), view, settings) if spikes else []
        curves.append(Curve(name, points.filter(view.shown), crests))
    return curves


def _names(lines: Lines) -> list[str]:
    """Lines that share a name get their id or kind, and so does a query among other lines."""
    name, is_query = pl.col("name"), pl.col("kind") == "query"
    is_unclear = name.is_duplicated() | (is_query & ~is_query.all())
    told = pl.format("{} ({})", name, pl.coalesce(pl.format("topic {}", "topic"), "kind"))
    named = lines.table.select(pl.when(is_unclear).then(told).otherwise(name))
    return named.to_series().to_list()


def _volume(view: View, settings: TimelineSettings) -> Floats:
    if settings.denominator == "outlet":
        return view.periods["outlet"].fill_null(0).to_numpy()[view.shown]
    return view.sizes.astype(float)


def _crests(
    points: pl.DataFrame, spikes: pl.DataFrame, view: View, settings: TimelineSettings
) -> list[Crest]:
    """A trailing mean can crest after its spike ends, but not on a greater spike's rise.

    If the crest is out of view and the peak is not, the highest point in view serves.
    """
    place = {period: at for at, period in enumerate(points["period"])}
    heights = points["smoothed"].fill_null(-1).to_numpy()
    found: dict[int, Crest] = {}
    starts: list[int] = []
    for spike in spikes.sort("score", descending=True, maintain_order=True).iter_rows(named=True):
        start, peak, end = (place[spike[name]] for name in ("start", "peak", "end"))
        stop = min(end + settings.smooth, len(place), *(at for at in starts if at > end))
        raised = [at for at in range(start, stop) if view.shown[at] or not view.shown[peak]]
        at = max((at for at in raised if at not in found), key=heights.item, default=peak)
        found[at] = Crest(at - int(view.shown.argmax()), spike["peak"], spike["terms"])
        starts.append(start)
    return [crest for at, crest in sorted(found.items()) if view.shown[at] and heights[at] >= 0]


def _split(
    view: View, lines: Lines, settings: TimelineSettings, column: pl.Series, asked: Sequence[str]
) -> list[Panel]:
    """A panel for each group or, if groups are `asked` for, one for each line."""
    groups = _asked_groups(column, asked) if asked else _largest_groups(column, view)
    curves = {
        name: _curves(view.among(members), lines, settings) for name, members in groups.items()
    }
    if not asked:
        return [
            Panel(name, curves[name], _volume(view.among(groups[name]), settings))
            for name in groups
        ]
    volume = _volume(view, settings)
    return [
        Panel(title, [replace(own[at], name=name) for name, own in curves.items()], volume)
        for at, title in enumerate(_names(lines))
    ]


def _asked_groups(column: pl.Series, asked: Sequence[str]) -> dict[str, Bools]:
    return {
        _group_name(own_spelling(column, name), column): in_groups(column, [name]) for name in asked
    }


def _largest_groups(column: pl.Series, view: View) -> dict[str, Bools]:
    """The rest are pooled as one more."""
    members = memberships(column)
    names = commonest_first(members.filter(view.shown_in[members["row"].to_numpy()] >= 0)["group"])
    own = names if len(names) <= _MOST_PANELS else names[: _MOST_PANELS - 1]
    groups = {_group_name(name, column): in_groups(column, [name]) for name in own}
    if rest := names[len(own) :]:
        noun = column.name if column.name in ("source", "section") else "group"
        groups[counted(len(rest), f"other {noun}")] = in_groups(column, rest)
    return groups


def _group_name(name: str, column: pl.Series) -> str:
    return name or f"No {column.name} given"


def _changes(series: Series, view: View, column: pl.Series | None) -> dict[str, list[date]]:
    """Lines that are split by outlet are not moved by the outlets' coming and going."""
    periods = view.periods.filter(view.shown)
    changes = corpus_changes(series, view.shown_in >= 0, periods["start"][0], periods["end"][-1])
    if column is not None and column.name == "source":
        changes.pop("outlets", None)
    return changes
