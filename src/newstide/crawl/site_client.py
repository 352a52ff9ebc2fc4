"""Requests to an outlet's own site, past the same guard, robots.txt and pace as its pages."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx

from newstide.crawl.client import KEPT, RetryingClient
from newstide.crawl.protocol import QuotaSpent, Refused, TransientError
from newstide.crawl.quota import RateLimiter
from newstide.errors import OutageError
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import host_name, port_of, web_address
from newstide.fetch.downloads import Reply
from newstide.fetch.polite import PoliteClient
from newstide.settings.schema import FetchSettings, SourceSettings


class ClientPool:
    """Lends one client to all the sources that are being read, so they share each host's pace."""

    def __init__(self, settings: FetchSettings, sources: Iterable[SourceSettings]) -> None:
        written = [url for source in sources for url in (source.url, source.api_url) if url]
        allowed = [*settings.allow_hosts, *filter(None, map(_literal_host, written))]
        self.settings = settings.model_copy(update={"allow_hosts": allowed})
        self._client: PoliteClient | None = None
        self._borrowers = 0

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[PoliteClient]:
        client = self._client = self._client or PoliteClient(self.settings, {})
        self._borrowers += 1
        try:
            yield client
        finally:
            self._borrowers -= 1
            if not self._borrowers:
                self._client = None
                await client.aclose()


def _literal_host(written: str) -> str | None:
    """Give the host and port if they are an IP address or localhost, which the user then means.

    A name is not trusted, since its owner could point it at a private address.
    """
    host = urlsplit(written).hostname or ""
    with suppress(ValueError, NoTextError):
        if host == "localhost" or ip_address(host):
            return f"{f'[{host}]' if ':' in host else host}:{port_of(web_address(written))}"
    return None


class SiteClient(RetryingClient):
    """`PoliteClient` has retried a failed request already, so only an unreadable reply is left."""

    def __init__(
        self, web: PoliteClient, retries: int, limiter: RateLimiter | None, source: SourceSettings
    ) -> None:
        super().__init__(source, limiter)
        self._web, self._retries = web, retries

    async def _send(
        self, url: str, parameters: dict[str, str | int], headers: dict[str, str]
    ) -> Reply:
        host = None
        try:
            host = host_name(address := web_address(url))
            if parameters:
                address = address.copy_merge_params(parameters)
            return await self._web.get_file(address, headers)
        except NoTextError as error:
            raise self._failure(error, error.host or host) from None

    def _why_unreadable(self, reply: Reply, error: ValueError) -> str:
        cause = " ".join(str(error).split())[:200]
        return f"{reply.url.host} sent a reply that could not be read ({cause})"

    def _back_off(self, failure: TransientError, attempts: int) -> None:
        if attempts > self._retries:
            raise self._outage(failure.cause) from None

    def _failure(self, error: NoTextError, host: str | None) -> Exception:
        if error.outcome not in (Outcome.FAILED, Outcome.POSTPONED):
            return Refused(f"{self.source.name} was not read: {error}.", error.status)
        if (cooldown := self._web.cooldowns.get(host or "")) and cooldown.asked_for:
            return QuotaSpent(datetime.fromtimestamp(cooldown.until))
        if error.status == httpx.codes.TOO_MANY_REQUESTS:
            return QuotaSpent(None)
        return self._outage(str(error))

    def _outage(self, cause: str) -> OutageError:
        return OutageError(
            f"{self.source.name} failed: {cause}. Check its `url`, and try again later. {KEPT}"
        )
