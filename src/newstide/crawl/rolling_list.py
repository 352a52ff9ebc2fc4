"""Tell whether articles passed through a list of the latest ones, unseen, between two polls."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

from pydantic import BaseModel

from newstide.crawl.days import DAY, Span
from newstide.stores.articles import digest

_MOST_MARKS = 100


class ListEntry(NamedTuple):
    id: str
    day: date | None

    @property
    def mark(self) -> str:
        """Identify it by its day too, since a live blog is dated anew and so stays on top."""
        return digest(f"{self.id} {self.day}")


class LastPoll(BaseModel):
    """What the last poll saw. All methods take a list's entries with the newest first."""

    polled: datetime | None = None
    newest: date | None = None
    # The newer half of the entries. An older one may be pinned, and so proves nothing by staying.
    marks: list[str] = []
    longest: int = 0

    def after(self, entries: Sequence[ListEntry] = ()) -> Self:
        """Give the record of a poll that has just seen these entries, or no change."""
        today = date.today()
        longest = max(self.longest, len(entries))
        # One dated ahead, such as a coming event, stays on top too.
        entries = [entry for entry in entries if (entry.day or today) <= today + DAY]
        days = [min(entry.day, today) for entry in entries if entry.day]
        newer = entries[: min((len(entries) + 1) // 2, _MOST_MARKS)]
        return type(self)(
            polled=datetime.now(UTC),
            newest=max(days, default=today if entries else self.newest),
            marks=[entry.mark for entry in newer] or self.marks,
            longest=longest,
        )

    def is_reached_by(self, entries: Sequence[ListEntry]) -> bool:
        return not set(self.marks).isdisjoint(entry.mark for entry in entries)

    def missed(self, entries: Sequence[ListEntry], keeps: timedelta | None = None) -> Span | None:
        """Give the days from which articles may be missing.

        `keeps` is how long the list is sure to hold an article, if its length does not limit it.
        """
        if not self.polled or self.is_reached_by(entries):
            return None
        last_poll = self.polled.astimezone().date()
        first = min(self.newest or last_poll, last_poll) if self.marks else last_poll
        days = [entry.day for entry in entries if entry.day and entry.day >= first]
        last = min([*days, date.today()])
        if keeps and datetime.now(UTC) - self.polled < keeps and last >= last_poll - DAY:
            return None
        return first, last


def unbroken_since(entries: Sequence[ListEntry]) -> date | None:
    """Give the oldest day of a list, without the few far older entries that were pinned to it."""
    days = sorted(entry.day for entry in entries if entry.day)
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    unusual = max(10 * median(steps or [0]), 7)
    pinned = [at + 1 for at, step in enumerate(steps[: min(len(days) // 4, 5)]) if step > unusual]
    return days[max(pinned, default=0)] if days else None
