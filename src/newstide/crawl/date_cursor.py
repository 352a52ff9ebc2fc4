"""Read every hit of a search that shows only its first thousand.

The date of the thousandth hit tells where to end a window of days, so that it fits under the cap.
Windows never overlap, whatever time zone the API filters in, and each is checked against its own
count of hits. One that comes up short is read again: the days on which a hit was repeated, since
ties may change places between pages, or else the whole of it from the other end.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, Field

from newstide.crawl.days import DAY

PAGE_SIZE, PAGES = 10, 100
CAP = PAGE_SIZE * PAGES

_TRIES_OF_AN_EMPTY_PAGE = 3

Hit = tuple[str, date | None]  # id and day


class Request(BaseModel):
    first: date
    last: date
    order: Literal["oldest", "newest"] = "oldest"
    page: int = 0


class Cursor(BaseModel):
    """The progress through one window of days, which is finished when `requests` is empty."""

    first: date
    last: date
    requests: list[Request]  # where each pass over the window, or part of it, has got to
    hits: int = 0  # the highest count of the first pass: a withdrawal can make a page skip a hit
    seen: dict[str, date | None] = Field(default_factory=dict)
    repeats: list[date] = Field(default_factory=list)  # the day of each hit that came again
    shifted: bool = False  # the count changed while the window was being read
    repairing: bool = False
    empty_pages: int = 0

    @classmethod
    def over(cls, first: date, last: date) -> Self:
        return cls(first=first, last=last, requests=[Request(first=first, last=last)])

    @property
    def shortfall(self) -> int:
        return max(self.hits - len(self.seen), 0)

    def advance(self, found: Sequence[Hit], hits: int) -> None:
        """Record the reply to `requests[0]`, and decide what to ask next."""
        request = self.requests[0]
        if not found and self._worth_asking_again(hits):
            self.empty_pages += 1
            return
        self.empty_pages = 0
        if not self.repairing:
            if found or not request.page:
                self.shifted |= request.page > 0 and hits != self.hits
                self.hits = max(hits, self.hits) if request.page else hits
            if self.hits > CAP and self.first < self.last:
                self._narrow(found)
                return
        self._remember(found)
        request.page += 1
        if not found or request.page * PAGE_SIZE >= min(hits, CAP):
            self.requests.pop(0)
            if found and self.repairing and self._is_whole(request):
                self.hits = min(hits, self.hits)
        if self.repairing:
            self._drop_needless_repairs(request, hits if found else None)
        elif not self.requests and self.shortfall:
            self.requests, self.repairing = self._repairs(), True

    def _worth_asking_again(self, hits: int) -> bool:
        """The API gives an empty page both when nothing is left and when it falters."""
        expected = hits > 0 or self.hits > 0
        return self.empty_pages + 1 < (_TRIES_OF_AN_EMPTY_PAGE if expected else 2)

    def _is_whole(self, request: Request) -> bool:
        return (request.first, request.last) == (self.first, self.last)

    def _narrow(self, found: Sequence[Hit]) -> None:
        """End the window before the date of the last hit that the API will show."""
        if found and self.requests[0].page < PAGES - 1:
            self.requests[0].page = PAGES - 1
            return
        days = [day for _, day in found if day]
        cut = max(days) - DAY if days else self.first + (self.last - self.first) // 2
        self.last = max(self.first, min(cut, self.last - DAY))
        self.requests = [Request(first=self.first, last=self.last)]
        self.seen, self.repeats, self.shifted = {}, [], False

    def _remember(self, found: Sequence[Hit]) -> None:
        listed: Counter[str] = Counter()
        for id_, day in found:
            # What stands twice on one page is counted twice in `hits`, and displaces nothing.
            key = id_ + "+" * listed[id_]
            listed[id_] += 1
            if key in self.seen and day and not self.repairing:
                self.repeats.append(day)
            self.seen[key] = day

    def _repairs(self) -> list[Request]:
        days = sorted({min(max(day, self.first), self.last) for day in self.repeats})
        passes = [
            Request(first=day, last=day, order=order)
            for day in days
            for order in ("newest", "oldest", "newest", "oldest")
        ]
        whole = Request(first=self.first, last=self.last, order="newest")
        explained = not self.shifted and self.shortfall <= len(self.repeats)
        return [*passes, whole] if explained else [whole, *passes]

    def _drop_needless_repairs(self, request: Request, hits: int | None) -> None:
        if not self.shortfall:
            self.requests = []
        elif self.shifted and self._is_whole(request):
            return  # what is held may have been withdrawn, so a count proves nothing
        elif request.first == request.last and hits is not None:
            held = list(self.seen.values()).count(request.first)
            if hits <= max(held, PAGE_SIZE):
                day = request.first
                self.requests = [r for r in self.requests if not r.first == r.last == day]
