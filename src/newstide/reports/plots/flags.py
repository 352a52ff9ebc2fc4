"""Labels above a panel for events. If their words do not fit, they are numbered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newstide.reports.plots.chart import Chart
from newstide.reports.plots.time_axis import TimeAxis, day_number
from newstide.reports.plots.typeface import Typeface, isolated, plain
from newstide.reports.plots.wording import event_date

OFFSET = 2  # points from a stem to its label
_MOST_ROWS, _GAP = 3, 8
_MOST_NAMED = 8  # the search can take long with more, which read better as a list anyway


@dataclass(frozen=True)
class Stem:
    """The vertical line at an event's date."""

    day: float
    label: str
    date: str


@dataclass(frozen=True)
class Flag:
    """An event's label or number, at the top of its stem."""

    day: float
    text: str
    row: int  # 0 is the lowest
    side: int  # of the stem: -1 left, 1 right, or 0 above


@dataclass(frozen=True)
class Flags:
    stems: list[Stem]
    flags: list[Flag]
    key: list[str]  # what each number stands for, if they are numbered

    @property
    def rows(self) -> int:
        return max((flag.row + 1 for flag in self.flags), default=0)


def stems_of(chart: Chart) -> list[Stem]:
    """An event stands in the middle of its day, month or year, or of the part that is in view."""
    first, last = chart.periods["start"][0], chart.periods["end"][-1]
    stems = [
        Stem(
            (day_number(max(event.first, first)) + day_number(min(event.last, last)) + 1) / 2,
            plain(event.label),
            event_date(event),
        )
        for event in chart.events
    ]
    return sorted(stems, key=lambda stem: stem.day)


def arrange(stems: list[Stem], axis: TimeAxis, width: float, typeface: Typeface) -> Flags:
    places = axis.across(np.array([stem.day for stem in stems]), width).tolist()
    widths = [typeface.width(stem.label) + OFFSET for stem in stems]
    if (found := _in_rows(places, widths, width)) is not None:
        flags = [Flag(stem.day, stem.label, *at) for stem, at in zip(stems, found, strict=True)]
        return Flags(stems, flags, [])
    key = [f"{n}. {isolated(stem.label)} ({stem.date})" for n, stem in enumerate(stems, 1)]
    return Flags(stems, _numbers(stems, places, typeface), key)


def _in_rows(
    places: Sequence[float], widths: Sequence[float], width: float
) -> list[tuple[int, int]] | None:
    """Each label's row and side, in as few rows as leave none on another, or across a stem."""

    def clashes(a: int, at_a: tuple[int, int], b: int, at_b: tuple[int, int]) -> bool:
        if at_a[0] == at_b[0]:
            (left_a, right_a), (left_b, right_b) = span(a, at_a[1]), span(b, at_b[1])
            return left_a < right_b + _GAP and left_b < right_a + _GAP
        lower, side, higher = (a, at_a[1], b) if at_a[0] < at_b[0] else (b, at_b[1], a)
        return 0 <= side * (places[higher] - places[lower]) < widths[lower] + _GAP

    def span(at: int, side: int) -> list[float]:
        return sorted([places[at], places[at] + side * widths[at]])

    def extend(placed: list[tuple[int, int]], rows: int) -> list[tuple[int, int]] | None:
        if (at := len(placed)) == len(places):
            return placed
        for choice in ((row, side) for row in range(rows) for side in (1, -1)):
            left, right = span(at, choice[1])
            free = not any(clashes(at, choice, *other) for other in enumerate(placed))
            if left >= 0 and right <= width and free and (all_ := extend([*placed, choice], rows)):
                return all_
        return None

    tries = (extend([], rows) for rows in range(1, _MOST_ROWS + 1) if len(places) <= _MOST_NAMED)
    return next((found for found in tries if found is not None), None)


def _numbers(stems: Sequence[Stem], places: Sequence[float], typeface: Typeface) -> list[Flag]:
    """Numbers that would touch are joined, as in 3–5."""

    def text(first: int, last: int) -> str:
        return f"{first + 1}" if first == last else f"{first + 1}–{last + 1}"

    def edge(run: tuple[int, int], side: int) -> float:
        return (places[run[0]] + places[run[1]] + side * typeface.width(text(*run))) / 2

    runs: list[tuple[int, int]] = []
    for at in range(len(stems)):
        runs.append((at, at))
        while len(runs) > 1 and edge(runs[-2], 1) + OFFSET > edge(runs[-1], -1):
            runs[-2:] = [(runs[-2][0], at)]
    return [Flag((stems[a].day + stems[b].day) / 2, text(a, b), 0, 0) for a, b in runs]
