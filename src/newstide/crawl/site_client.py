"""Requests to an outlet's own site, past the same guard, robots.txt and pace as its pages."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx

from newstide.crawl.client import KEPT
from newstide.crawl.protocol import Parameters, QuotaSpent, Refused, Result
from newstide.crawl.quota import RateLimiter
from newstide.errors import OutageError
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import host_name, port_of, web_address
from newstide.fetch.downloads import Reply
from newstide.fetch.polite import PoliteClient
from newstide.settings.schema import FetchSettings, SourceSettings


class Web:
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
    """Whoever writes a private address means it. A name could be pointed at one by its owner."""
    host = urlsplit(written).hostname or ""
    with suppress(ValueError, NoTextError):
        if host == "localhost" or ip_address(host):
            return f"{f'[{host}]' if ':' in host else host}:{port_of(web_address(written))}"
    return None


class SiteClient:
    def __init__(
        self, web: PoliteClient, retries: int, limiter: RateLimiter | None, source: SourceSettings
    ) -> None:
        self.source = source
        self._web, self._retries, self._limiter = web, retries, limiter

    async def get(
        self,
        url: str,
        read: Callable[[Reply], Result],
        parameters: Parameters | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Result:
        for _ in range(self._retries + 1):
            reply = await self._send(url, parameters, headers)
            try:
                return await asyncio.to_thread(read, reply)
            except ValueError as error:
                cause = " ".join(str(error).split())[:200]
        raise self._outage(f"{reply.url.host} sent a reply that could not be read ({cause})")

    async def _send(
        self, written: str, parameters: Parameters | None, headers: Mapping[str, str] | None
    ) -> Reply:
        if self._limiter:
            await self._limiter.request_slot()
        host = None
        try:
            host = host_name(url := web_address(written))
            if parameters:
                url = url.copy_merge_params(parameters)
            return await self._web.get_file(url, headers)
        except NoTextError as error:
            raise self._failure(error, error.host or host) from None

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
