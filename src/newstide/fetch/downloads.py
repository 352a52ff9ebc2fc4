"""One HTTP request, to a checked address, within limits of size and time."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from urllib.request import getproxies, proxy_bypass

import brotli
import httpx

from newstide.errors import NewstideError
from newstide.extraction.markup import MAX_PAGE_BYTES
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import checked_addresses, origin_of
from newstide.settings.schema import FetchSettings

AGENT = "newstide"
_CONNECT_SECONDS = 10
_IDLE_SECONDS = 300  # of a connection that is kept alive
_MOST_SKIPPED_BYTES = 1_000_000  # of an unwanted body, which is read only to keep its connection


class NoConnectionError(NoTextError):
    """The host did not accept the connection."""


@dataclass(frozen=True)
class RequestOptions:
    headers: Mapping[str, str] = field(default_factory=dict)
    limit: int = MAX_PAGE_BYTES  # on the body, as it is sent and decompressed
    any_type: bool = False  # otherwise only text is read
    keep_alive: bool = False


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes  # empty unless the reply is a success, and of a wanted type

    @property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", ""))


class Downloader:
    """Uses httpx's transports, which unlike its client keep no cookies, .netrc or log of URLs."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._tls = httpx.create_ssl_context()
        contact = f"; {settings.contact}" if settings.contact else ""
        self._headers = {
            "User-Agent": f"{AGENT}/{version('newstide')} (research on news topics{contact})",
            "Accept": "text/html, application/xhtml+xml, */*;q=0.1",
            "Accept-Encoding": "gzip, br",
        }
        # One pool would hand a host's connection to any other host at the same address.
        self._kept_alive: dict[str, httpx.AsyncHTTPTransport] = {}

    async def aclose(self) -> None:
        while self._kept_alive:
            await self._kept_alive.popitem()[1].aclose()

    async def get(self, url: httpx.URL, options: RequestOptions) -> Reply:
        failure = NoTextError
        try:
            async with asyncio.timeout(self._settings.timeout):
                addresses = await checked_addresses(url, self._settings.allow_hosts)
                if proxy := self._proxy(url):
                    return await self._send(url, url, options, proxy)
                for address in addresses[:-1]:
                    with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                        return await self._send(url, url.copy_with(host=address), options)
                return await self._send(url, url.copy_with(host=addresses[-1]), options)
        except (TimeoutError, httpx.TimeoutException):
            reason = "did not answer in time"
        except httpx.ProxyError:
            reason = "could not be reached through the proxy"
        except (httpx.TransportError, OSError) as error:
            reason = f"could not be read: {str(error)[:120] or type(error).__name__}"
            if isinstance(error, httpx.ConnectError):
                failure = NoConnectionError
        raise failure(Outcome.FAILED, f"{url.host} {reason}")

    def _proxy(self, url: httpx.URL) -> httpx.Proxy | None:
        if not self._settings.use_proxy or proxy_bypass(url.host):
            return None
        proxies = getproxies()
        if not (address := proxies.get(url.scheme) or proxies.get("all")):
            return None
        try:
            return httpx.Proxy(address if "://" in address else f"http://{address}")
        except (ValueError, httpx.InvalidURL):
            raise NewstideError("HTTPS_PROXY or HTTP_PROXY is not a valid URL. Mend it.") from None

    async def _send(
        self,
        url: httpx.URL,
        target: httpx.URL,
        options: RequestOptions,
        proxy: httpx.Proxy | None = None,
    ) -> Reply:
        headers = {
            "Host": url.netloc.decode("ascii"),
            **self._headers,
            "Connection": "keep-alive" if options.keep_alive else "close",
            **options.headers,
        }
        request = httpx.Request(
            "GET", target, headers=headers, extensions={"timeout": {"connect": _CONNECT_SECONDS}}
        )
        if not proxy:
            request.extensions["sni_hostname"] = url.raw_host.decode("ascii")
        async with (
            self._transport(url, proxy, options.keep_alive) as transport,
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            kind = response.headers.get("content-type", "text/").lower()
            body = b""
            if response.is_success and (options.any_type or "text/" in kind or "html" in kind):
                encoding = response.headers.get("content-encoding", "").lower()
                body = _decompressed(await _read(response, options.limit), encoding, options.limit)
            elif options.keep_alive:
                with suppress(NoTextError, httpx.TransportError):
                    await _read(response, _MOST_SKIPPED_BYTES)
            return Reply(url, response.status_code, response.headers, body)

    @asynccontextmanager
    async def _transport(
        self, url: httpx.URL, proxy: httpx.Proxy | None, keep_alive: bool
    ) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        limits = httpx.Limits(keepalive_expiry=_IDLE_SECONDS)
        transport = httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy, limits=limits)
        if keep_alive:
            yield self._kept_alive.setdefault(origin_of(url), transport)
        else:
            async with transport:
                yield transport


async def _read(response: httpx.Response, limit: int) -> bytes:
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        _refuse_beyond(limit, body)
    return bytes(body)


def _decompressed(body: bytes, encoding: str, limit: int) -> bytes:
    """Decompress within the size limit, which httpx's own decoder would not keep."""
    if not body or encoding in ("", "identity", "none"):
        return body
    try:
        if encoding == "br":
            decoder = brotli.Decompressor()
            plain: bytes = decoder.process(body, output_buffer_limit=limit + 1)
            is_whole = decoder.is_finished()
        else:
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            plain = inflater.decompress(body, limit + 1)
            is_whole = inflater.eof
    except (zlib.error, brotli.error):
        plain, is_whole = b"", False
    _refuse_beyond(limit, plain)
    if not is_whole:
        raise httpx.ReadError("its compression is damaged or unknown")
    return plain


def _refuse_beyond(limit: int, body: bytes | bytearray) -> None:
    if len(body) > limit:
        raise NoTextError(Outcome.TOO_LARGE, f"it is larger than the limit of {limit:,} bytes")
