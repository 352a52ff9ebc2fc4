"""Requests to an API that has a key and a quota. The key leaves this module only on the wire."""

from datetime import datetime, timedelta
from importlib.metadata import version

import httpx

from newstide.crawl.client import KEPT, RetryingClient
from newstide.crawl.protocol import Api, QuotaSpent, Refused, TransientError
from newstide.crawl.quota import RateLimiter
from newstide.crawl.redaction import hide_in_logs, without_key
from newstide.errors import OutageError
from newstide.fetch.downloads import Reply
from newstide.fetch.hosts import retry_after
from newstide.settings.schema import SourceSettings

_ATTEMPTS = 6
_LONGEST_BACKOFF = 60.0
_LONGEST_RETRY_AFTER = 300.0


def http_client() -> httpx.AsyncClient:
    """It follows no redirect, so a key reaches only the address that the study names."""
    return httpx.AsyncClient(headers={"User-Agent": f"newstide/{version('newstide')}"}, timeout=60)


class ApiClient(RetryingClient):
    """A failure holds back all the source's queries, so an outage costs only a few requests."""

    _limiter: RateLimiter

    def __init__(
        self, api: Api, http: httpx.AsyncClient, limiter: RateLimiter, source: SourceSettings
    ) -> None:
        assert api.key
        super().__init__(source, limiter)
        self._api, self._key, self._secret = api, api.key, api.required_key()
        self._http = http
        hide_in_logs(self._secret)

    async def _send(
        self, url: str, parameters: dict[str, str | int], headers: dict[str, str]
    ) -> Reply:
        if self._key.parameter:
            parameters[self._key.parameter] = self._secret
        else:
            headers["Authorization"] = f"{self._key.scheme} {self._secret}"
        try:
            response = await self._http.get(url, params=parameters, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = without_key(f"{type(error).__name__} {error}".strip(), self._secret)
            raise TransientError(cause) from None
        reply = Reply(httpx.URL(url), response.status_code, response.headers, response.content)
        if response.is_success or reply.status == httpx.codes.NOT_MODIFIED:
            return reply
        failure = self._api.failure(reply) or self._failure(response)
        if isinstance(failure, QuotaSpent):
            self._limiter.mark_spent(failure)
        raise failure

    def _why_unreadable(self, reply: Reply, error: ValueError) -> str:
        return "its reply could not be read"  # the error may quote the reply, and so the key

    def _failure(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if status in (408, 429) or response.is_server_error:
            seconds = min(retry_after(response.headers.get("Retry-After", "")) or 0, 86_400)
            if status == 429 and seconds > _LONGEST_RETRY_AFTER:
                return QuotaSpent(datetime.now() + timedelta(seconds=seconds))
            return TransientError(f"HTTP {status}", status, min(seconds, _LONGEST_RETRY_AFTER))
        if status in (401, 403):
            return Refused(
                f"The {self._api.name} refused the key in {self._key.variable} (HTTP {status}). "
                f"Check the key, and that it is enabled for this API, at {self._key.page}. {KEPT}",
                status,
            )
        said = " ".join(without_key(response.text, self._secret).split())[:200]
        return Refused(
            f"The {self._api.name} refused a request (HTTP {status}: {said}). Check `queries` and "
            f"`api_url` under [[sources]]. {KEPT}",
            status,
        )

    def _back_off(self, failure: TransientError, attempts: int) -> None:
        """The waits double, and together they outlast a limit that is counted by the minute."""
        if (in_a_row := max(self._failures, attempts)) < _ATTEMPTS:
            first = max(self._limiter.limits.seconds_between_requests, 0.25)
            doubled = min(first * 2.0 ** (in_a_row - 1), _LONGEST_BACKOFF)
            self._limiter.cool_down(max(doubled, failure.retry_after))
        elif failure.status == httpx.codes.TOO_MANY_REQUESTS:
            self._limiter.mark_spent(spent := QuotaSpent(None))
            raise spent from None
        else:
            raise OutageError(
                f"The {self._api.name} failed {_ATTEMPTS} times in a row: {failure.cause}. "
                f"Check the connection and try again later. {KEPT}"
            ) from None
