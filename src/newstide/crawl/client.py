"""Requests to an API that has a key and a quota. The key leaves this module only on the wire."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from importlib.metadata import version
from typing import Any

import httpx

from newstide.crawl.protocol import Api, Client, Refused, Reply
from newstide.crawl.quota import Quota, QuotaSpent, RateLimiter
from newstide.crawl.redaction import hide_in_logs, without_key
from newstide.errors import NewstideError, OutageError
from newstide.fetch.hosts import retry_after
from newstide.settings.schema import SourceSettings

_ATTEMPTS = 6
_LONGEST_BACKOFF = 60.0
_LONGEST_RETRY_AFTER = 300.0
_KEPT = "What was collected is kept, and the next run goes on from there."


@dataclass
class TransientError(Exception):
    """A failure that may not happen again."""

    cause: str
    status: int | None = None
    retry_after: float = 0


class ApiClient:
    def __init__(
        self,
        api: Api,
        key: str,
        http: httpx.AsyncClient,
        limiter: RateLimiter,
        source: SourceSettings,
    ) -> None:
        self.api, self.source = api, source
        self._key, self._http, self._limiter = key, http, limiter
        self._failures = 0  # in a row, over all the source's queries

    async def get(
        self, url: str, parameters: Mapping[str, str | int], read: Callable[[Any], Reply]
    ) -> Reply:
        """A failure holds back all the source's queries, so an outage costs only a few requests."""
        attempts = 0
        while True:
            await self._limiter.request_slot()
            attempts, failures_before = attempts + 1, self._failures
            try:
                reply = await self._get_once(url, parameters, read)
            except QuotaSpent as spent:
                self._limiter.mark_spent(spent)
                raise
            except TransientError as failure:
                # Requests that were in flight together count as one failure.
                self._failures = max(self._failures, failures_before + 1)
                self._back_off(failure, max(self._failures, attempts))
            else:
                self._failures = 0
                return reply

    async def _get_once(
        self, url: str, parameters: Mapping[str, str | int], read: Callable[[Any], Reply]
    ) -> Reply:
        try:
            keyed = {**parameters, self.api.key_parameter: self._key}
            response = await self._http.get(url, params=keyed)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = without_key(f"{type(error).__name__} {error}".strip(), self._key)
            raise TransientError(cause) from None
        if not response.is_success:
            raise self._failure(response)
        try:
            return await asyncio.to_thread(lambda: read(response.json()))  # it may be 20 MB
        except ValueError:
            raise TransientError("its reply could not be read") from None

    def _failure(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if status in (408, 429) or response.is_server_error:
            seconds = min(retry_after(response.headers.get("Retry-After", "")) or 0, 86_400)
            if status == 429 and seconds > _LONGEST_RETRY_AFTER:
                return QuotaSpent(datetime.now() + timedelta(seconds=seconds))
            return TransientError(f"HTTP {status}", status, min(seconds, _LONGEST_RETRY_AFTER))
        if status in (401, 403):
            return NewstideError(
                f"The {self.api.name} refused the key in {self.api.key_variable} (HTTP {status}). "
                f"Check the key, and that it is enabled for this API, at {self.api.key_page}. "
                f"{_KEPT}"
            )
        said = " ".join(without_key(response.text, self._key).split())[:200]
        return Refused(
            f"The {self.api.name} refused a request (HTTP {status}: {said}). Check `queries` and "
            f"`api_url` under [[sources]]. {_KEPT}",
            status,
        )

    def _back_off(self, failure: TransientError, in_a_row: int) -> None:
        """At the usual pace, the waits together outlast a limit that is counted by the minute."""
        if in_a_row < _ATTEMPTS:
            first = max(self.source.seconds_between_requests, 0.25)
            doubled = min(first * 2.0 ** (in_a_row - 1), _LONGEST_BACKOFF)
            self._limiter.cool_down(max(doubled, failure.retry_after))
        elif failure.status == httpx.codes.TOO_MANY_REQUESTS:
            self._limiter.mark_spent(spent := QuotaSpent(None))
            raise spent from None
        else:
            raise OutageError(
                f"The {self.api.name} failed {_ATTEMPTS} times in a row: {failure.cause}. "
                f"Check the connection and try again later. {_KEPT}"
            ) from None


@asynccontextmanager
async def connect(
    api: Api, limits: SourceSettings
) -> AsyncIterator[Callable[[SourceSettings], Client]]:
    """Give a function that makes a client for a source of this API. All share one limiter."""
    key = api.required_key()
    hide_in_logs(key)
    agent = {"User-Agent": f"newstide/{version('newstide')}"}
    quota = await asyncio.to_thread(Quota, key, limits)
    try:
        async with httpx.AsyncClient(headers=agent, timeout=60) as http:
            yield partial(ApiClient, api, key, http, RateLimiter(quota))
    finally:
        await asyncio.to_thread(quota.close)
