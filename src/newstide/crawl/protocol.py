"""What a crawl asks of a source. Each module of `crawl.sources` defines one `API`."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from newstide.crawl.days import Days, Span
from newstide.errors import NewstideError
from newstide.settings.schema import Period, SourceSettings

if TYPE_CHECKING:
    import polars as pl

    from newstide.fetch.downloads import Reply

Result = TypeVar("Result")

Count = tuple[date, date, int]  # so many articles from the first day to the last
Gap = tuple[date, date, str]  # days that could not be read in full, and why
Parameters = Mapping[str, str | int]

MOST_WITHHELD = 0.05  # the share of missing articles that makes a gap; a few are members-only


class Refused(NewstideError):
    """The source will not answer this request, however often it is asked."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class QuotaSpent(Exception):
    """The source may not be asked for now. The crawl pauses, and has not failed."""

    def __init__(self, until: datetime | None) -> None:
        self.until = until  # None if the source did not say


@dataclass
class TransientError(Exception):
    """A failure that may not happen again."""

    cause: str
    status: int | None = None
    retry_after: float = 0


@dataclass(frozen=True)
class Page:
    """One step through a span of days. Either `through` or `cursor` moves the crawl on."""

    # GIVEN columns. The crawl sets `origin` and `queries`, and a null `id` or `source` from `url`.
    articles: "pl.DataFrame | None" = None
    through: date | None = None  # the span is finished up to this day
    cursor: dict[str, Any] | None = None  # JSON, handed back with the next step of this span
    counts: Sequence[Count] = ()  # hits, or for `output` the outlet's totals
    gaps: Sequence[Gap] = ()
    read: int = 0  # how many hits lie behind the cursor


@dataclass(frozen=True)
class Poll:
    """One step through what is new or changed at a source, whatever its date."""

    articles: "pl.DataFrame | None" = None  # as in a Page
    state: dict[str, Any] = field(default_factory=dict)  # JSON, saved after the articles
    more: bool = False  # the poll has further steps
    begins: date | None = None  # the source reaches back at least to this day
    gaps: Sequence[Gap] = ()  # they are kept until they are among a later poll's `filled_gaps`
    filled_gaps: Sequence[Span] = ()
    # By `url`, when each undated article may have appeared. This places a gap, and dates nothing.
    likely_days: Mapping[str, Span] = field(default_factory=dict)


class Client(Protocol):
    """A reader's way to its source. It keeps the limits, retries, and hides any key."""

    source: SourceSettings

    async def get(
        self,
        url: str,
        read: "Callable[[Reply], Result]",
        parameters: Parameters | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Result:
        """Return a success or a 304 as `read` converts it, which runs on another thread.

        A ValueError from `read` is retried. Raises Refused, QuotaSpent or OutageError.
        """


class Reader:
    """A source that `searches` defines `read`, `output` and perhaps more; any other, only `poll`.

    One reader serves all the queries of a source at once, so it must not block the loop.
    """

    def __init__(self, client: Client) -> None:
        self.client = client

    async def poll(self, state: dict[str, Any], backfill: Span | None) -> Poll:
        """Return what has changed since `state`, which is empty the first time.

        Each job begins with this. With `backfill`, the user has asked for those days again.
        """
        raise NotImplementedError

    async def earliest(self) -> date | None:
        """Return the day of the first article, for a query that has no `from`."""
        raise NotImplementedError

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        """Return the next articles that have one of the phrases or, with no phrases, any."""
        raise NotImplementedError

    async def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        """Count what `read` would find, if the cost of reading follows the hits."""
        raise NotImplementedError

    async def output(self, first: date, last: date, period: Period) -> Page:
        """Return the next counts of all that the outlet published. None spans two periods."""
        raise NotImplementedError


@dataclass(frozen=True)
class Work:
    """What is left to read of one query, or to count of the outlet's output."""

    days: Days
    hits: float = 0
    period: Period | None = None  # set for the outlet's output


@dataclass(frozen=True)
class Key:
    variable: str  # of the environment
    page: str  # where to get one
    parameter: str | None = None  # the key is sent as this query parameter,
    scheme: str | None = None  # or in the Authorization header after this word

    def value(self) -> str:
        return os.environ.get(self.variable, "").strip().strip("\"'")


@dataclass(frozen=True)
class Limits:
    """None is no limit. A source without a key also keeps to `delay` under [fetch]."""

    per_minute: float | None = None
    per_day: int | None = None

    @property
    def seconds_between_requests(self) -> float:
        """A minute counts as 61 seconds, since some requests travel faster than others."""
        return 61 / self.per_minute if self.per_minute else 0


class Authority(IntEnum):
    """Ranks the sources, to decide whose version is kept when two find one article."""

    THIRD_PARTY = 0
    LISTING = 1  # the publisher's, but brief
    PUBLISHER = 2  # its own record, with an id that outlasts a change of address


def _one_request_if_unfinished(left: Sequence[Work]) -> int:
    return int(any(work.days for work in left))


@dataclass(frozen=True)
class Api:
    name: str
    reader: type[Reader]
    # Whether it can be asked for given days. If not, all that it lists is stored.
    searches: bool = True
    has_days: bool = True  # a folder has none, and its files are imported instead
    authority: Authority = Authority.LISTING
    # Of the settings in `OWN_SETTINGS`: those of which it needs one, and others that it takes.
    needs: Collection[str] = ()
    takes: Collection[str] = ()
    # With a key, requests go straight to the API. Without, they are guarded as a page's are.
    key: Key | None = None
    limits: Limits = Limits()  # unless study.toml gives others
    overlap_days: int = 0  # likewise
    poll_minutes: int = 0  # likewise; with 0 it waits for the monthly refresh
    requests: Callable[[Sequence[Work]], int] = _one_request_if_unfinished  # an estimate
    cost_follows_hits: bool = False
    most_hits: int | None = None  # where a count stops
    # Set if one reply holds such a period for every query. The queries then go through it together.
    reply_period: Period | None = None
    outlet: str | None = None  # the host of the only outlet that it serves
    # For an API with a key: the failure behind a reply whose status alone would mislead.
    failure: "Callable[[Reply], Exception | None]" = lambda reply: None

    def defines(self, method: str) -> bool:
        return getattr(self.reader, method) is not getattr(Reader, method)

    def required_key(self) -> str:
        """Return the key, or nothing if the source needs none."""
        if self.key is None:
            return ""
        if not (key := self.key.value()):
            raise NewstideError(
                f"{self.key.variable} is not set. Get a key for the {self.name} at "
                f"{self.key.page}, put it in that environment variable, and run the command again."
            )
        if not (key.isascii() and key.isprintable()):
            raise NewstideError(f"{self.key.variable} holds more than a key. Copy the key again.")
        return key
