"""How often one host may be asked, and when it is left alone."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from newstide.extraction.outcomes import NoTextError, Outcome

MAX_IN_A_ROW = 5  # refusals, or failed pages, in a row
COOLDOWN_SECONDS = 7 * 24 * 3600
LONGEST_WAIT_SECONDS = 120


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
    cooldown: Cooldown | None = None
    _refusals: int = 0
    _failures: int = 0
    _ready_at: float = 0
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def request_slot(self) -> AsyncIterator[None]:
        """Allow one request at a time, `delay` seconds after the last one ended."""
        async with self._lock:
            self.raise_if_cooling_down()
            while (wait := self._ready_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self.raise_if_cooling_down()
            try:
                yield
            finally:
                self.pause(self.delay)

    @property
    def keeps_refusing(self) -> bool:
        """A cooldown that the host did not ask for always follows a run of refusals."""
        cooldown = self.cooldown
        return bool(cooldown and not cooldown.asked_for and cooldown.until > time.time())

    def raise_if_cooling_down(self) -> None:
        if self.cooldown and self.cooldown.until > time.time():
            raise NoTextError(Outcome.POSTPONED, f"{self.name} {self.cooldown.reason}", self.name)
        if self._failures >= MAX_IN_A_ROW:
            raise NoTextError(Outcome.POSTPONED, f"{self.name} keeps failing", self.name)

    def slow_to(self, delay: float) -> None:
        """Keep to a Crawl-delay. If it is too long to wait for, each run makes one request."""
        self.delay = max(self.delay, delay)
        if delay <= LONGEST_WAIT_SECONDS:
            self.pause(delay)

    def pause(self, seconds: float) -> None:
        if seconds > LONGEST_WAIT_SECONDS:
            self.cooldown = Cooldown(
                time.time() + seconds, "asked for a long pause", asked_for=True
            )
        else:
            self._ready_at = max(self._ready_at, time.monotonic() + seconds)

    def record(self, outcome: Outcome) -> None:
        self._failures = self._failures + 1 if outcome is Outcome.FAILED else 0
        if outcome is not Outcome.FAILED:
            self._refusals = self._refusals + 1 if outcome is Outcome.BLOCKED else 0
        if self._refusals >= MAX_IN_A_ROW:
            self.cooldown = Cooldown(
                time.time() + COOLDOWN_SECONDS, "keeps refusing, so it is left alone"
            )


def retry_after(header: str) -> float | None:
    """Read a Retry-After header, a number or a date, as seconds from now."""
    if header.strip().isdecimal():
        return min(float(header), COOLDOWN_SECONDS)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return min(max(seconds, 0), COOLDOWN_SECONDS)
