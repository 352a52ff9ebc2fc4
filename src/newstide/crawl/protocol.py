"""What a crawl asks of a source. Each module of `crawl.sources` defines one `API`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from newstide.crawl.days import Days
from newstide.errors import NewstideError
from newstide.settings.schema import Period, SourceSettings

if TYPE_CHECKING:
    import polars as pl

Reply = TypeVar("Reply")

Count = tuple[date, date, int]  # so many articles from the first day to the last
Gap = tuple[date, date, str]  # days that could not be read in full, and why


class Refused(NewstideError):
    """The API will not answer this request, however often it is asked."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Page:
    """One step through a span of days. Either `through` or `cursor` moves the crawl on."""

    articles: "pl.DataFrame | None" = None  # GIVEN columns; the crawl sets `origin` and `queries`
    through: date | None = None  # the span is finished up to this day
    cursor: dict[str, Any] | None = None  # JSON, handed back with the next step of this span
    counts: Sequence[Count] = ()  # hits, or for `output` the outlet's totals
    gaps: Sequence[Gap] = ()
    read: int = 0  # how many hits lie behind the cursor


class Client(Protocol):
    """A source's way to its API. It keeps the limits, retries, and hides the key."""

    source: SourceSettings

    async def get(
        self, url: str, parameters: Mapping[str, str | int], read: Callable[[Any], Reply]
    ) -> Reply:
        """Return the reply's JSON as `read` converts it. A ValueError from `read` is retried."""


class Reader(Protocol):
    """One reader serves all the queries of a source at once, so it must not block the loop."""

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        """Return the next articles that have one of the phrases."""

    async def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        """Count what `read` would find, or return nothing if the cost does not depend on it."""

    async def output(self, first: date, last: date, period: Period) -> Page:
        """Return the next counts of all that the outlet published. None spans two periods."""


@dataclass(frozen=True)
class Work:
    """What is left to read of one query, or to count of the outlet's output."""

    days: Days
    hits: float = 0
    period: Period | None = None  # set for the outlet's output


@dataclass(frozen=True)
class Api:
    name: str
    reader: Callable[[Client], Reader]
    requests: Callable[[Sequence[Work]], int]  # an estimate
    most_hits: int | None  # where a count stops; None if the cost does not depend on hits
    key_variable: str
    key_page: str
    key_parameter: str = "api-key"
    # Set if one reply holds such a period for every query. The queries then go through it together.
    reply_period: Period | None = None

    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip().strip("\"'")

    def required_key(self) -> str:
        if key := self.key():
            return key
        raise NewstideError(
            f"{self.key_variable} is not set. Get a key for the {self.name} at {self.key_page}, "
            "put it in that environment variable, and run the command again."
        )
