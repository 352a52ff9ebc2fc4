"""Where periods lie on an axis of dates, and which of them get a tick."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from matplotlib.dates import date2num

from newstide.numeric.arrays import Floats
from newstide.reports.plots.typeface import Typeface
from newstide.reports.plots.wording import MONTHS

_PERIOD_STEPS = {"day": (1, 2, 7, 14), "week": (1, 2)}
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)))
_LEAST_MONTHS = {"quarter": 3, "year": 12}
_GAP = 9  # points between labels

Tick = tuple[int, str]  # its period's row, and its label


def day_number(day: date) -> float:
    """Where the day starts, among Matplotlib's dates."""
    return float(date2num(day))  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class TimeAxis:
    """A period's point and its tick are both at its middle, as on the site."""

    periods: pl.DataFrame
    unit: str

    @cached_property
    def edges(self) -> Floats:
        starts = list(map(day_number, self.periods["start"]))
        return np.array([*starts, day_number(self.periods["end"][-1]) + 1])

    @cached_property
    def middles(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def across(self, days: Floats, width: float) -> Floats:
        """How many points from the left these lie, on an axis of this width."""
        return np.asarray((days - self.edges[0]) / (self.edges[-1] - self.edges[0]) * width)

    def ticks(self, width: float, typeface: Typeface) -> list[Tick]:
        """The finest round dates whose labels have room."""
        places = self.across(self.middles, width)
        for ticks in self._candidates():
            if 0 < len(ticks) <= width / (2 * _GAP):
                rows = (row for _, label in ticks for row in label.split("\n"))
                gaps = np.diff(places[[at for at, _ in ticks]])
                if gaps.min(initial=np.inf) >= max(map(typeface.width, rows)) + _GAP:
                    return ticks
        return [(0, self.periods["period"][0])]

    def _candidates(self) -> Iterator[list[Tick]]:
        starts, ends = self.periods["start"].to_list(), self.periods["end"].to_list()
        for step in _PERIOD_STEPS.get(self.unit, ()):
            days = list(enumerate(starts))[::step]
            yield _with_years(
                [(at, day.year, f"{MONTHS[day.month - 1]} {day.day}") for at, day in days]
            )
        # The first month that begins in each period, counted from the year 0.
        months = {
            at: 12 * month.year + month.month - 1
            for at, (start, end) in enumerate(zip(starts, ends, strict=True))
            if (month := start if start.day == 1 else end.replace(day=1)) >= start
        }
        for step in _MONTH_STEPS:
            chosen = [(at, *divmod(month, 12)) for at, month in months.items() if month % step == 0]
            if step >= 12:
                yield [(at, str(year)) for at, year, _ in chosen]
            elif step >= _LEAST_MONTHS.get(self.unit, 1):
                names = [f"Q{n // 3 + 1}" for n in range(12)] if self.unit == "quarter" else MONTHS
                yield _with_years([(at, year, names[month]) for at, year, month in chosen])


def _with_years(ticks: list[tuple[int, int, str]]) -> list[Tick]:
    """Each year is written once, under its first tick."""
    return [
        (at, name if number and ticks[number - 1][1] == year else f"{name}\n{year}")
        for number, (at, year, name) in enumerate(ticks)
    ]
