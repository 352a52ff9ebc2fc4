"""Manners towards one host: how often to ask, and when to stop."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from newstide.extraction.outcomes import NoTextError, Outcome

PATIENCE = 5  # refusals, or failed pages, in a row
REST_SECONDS = 7 * 24 * 3600
LONGEST_WAIT_SECONDS = 120
KEEPS_REFUSING = "keeps refusing, so it is left alone"


@dataclass(frozen=True)
class Cooldown:
    """A time during which a host is left alone, in this run and later ones."""

    until: float  # Unix time
    reason: str
    asked_for: bool = False  # by the host itself, so that not even --retry cuts it short


@dataclass
class Host:
    name: str
    delay: float
    rest: Cooldown | None = None
    _refusals: int = 0
    _failures: int = 0
    _ready_at: float = 0
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """One request at a time, `delay` seconds after the last one ended."""
        async with self._lock:
            self.refuse_if_resting()
            while (wait := self._ready_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self.refuse_if_resting()
            try:
                yield
            finally:
                self.pause(self.delay)

    def refuse_if_resting(self) -> None:
        if self.rest and self.rest.until > time.time():
            raise NoTextError(Outcome.POSTPONED, f"{self.name} {self.rest.reason}")
        if self._failures >= PATIENCE:
            raise NoTextError(Outcome.POSTPONED, f"{self.name} keeps failing")

    def slow_to(self, delay: float) -> None:
        """Keep to a Crawl-delay. One too long to sit through leaves one request a run."""
        self.delay = max(self.delay, delay)
        if delay <= LONGEST_WAIT_SECONDS:
            self.pause(delay)

    def pause(self, seconds: float) -> None:
        if seconds > LONGEST_WAIT_SECONDS:
            self.rest = Cooldown(time.time() + seconds, "asked for a long pause", asked_for=True)
        else:
            self._ready_at = max(self._ready_at, time.monotonic() + seconds)

    def record(self, outcome: Outcome) -> None:
        self._failures = self._failures + 1 if outcome is Outcome.FAILED else 0
        if outcome is not Outcome.FAILED:
            self._refusals = self._refusals + 1 if outcome is Outcome.BLOCKED else 0
        if self._refusals >= PATIENCE:
            self.rest = Cooldown(time.time() + REST_SECONDS, KEEPS_REFUSING)


def retry_after(header: str) -> float | None:
    """Seconds from now, whether the header gives a number or a date."""
    if header.strip().isdecimal():
        return min(float(header), REST_SECONDS)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return min(max(seconds, 0), REST_SECONDS)
