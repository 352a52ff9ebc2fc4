"""Get a page or a file while obeying robots.txt, the host's pace and its refusals."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

import httpx
from protego import Protego
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import host_name, origin_of, web_address
from newstide.fetch.downloads import AGENT, Downloader, NoConnectionError, Reply, RequestOptions
from newstide.fetch.hosts import COOLDOWN_SECONDS, Cooldown, Host, retry_after
from newstide.settings.schema import FetchSettings

MAX_REDIRECTS = 8
MAX_FILE_BYTES = 50 * 2**20  # the most that a sitemap may hold
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read
_REDIRECTS = (301, 302, 303, 307, 308)
_REFUSALS = (401, 402, 403, 406, 407, 418, 451)
_FIRST_RETRY_SECONDS = 1.0
# The Wayback Machine allows 600 replays a minute, and asks for a minute's pause after a 429.
# It also refuses connections for a while once about 15 have been opened, so one is kept alive.
_ARCHIVE_DELAY, _ARCHIVE_PAUSE = 0.125, 60

Inspector = Callable[[Reply], None]


class PoliteClient:
    def __init__(self, settings: FetchSettings, cooldowns: Mapping[str, Cooldown]) -> None:
        self._settings = settings
        self._downloader = Downloader(settings)
        self._hosts = {
            name: Host(name, settings.delay, cooldown) for name, cooldown in cooldowns.items()
        }
        self._robots: dict[str, Protego | NoTextError] = {}
        self._reading_robots: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._archive = self._host(web_address(settings.wayback_url)) if settings.wayback else None
        if self._archive:
            self._archive.delay = _ARCHIVE_DELAY

    @property
    def cooldowns(self) -> dict[str, Cooldown]:
        return {name: host.cooldown for name, host in self._hosts.items() if host.cooldown}

    def keeps_refusing(self, host: str) -> bool:
        return self._hosts[host].keeps_refusing

    async def aclose(self) -> None:
        await self._downloader.aclose()

    async def get(self, url: httpx.URL, inspect: Inspector) -> Reply:
        """Follow redirects to a successful reply, which `inspect` may reject by raising."""
        return await self._follow(url, RequestOptions(), inspect)

    async def get_file(
        self, url: httpx.URL, headers: Mapping[str, str] | None = None, limit: int = MAX_FILE_BYTES
    ) -> Reply:
        """Get a body of any type, such as a feed. A conditional request may get a 304 instead."""
        headers = {"Accept": "*/*", **(headers or {})}
        options = RequestOptions(headers, limit, any_type=True, keep_alive=True)
        return await self._follow(url, options, lambda reply: None)

    async def sitemaps(self, site: httpx.URL) -> list[str]:
        """List the sitemaps that the site's robots.txt names."""
        return list(dict.fromkeys((await self._robots_of(site)).sitemaps))

    async def _follow(self, url: httpx.URL, options: RequestOptions, inspect: Inspector) -> Reply:
        is_conditional = any(name.lower().startswith("if-") for name in options.headers)
        for _ in range(MAX_REDIRECTS + 1):
            host, reply = self._host(url), None
            host.raise_if_cooling_down()
            if not (await self._robots_of(url)).can_fetch(str(url), AGENT):
                raise NoTextError(Outcome.DISALLOWED, f"the robots.txt of {url.host} disallows it")
            try:
                reply = await self._request(url, options)
                if target := _redirect(reply):
                    url = target
                    continue
                if not (is_conditional and reply.status == httpx.codes.NOT_MODIFIED):
                    _refuse_unless_success(reply)
                inspect(reply)
            except NoTextError as error:
                # An archived refusal is not the archive's own.
                replayed = reply is not None and "memento-datetime" in reply.headers
                if error.outcome is not Outcome.POSTPONED and not replayed:
                    host.record(error.outcome)
                raise
            host.record(Outcome.FETCHED)
            return reply
        raise NoTextError(Outcome.GONE, f"more than {MAX_REDIRECTS} redirects")

    def _host(self, url: httpx.URL) -> Host:
        name = host_name(url)
        return self._hosts.setdefault(name, Host(name, self._settings.delay))

    async def _request(self, url: httpx.URL, options: RequestOptions) -> Reply:
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_retryable),
            stop=stop_after_attempt(self._settings.retries + 1),
            wait=wait_exponential(_FIRST_RETRY_SECONDS, max=30),
            reraise=True,
        )
        return await retrying(self._request_once, url, options)

    async def _request_once(self, url: httpx.URL, options: RequestOptions) -> Reply:
        host, pause = self._host(url), 0
        if host is self._archive:
            options, pause = replace(options, keep_alive=True), _ARCHIVE_PAUSE
        async with host.request_slot():
            try:
                reply = await self._downloader.get(url, options)
            except NoConnectionError:
                host.pause(pause)
                raise
            is_final = "cf-mitigated" in reply.headers or "memento-datetime" in reply.headers
            if is_final or not _is_busy(reply):
                return reply
            unstated = pause if reply.status == httpx.codes.TOO_MANY_REQUESTS else 0
            host.pause(retry_after(reply.headers.get("retry-after", "")) or unstated)
        raise _status_error(Outcome.FAILED, reply)

    async def _robots_of(self, url: httpx.URL) -> Protego:
        origin = origin_of(url)
        async with self._reading_robots[origin]:
            if origin not in self._robots:
                try:
                    self._robots[origin] = await self._read_robots(url)
                except NoTextError as error:
                    self._robots[origin] = error
        rules = self._robots[origin]
        if isinstance(rules, NoTextError):
            raise NoTextError(rules.outcome, rules.reason, rules.host)
        return rules

    async def _read_robots(self, page: httpx.URL) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and a failing one nothing."""
        url = page.copy_with(raw_path=b"/robots.txt")
        for _ in range(MAX_REDIRECTS + 1):
            try:
                # Object stores serve robots.txt as binary unless they are told its type.
                reply = await self._request(url, RequestOptions(any_type=True))
                if _is_busy(reply) or reply.status >= 600:  # such as a challenge
                    raise _status_error(Outcome.FAILED, reply)
            except NoTextError as error:
                if error.outcome is Outcome.FAILED:
                    raise NoTextError(error.outcome, f"{error} (asked for robots.txt)") from None
                raise
            if not (target := _redirect(reply)):
                break
            url = target
        rules = Protego.parse(reply.body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        if delay := rules.crawl_delay(AGENT):
            self._host(page).slow_to(min(delay, COOLDOWN_SECONDS))
        return rules


def _is_retryable(error: BaseException) -> bool:
    return isinstance(error, NoTextError) and error.outcome is Outcome.FAILED


def _is_busy(reply: Reply) -> bool:
    return reply.status in (408, 429) or 500 <= reply.status < 600


def _redirect(reply: Reply) -> httpx.URL | None:
    if reply.status in _REDIRECTS and "location" in reply.headers:
        return web_address(reply.headers["location"], reply.url)
    return None


def _refuse_unless_success(reply: Reply) -> None:
    challenged = "cf-mitigated" in reply.headers or "x-amzn-waf-action" in reply.headers
    if reply.status in _REFUSALS or reply.status >= 600 or challenged:
        raise _status_error(Outcome.BLOCKED, reply)
    if reply.status not in (200, 203):
        raise _status_error(Outcome.GONE, reply)


def _status_error(outcome: Outcome, reply: Reply) -> NoTextError:
    return NoTextError(outcome, f"{reply.url.host} answered {reply.status}", status=reply.status)
