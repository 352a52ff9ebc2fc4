"""Sets of days, such as those that a crawl has read."""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

DAY = timedelta(days=1)

Span = tuple[date, date]  # first and last day

FIRST_DAY = date(1600, 1, 1)  # before any newspaper
_DAY_ZERO = FIRST_DAY.toordinal()


@dataclass(frozen=True)
class Days:
    bits: int = 0  # one for each day

    @classmethod
    def between(cls, first: date, last: date) -> "Days":
        start, stop = (max(day.toordinal() - _DAY_ZERO, 0) for day in (first, last))
        return cls((2 << stop) - (1 << start) if first <= last else 0)

    @classmethod
    def of(cls, spans: Iterable[Span]) -> "Days":
        return cls.union(cls.between(*span) for span in spans)

    @classmethod
    def union(cls, sets: Iterable["Days"]) -> "Days":
        whole = cls()
        for days in sets:
            whole |= days
        return whole

    def __or__(self, other: "Days") -> "Days":
        return Days(self.bits | other.bits)

    def __and__(self, other: "Days") -> "Days":
        return Days(self.bits & other.bits)

    def __sub__(self, other: "Days") -> "Days":
        return Days(self.bits & ~other.bits)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def spans(self) -> list[Span]:
        """List the unbroken runs of days, in order."""
        edges, places = self.bits ^ (self.bits << 1), []
        while edges:
            places.append(place := edges.bit_length() - 1)
            edges ^= 1 << place
        days = [date.fromordinal(_DAY_ZERO + place) for place in reversed(places)]
        return [(first, after - DAY) for first, after in zip(days[::2], days[1::2], strict=True)]

    def pieces(self, period: str) -> list[Span]:
        """Cut the runs wherever a day, week or month begins. Longer periods are cut by month."""
        pieces = []
        for first, last in self.spans():
            while first <= last:
                pieces.append((first, end := min(end_of(period, first), last)))
                first = end + DAY
        return pieces


def end_of(period: str, day: date) -> date:
    """Give the last day of the period that holds `day`. Periods over a week count as months."""
    if period in ("day", "week"):
        return day + DAY * (6 - day.weekday()) * (period == "week")
    return day.replace(day=monthrange(day.year, day.month)[1])
