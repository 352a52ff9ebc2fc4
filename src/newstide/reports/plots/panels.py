"""Draw one panel: its lines, their intervals and spikes, and what lies behind them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.transforms import offset_copy

from newstide.numeric.arrays import Bools
from newstide.reports.plots.chart import Chart, Curve, Panel
from newstide.reports.plots.flags import OFFSET, Flags
from newstide.reports.plots.label_places import LabelPlaces
from newstide.reports.plots.time_axis import TimeAxis, day_number
from newstide.reports.plots.typeface import LEADING, Typeface
from newstide.reports.plots.wording import spike_label

INK, MUTED, RULE = "#111111", "#555555", "#e2e2e2"
# Each differs from every other in its dashes or, much, in its shade of grey.
_PENS = (
    ("#14306e", "solid", 1.1),
    ("#e8890c", "solid", 1.3),
    ("#00796b", (0, (3.2, 1.2)), 1.1),
    ("#971b47", (0, (1, 1)), 1.2),
    ("#2b9fe0", (0, (6, 1.2, 1.2, 1.2)), 1.1),
    ("#111111", (0, (7, 2)), 0.8),
)
_MARKERS = "osDvPX"
# The axis reaches this multiple of the highest complete value, or a little more if that fits all.
_HEADROOM, _SLACK = 1.5, 1.3
_MARK_ABOVE, _MARK_SIZE = 4.5, 3.6
_WIDTH_FOR_A_LABEL, _WIDTH_FOR_TWO_TERMS, _LOWEST_LABELLED = 60, 320, 0.15


def pen(number: int) -> dict[str, Any]:
    colour, dashes, width = _PENS[number % len(_PENS)]
    look: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": width}
    if cycle := number // len(_PENS):
        marker = _MARKERS[(cycle - 1) % len(_MARKERS)]
        look |= {"marker": marker, "markersize": 2.6, "markevery": (0.02 * (number % 5), 0.1)}
    return look


def ceiling(chart: Chart) -> tuple[float, bool]:
    """The highest value to make room for, and whether any is higher.

    A partial period or a wide interval runs off the top, rather than flatten all the rest.
    """
    curves = [curve for panel in chart.panels for curve in panel.curves]

    def highest(column: str, status: str) -> float:
        return max(float(c[column][c.has_status(status)].max(initial=0)) for c in curves)

    columns = ["smoothed", "high"] if chart.intervals else ["smoothed"]
    reach = max(highest(column, status) for column in columns for status in ("ok", "partial"))
    complete = highest("smoothed", "ok") or highest("smoothed", "partial")
    unsmoothed = highest("share", "ok") if chart.intervals else 0
    room = max(_HEADROOM * complete, 1.1 * unsmoothed)
    top = (reach if reach <= _SLACK * room else room) or reach or 0.01
    return top, reach > top


@dataclass(frozen=True)
class PanelDrawing:
    """Sizes are in points, and the same for every panel of a figure."""

    chart: Chart
    axis: TimeAxis
    flags: Flags
    typeface: Typeface
    width: float
    height: float
    top: float  # the value at the top of the axis

    def draw(self, axes: Axes, panel: Panel, has_flags: bool) -> None:
        axes.set(xlim=self.axis.edges[[0, -1]], ylim=(0, self.top))
        axes.grid(axis="y", color=RULE, linewidth=0.4)
        axes.set_axisbelow(True)
        self._hatch_partial_periods(axes)
        self._mark_events(axes, has_flags)
        for number, curve in enumerate(panel.curves):
            if self.chart.intervals:
                self._band(axes, curve, pen(number)["color"])
            self._line(axes, curve, pen(number), len(panel.curves) - number)
        self._mark_spikes(axes, panel.curves)

    def _hatch_partial_periods(self, axes: Axes) -> None:
        partial = (self.chart.periods["status"] == "partial").to_numpy()
        ends = self.axis.edges[np.flatnonzero(np.diff(np.r_[False, partial, False]))]
        look: dict[str, Any] = {"fc": "none", "ec": "#b0b0b0", "linewidth": 0, "hatch": "//////"}
        for start, end in ends.reshape(-1, 2):
            axes.axvspan(start, end, **look, hatch_linewidth=0.35, zorder=0.6)

    def _mark_events(self, axes: Axes, has_flags: bool) -> None:
        flags = self.flags.flags if has_flags else []
        named = {flag.day: flag.row + 1 for flag in sorted(flags, key=lambda f: f.row) if flag.side}
        look: dict[str, Any] = {"color": MUTED, "linewidth": 0.45, "clip_on": False, "zorder": 1.2}
        for stem in self.flags.stems:
            axes.axvline(stem.day, 0, 1 + named.get(stem.day, 0) * LEADING / self.height, **look)
        for day in chain(*self.chart.changes.values()):
            axes.axvline(day_number(day), linestyle=(0, (5, 5)), **look)
        for flag in flags:
            axes.annotate(
                flag.text,
                (flag.day, 1),
                (flag.side * OFFSET, flag.row * LEADING + 2.5),
                xycoords=axes.get_xaxis_transform(),
                textcoords="offset points",
                ha=("center", "left", "right")[flag.side],
                fontproperties=self.typeface.font(),
                color=INK,
                annotation_clip=False,
            )

    def _band(self, axes: Axes, curve: Curve, colour: str) -> None:
        x, alone = self.axis.middles, _alone(curve)
        shade = to_rgba(colour, 0.2)
        axes.fill_between(x, curve["low"], curve["high"], facecolor=shade, linewidth=0, zorder=1.4)
        if self.chart.settings.smooth > 1:
            axes.plot(x, curve["share"], color=to_rgba(colour, 0.5), linewidth=0.3, zorder=1.5)
        axes.vlines(
            x[alone], curve["low"][alone], curve["high"][alone], [to_rgba(colour, 0.4)], lw=1
        )

    def _line(self, axes: Axes, curve: Curve, look: dict[str, Any], rank: int) -> None:
        """The first line is drawn on top, since it is the darkest and thinnest."""
        x, y, partial = self.axis.middles, curve["smoothed"], curve.has_status("partial")
        colour, layer = look["color"], 2 + rank / 1000
        if len(x) > self.width:  # a thick line would fill in between its own ups and downs
            look = look | {"linewidth": 0.6 * look["linewidth"]}
        whole = np.where(partial, np.nan, y)
        axes.plot(x, whole, **look, label=curve.name, zorder=layer)
        steps = np.flatnonzero(partial[:-1] | partial[1:])
        tentative = [
            np.c_[v[steps], v[steps + 1], np.full(len(steps), np.nan)].ravel() for v in (x, y)
        ]
        axes.plot(
            *tentative, color=colour, linestyle=look["linestyle"], linewidth=0.6, zorder=layer
        )
        size = float(np.clip(self.width / len(x), 1.8, 3.4))
        dots: dict[str, Any] = {"markersize": size, "markeredgewidth": 0.5, "zorder": 3}
        lone = curve.has_status("ok") & ~_has_neighbour(curve.has_status("ok"))
        for chosen, fill in ((lone, colour), (partial, "white")):
            chosen = chosen & (y <= self.top)
            axes.plot(x[chosen], y[chosen], "o", c=colour, mfc=fill, clip_on=False, **dots)

    def _mark_spikes(self, axes: Axes, curves: Sequence[Curve]) -> None:
        """Every spike gets a triangle, and the highest get a label where there is room."""
        if not any(curve.crests for curve in curves):
            return
        x, scale = self.axis.middles, self.height / self.top
        across, places = self.axis.across(x, self.width), LabelPlaces(self.width, self.height)
        for place in self.axis.across(np.array([s.day for s in self.flags.stems]), self.width):
            places.avoid_line(np.array([place, place]), np.array([0, self.height]), 0.03)
        raised = offset_copy(axes.transData, axes.get_figure(root=True), 0, _MARK_ABOVE, "points")
        marks = []
        for number, curve in enumerate(curves):
            y, colour = np.minimum(curve["smoothed"], self.top), pen(number)["color"]
            places.avoid_line(across, y * scale)
            at = [crest.at for crest in curve.crests]
            look = {"markersize": _MARK_SIZE, "markeredgewidth": 0, "clip_on": False, "zorder": 4}
            axes.plot(x[at], y[at], "^", color=colour, transform=raised, **look)  # type: ignore[arg-type]
            for crest in curve.crests:
                spot = across[crest.at], y[crest.at] * scale + _MARK_ABOVE
                places.avoid_mark(spot, _MARK_SIZE / 2)
                marks.append((spot, (x[crest.at], y[crest.at]), crest))
        room = self.width // _WIDTH_FOR_A_LABEL
        for spot, point, crest in sorted(marks, key=lambda mark: -mark[0][1]):
            if not room or point[1] < _LOWEST_LABELLED * self.top:
                break
            text = spike_label(crest, 2 if self.width >= _WIDTH_FOR_TWO_TERMS else 1)
            if found := places.place(spot, self.typeface.width(text), LEADING - 1):
                room -= 1
                self._write(axes, text, point, (found.left - spot[0], found.bottom - spot[1]))
                if found.leader:
                    line = np.array([spot, found.leader])
                    line[0] += 3 * (line[1] - line[0]) / np.hypot(*(line[1] - line[0]))
                    days = np.interp(line[:, 0], [0, self.width], self.axis.edges[[0, -1]])
                    axes.plot(days, line[:, 1] / scale, color=MUTED, linewidth=0.4, zorder=4)

    def _write(
        self, axes: Axes, text: str, point: tuple[float, float], offset: tuple[float, float]
    ) -> None:
        axes.annotate(
            text,
            point,
            (offset[0], offset[1] + _MARK_ABOVE + 2),
            textcoords="offset points",
            fontproperties=self.typeface.font(),
            color=INK,
            bbox={"facecolor": (1, 1, 1, 0.85), "linewidth": 0, "pad": 0.3},
            zorder=1.3,  # it hides rules and hatching, but no part of a band
        )


def _has_neighbour(present: Bools) -> Bools:
    padded = np.r_[False, present, False]
    return np.asarray(padded[:-2] | padded[2:])


def _alone(curve: Curve) -> Bools:
    """The periods with a value that have none on either side, so that no band reaches them."""
    known = ~np.isnan(curve["share"])
    return known & ~_has_neighbour(known)
