"""What a crawl asks of a source. Each module of `crawl.sources` defines one `API`."""

import os
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from newstide.crawl import sources
from newstide.crawl.days import Days
from newstide.errors import NewstideError
from newstide.settings.schema import Period

if TYPE_CHECKING:
    import polars as pl

    from newstide.crawl.client import ApiClient

Count = tuple[date, date, int]  # so many articles from the first day to the last
Gap = tuple[date, date, str]  # days that could not be read in full, and why


class Refused(NewstideError):
    """The API will not answer this request, whoever asks."""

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


class Reader(Protocol):
    def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        """The next articles that have one of the phrases."""

    def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        """How many `read` would find, for a plan. Empty if the cost does not depend on that."""

    def output(self, first: date, last: date, period: Period) -> Page:
        """The next counts of all that the outlet published, none of them across two periods."""


@dataclass(frozen=True)
class Work:
    """What is left to read of one query, or to count of the outlet's output."""

    days: Days
    hits: float = 0
    period: Period | None = None  # set for the outlet's output


@dataclass(frozen=True)
class Api:
    name: str
    reader: Callable[["ApiClient"], Reader]
    requests: Callable[[Sequence[Work]], int]  # an estimate
    most_hits: int | None  # where a count stops; None if the cost does not depend on hits
    key_variable: str
    key_page: str
    key_parameter: str = "api-key"

    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip().strip("\"'")

    def required_key(self) -> str:
        if key := self.key():
            return key
        raise NewstideError(
            f"{self.key_variable} is not set. Get a key for the {self.name} at {self.key_page}, "
            "put it in that environment variable, and run the command again."
        )


def find_api(kind: str) -> Api:
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(sources.__path__)
    }
    if kind not in modules:
        raise NewstideError(
            f"There is no source of kind {kind!r}. Under [[sources]], set `kind` to one of: "
            f"{', '.join(modules)}."
        )
    api: Api = import_module(f"{sources.__name__}.{modules[kind]}").API
    return api
