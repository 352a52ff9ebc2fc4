"""The retry loop that every source's requests go through."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from newstide.crawl.protocol import Parameters, Result, TransientError
from newstide.crawl.quota import RateLimiter
from newstide.fetch.downloads import Reply
from newstide.settings.schema import SourceSettings

KEPT = "What was collected is kept, and the next run goes on from there."


class RetryingClient(ABC):
    """A `protocol.Client`. A subclass says how a request is sent, and when to give up."""

    def __init__(self, source: SourceSettings, limiter: RateLimiter | None) -> None:
        self.source, self._limiter = source, limiter
        self._failures = 0  # in a row, over all the source's queries

    async def get(
        self,
        url: str,
        read: Callable[[Reply], Result],
        parameters: Parameters | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Result:
        attempts = 0
        while True:
            if self._limiter:
                await self._limiter.request_slot()
            attempts, failures_before = attempts + 1, self._failures
            try:
                reply = await self._send(url, {**(parameters or {})}, {**(headers or {})})
                try:
                    result = await asyncio.to_thread(read, reply)  # it may be 20 MB
                except ValueError as error:
                    raise TransientError(self._why_unreadable(reply, error)) from None
            except TransientError as failure:
                # Requests that were in flight together count as one failure.
                self._failures = max(self._failures, failures_before + 1)
                self._back_off(failure, attempts)
            else:
                self._failures = 0
                return result

    @abstractmethod
    async def _send(
        self, url: str, parameters: dict[str, str | int], headers: dict[str, str]
    ) -> Reply:
        """Return a success or a 304. A TransientError is retried."""

    @abstractmethod
    def _why_unreadable(self, reply: Reply, error: ValueError) -> str:
        """Say, for the user, that a reply could not be read."""

    @abstractmethod
    def _back_off(self, failure: TransientError, attempts: int) -> None:
        """Delay the next attempt, or raise if there is to be none."""
