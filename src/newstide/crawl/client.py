"""Requests to an API that has a key and a quota. The key leaves this module only on the wire."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import quote_plus

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from newstide.crawl.protocol import Api, Refused
from newstide.crawl.quota import Quota, QuotaSpent
from newstide.errors import NewstideError
from newstide.fetch.hosts import retry_after
from newstide.settings.schema import SourceSettings

Reply = TypeVar("Reply")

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


@dataclass
class ApiClient:
    api: Api
    source: SourceSettings
    _key: str
    _http: httpx.Client
    _quota: Quota

    def __repr__(self) -> str:
        return f"ApiClient({self.api.name})"

    def get(
        self, url: str, parameters: Mapping[str, str | int], read: Callable[[Any], Reply]
    ) -> Reply:
        """The reply's JSON, as `read` gives it. A ValueError from `read` is worth another try."""
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=self._backoff,
            reraise=True,
        )
        try:
            return retrying(lambda: self._get_once(url, parameters, read))
        except TransientError as failure:
            if failure.status == httpx.codes.TOO_MANY_REQUESTS:
                raise QuotaSpent(None) from None
            raise NewstideError(
                f"The {self.api.name} failed {_ATTEMPTS} times in a row: {failure.cause}. "
                f"Check the connection and try again later. {_KEPT}"
            ) from None

    def _get_once(
        self, url: str, parameters: Mapping[str, str | int], read: Callable[[Any], Reply]
    ) -> Reply:
        self._quota.take()
        try:
            keyed = {**parameters, self.api.key_parameter: self._key}
            response = self._http.get(url, params=keyed)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self._without_key(f"{type(error).__name__} {error}".strip())
            raise TransientError(cause) from None
        if not response.is_success:
            raise self._failure(response)
        try:
            return read(response.json())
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
        said = " ".join(self._without_key(response.text).split())[:200]
        return Refused(
            f"The {self.api.name} refused a request (HTTP {status}: {said}). Check `queries` and "
            f"`api_url` under [[sources]]. {_KEPT}",
            status,
        )

    def _backoff(self, state: RetryCallState) -> float:
        """At the usual pace, the waits outlast a limit that is counted by the minute."""
        failure = state.outcome and state.outcome.exception()
        first = max(self.source.seconds_between_requests, 0.25)
        doubled = min(first * 2.0 ** (state.attempt_number - 1), _LONGEST_BACKOFF)
        return max(doubled, failure.retry_after if isinstance(failure, TransientError) else 0)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]").replace(quote_plus(self._key), "[key]")

    def _filter_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._without_key(record.getMessage()), ()
        return True


@contextmanager
def connect(api: Api, source: SourceSettings) -> Iterator[ApiClient]:
    key = api.required_key()
    # httpx logs each address in full, and httpcore each reply's headers.
    logs = [logging.getLogger(name) for name in ("httpx", "httpcore.http11")]
    agent = {"User-Agent": f"newstide/{version('newstide')}"}
    with Quota(key, source) as quota, httpx.Client(headers=agent, timeout=60) as http:
        client = ApiClient(api, source, key, http, quota)
        for log in logs:
            log.addFilter(client._filter_log)
        try:
            yield client
        finally:
            for log in logs:
                log.removeFilter(client._filter_log)
