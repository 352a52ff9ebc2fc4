"""Lay a chart out at its printed size: title, legend, panels, and the note under them.

Everything is placed in points, so that every format looks the same and no label is cut off.
"""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from newstide.files.figures import PrintFigure, figure_style
from newstide.numeric.arrays import Floats
from newstide.reports.plots import wording
from newstide.reports.plots.chart import Chart, Panel
from newstide.reports.plots.flags import arrange, stems_of
from newstide.reports.plots.options import PlotOptions
from newstide.reports.plots.panels import INK, MUTED, PanelDrawing, ceiling, pen
from newstide.reports.plots.time_axis import Tick, TimeAxis
from newstide.reports.plots.typeface import LEADING, SIZE, Typeface, plain

log = logging.getLogger(__name__)

_MM = 72 / 25.4
_COLUMN, _PAGE = 85 * _MM, 175 * _MM  # the usual widths in a journal
_MOST_STACKED, _LEAST_PANEL = 3, 70 * _MM
_MARGIN, _GAP, _TICK = 2, 5, 2.5
_STRIP, _ABOVE_STRIP = 15, 14  # the height of the bars of articles, and the room for their label
_ABOVE_SPIKES = 19  # room for a triangle and its label
_HANDLE = 3.0  # the length of a line in the legend, in ems


def draw_chart(chart: Chart, options: PlotOptions) -> PrintFigure:
    caption = wording.caption(chart, ceiling(chart)[1])
    curves = [curve for panel in chart.panels for curve in panel.curves]
    texts = [
        *(options.title or "", caption, *(panel.title or "" for panel in chart.panels)),
        *(curve.name for curve in curves),
        *(term for curve in curves for crest in curve.crests for term in crest.terms[:2]),
        *(event.label for event in chart.events),
    ]
    with figure_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # `for_texts` has said which are missing
        typeface = Typeface.for_texts(texts, options.font)
        look = {"font.family": typeface.font().get_family(), "font.size": SIZE}
        with rc_context(look):  # type: ignore[arg-type]
            figure = _Layout(chart, options, typeface).draw(caption)
    if not options.note:
        log.info(f"For the caption: {caption}")
    return figure


@dataclass(frozen=True)
class _Scale:
    top: float
    ticks: Floats
    labels: FuncFormatter


class _Layout:
    """Parts are added from the top down. The figure's height is known only at the end."""

    def __init__(self, chart: Chart, options: PlotOptions, typeface: Typeface) -> None:
        self.chart, self.options, self.typeface = chart, options, typeface
        count = len(chart.panels)
        usual = _PAGE if count > _MOST_STACKED else _COLUMN
        self.width = options.width * _MM if options.width else usual
        self.across = max(1, min(int(self.width // _LEAST_PANEL), count, 3))
        share = self.width / self.across
        self.height = float(np.clip(0.5 * share, 100, 170) if count == 1 else 72)
        if options.height:
            self.height = options.height * _MM
        self.figure = PrintFigure((self.width / 72, 1))
        self.depth: float = _MARGIN  # how far from the top the next part starts
        self._texts: list[tuple[str, float, float, dict[str, object]]] = []
        self._boxes: list[tuple[Axes, float, float, float, float]] = []

    def draw(self, caption: str) -> PrintFigure:
        if self.options.title:
            self._paragraph(self.options.title, bold=True)
        legend, legend_depth = self._legend()
        self._key(self._panels())
        if self.options.note:
            self._paragraph(caption, colour="#333333")
        height = self.depth - _GAP + 2 * _MARGIN
        self.figure.set_size_inches(self.width / 72, height / 72)
        legend.set_bbox_to_anchor((_MARGIN / self.width, 1 - legend_depth / height))
        for axes, left, depth, width, tall in self._boxes:
            bottom = 1 - (depth + tall) / height
            axes.set_position((left / self.width, bottom, width / self.width, tall / height))
        for text, left, depth, look in self._texts:
            self.figure.text(left / self.width, 1 - depth / height, text, **look)  # type: ignore[arg-type]
        return self.figure

    def _write(self, lines: Sequence[str], left: float, bold: bool, colour: str = INK) -> None:
        look = {"fontproperties": self.typeface.font(bold), "color": colour}
        for number, line in enumerate(lines):
            self._texts.append((line, left, self.depth + SIZE + number * LEADING, look))

    def _paragraph(self, text: str, bold: bool = False, colour: str = INK) -> None:
        lines = self.typeface.wrapped(text, self.width - 2 * _MARGIN, bold)
        self._write(lines, _MARGIN, bold, colour)
        self.depth += len(lines) * LEADING + _GAP

    def _key(self, entries: Sequence[str]) -> None:
        """The numbered events, in as many columns as fit."""
        if not entries:
            return
        room = self.width - 2 * _MARGIN
        lines = [line for entry in entries for line in self.typeface.wrapped(entry, room)]
        columns = max(1, int(room // (max(map(self.typeface.width, lines)) + _GAP)))
        rows = ceil(len(lines) / columns)
        for column in range(columns):
            self._write(lines[column * rows :][:rows], _MARGIN + column * room / columns, False)
        self.depth += rows * LEADING + _GAP

    def _legend(self) -> tuple[Legend, float]:
        """In as many columns as fit."""
        room, handle = self.width - 2 * _MARGIN, (_HANDLE + 0.6) * SIZE
        curves = self.chart.panels[0].curves
        names = [self.typeface.wrapped(curve.name, room - handle) for curve in curves]
        widths = [max(map(self.typeface.width, lines)) + handle + 1.5 * SIZE for lines in names]
        columns = max(
            count
            for count in range(1, len(names) + 1)
            if count == 1 or sum(map(max, np.array_split(widths, count))) - 1.5 * SIZE <= room
        )
        legend = self.figure.legend(
            [_sample(number) for number in range(len(names))],
            ["\n".join(lines) for lines in names],
            loc="upper left",
            ncols=ceil(len(names) / ceil(len(names) / columns)),
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=_HANDLE,
            handletextpad=0.6,
            columnspacing=1.5,
            labelspacing=0.35,
            labelcolor=INK,
        )
        depth = self.depth
        self.depth += legend.get_window_extent().height * 72 / self.figure.dpi + _GAP + 1
        return legend, depth

    def _scale(self) -> _Scale:
        """One for all the panels, so that they can be compared."""
        chart, top = self.chart, ceiling(self.chart)[0]
        highest = max(
            (c["smoothed"][crest.at] for c in chart.panels[0].curves for crest in c.crests),
            default=0,
        )
        top = max(1.04 * top, min(highest, top) * self.height / (self.height - _ABOVE_SPIKES))
        is_count = chart.settings.denominator == "none"
        locator = MaxNLocator(max(3, int(self.height // 17)), steps=[1, 2, 5, 10])
        ticks = np.array([t for t in locator.tick_values(0, top) if 0 <= t <= top])
        ticks = ticks if is_count else ticks[ticks <= 1 + 1e-9]
        unit, sign = (1, "") if is_count else (100, "%")
        return _Scale(top, ticks, FuncFormatter(lambda value, _: f"{unit * value:,.10g}{sign}"))

    def _panels(self) -> list[str]:
        """Returns the key to the numbered events, if there is one."""
        chart, typeface, scale = self.chart, self.typeface, self._scale()
        most = max(max(float(panel.volume.max()) for panel in chart.panels), 1)
        labels = [*map(scale.labels, scale.ticks), *[f"{most:,.0f}"] * self.options.volume]
        rows = ceil(len(chart.panels) / self.across)
        title = typeface.wrapped(wording.axis_label(chart), rows * self.height)
        margin = _MARGIN + len(title) * LEADING + 2
        gutter = max(map(typeface.width, labels)) + _TICK + 3
        right = typeface.width("2000") / 2  # a tick at the very end is labelled past it
        width = (self.width - margin - _MARGIN) / self.across - gutter - right
        axis = TimeAxis(chart.periods, str(chart.settings.period))
        ticks, flags = axis.ticks(width, typeface), arrange(stems_of(chart), axis, width, typeface)
        drawing = PanelDrawing(chart, axis, flags, typeface, width, self.height, scale.top)
        tops = []
        for row in range(rows):
            panels = chart.panels[row * self.across :][: self.across]
            lefts = margin + gutter + np.arange(len(panels)) * (gutter + width + right)
            self._titles(panels, lefts, width)
            self.depth += flags.rows * LEADING * (row == 0) + 1
            tops.append(self.depth)
            for panel, left in zip(panels, lefts, strict=True):
                axes = self._axes(left, self.depth, width, self.height)
                axes.set_yticks(scale.ticks)
                axes.yaxis.set_major_formatter(scale.labels)
                drawing.draw(axes, panel, has_flags=row == 0)
                if self.options.volume:
                    axes.tick_params(bottom=False, labelbottom=False)
                    below = self.depth + self.height + _ABOVE_STRIP
                    axes = self._axes(left, below, width, _STRIP, axes)
                    self._strip(axes, axis, panel)
                _set_time_ticks(axes, axis, ticks)
            self.depth += self.height + (_ABOVE_STRIP + _STRIP) * self.options.volume + _TICK + 2
            self.depth += LEADING * max(len(label.split("\n")) for _, label in ticks) + _GAP - 1
        upright = {"rotation": 90, "rotation_mode": "anchor", "ha": "center", "color": INK}
        for number, line in enumerate(title):
            middle = (tops[0] + tops[-1] + self.height) / 2
            self._texts.append((line, _MARGIN + SIZE + number * LEADING - 1, middle, upright))
        return flags.key

    def _titles(self, panels: Sequence[Panel], lefts: Floats, width: float) -> None:
        titles = [self.typeface.wrapped(plain(p.title), width, True) for p in panels if p.title]
        for lines, left in zip(titles, lefts, strict=False):
            self._write(lines, left, bold=True)
        self.depth += max((len(lines) * LEADING + 2 for lines in titles), default=0)

    def _axes(
        self, left: float, depth: float, width: float, height: float, above: Axes | None = None
    ) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), sharex=above)
        self._boxes.append((axes, left, depth, width, height))
        if not above:
            axes.xaxis_date()
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set(color=MUTED, linewidth=0.5)
        axes.tick_params(length=_TICK, width=0.5, pad=2, color=MUTED, labelcolor=INK)
        axes.tick_params(labelsize=SIZE, labelfontfamily=self.typeface.font().get_family())
        return axes

    def _strip(self, axes: Axes, axis: TimeAxis, panel: Panel) -> None:
        """The denominator, as bars."""
        most = max(float(panel.volume.max()), 1)
        axes.stairs(panel.volume, axis.edges, fill=True, color="#a6a6a6", linewidth=0)
        axes.set(xlim=axis.edges[[0, -1]], ylim=(0, most))
        axes.set_yticks([0, most], ["0", f"{most:,.0f}"])
        label = wording.volume_label(self.chart)
        axes.annotate(label, (0, 1), (2, 2.5), "axes fraction", "offset points", color=MUTED)


def _sample(number: int) -> Line2D:
    """A line's pen, for the legend."""
    sample = Line2D([], [], **pen(number))
    sample.set_markevery(None)
    return sample


def _set_time_ticks(axes: Axes, axis: TimeAxis, ticks: Sequence[Tick]) -> None:
    axes.set_xticks(axis.middles[[at for at, _ in ticks]], [label for _, label in ticks])
