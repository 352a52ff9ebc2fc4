"""One HTTP request, to a checked address, within limits of size and time."""

import asyncio
import zlib
from dataclasses import dataclass
from importlib.metadata import version
from urllib.request import getproxies, proxy_bypass

import httpx

from newstide.errors import NewstideError
from newstide.extraction.markup import MAX_PAGE_BYTES, too_large
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import checked_addresses
from newstide.settings.schema import FetchSettings

AGENT = "newstide"
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes  # empty unless the reply is a success, and text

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
            "Accept-Encoding": "gzip",
            "Connection": "close",
        }

    async def get(self, url: httpx.URL) -> Reply:
        try:
            async with asyncio.timeout(self._settings.timeout):
                addresses = await checked_addresses(url, self._settings.allow_hosts)
                if proxy := self._proxy(url):
                    return await self._send(url, url, proxy)
                for address in addresses[:-1]:
                    try:
                        return await self._send(url, url.copy_with(host=address))
                    except (httpx.ConnectError, httpx.ConnectTimeout):
                        continue
                return await self._send(url, url.copy_with(host=addresses[-1]))
        except (TimeoutError, httpx.TimeoutException):
            reason = "did not answer in time"
        except httpx.ProxyError:
            reason = "could not be reached through the proxy"
        except (httpx.TransportError, OSError) as error:
            reason = f"could not be read: {str(error)[:120] or type(error).__name__}"
        raise NoTextError(Outcome.FAILED, f"{url.host} {reason}")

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
        self, url: httpx.URL, target: httpx.URL, proxy: httpx.Proxy | None = None
    ) -> Reply:
        request = httpx.Request(
            "GET",
            target,
            headers={"Host": url.netloc.decode("ascii"), **self._headers},
            extensions={"timeout": {"connect": _CONNECT_SECONDS}},
        )
        if not proxy:
            request.extensions["sni_hostname"] = url.raw_host.decode("ascii")
        # A pool would hand one host's connection to any other host at the same address.
        async with httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy) as transport:
            response = await transport.handle_async_request(request)
            kind = response.headers.get("content-type", "text/").lower()
            # Object stores serve robots.txt as binary unless they are told its type.
            is_text = "text/" in kind or "html" in kind or url.path.endswith("robots.txt")
            body = await _body(response) if response.is_success and is_text else b""
            return Reply(url, response.status_code, response.headers, body)


async def _body(response: httpx.Response) -> bytes:
    """Read and decompress within the size limit, which httpx's own decoder would not keep."""
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        if len(body) > MAX_PAGE_BYTES:
            raise too_large()
    if response.headers.get("content-encoding", "").lower() in ("", "identity", "none"):
        return bytes(body)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        inflated = inflater.decompress(body, MAX_PAGE_BYTES + 1)
    except zlib.error:
        inflated = b""
    if len(inflated) > MAX_PAGE_BYTES:
        raise too_large()
    if not inflater.eof:
        raise httpx.ReadError("its compression is damaged or unknown")
    return inflated
