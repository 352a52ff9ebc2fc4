"""Get a page while obeying robots.txt, the host's pace and its refusals."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping

import httpx
from protego import Protego
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.addresses import host_name, web_address
from newstide.fetch.downloads import AGENT, Downloader, Reply
from newstide.fetch.hosts import COOLDOWN_SECONDS, Cooldown, Host, retry_after
from newstide.settings.schema import FetchSettings

MAX_REDIRECTS = 8
_ROBOTS_BYTES = 500 * 1024  # what RFC 9309 asks a crawler to read
_REDIRECTS = (301, 302, 303, 307, 308)
_REFUSALS = (401, 402, 403, 406, 407, 418, 451)
_TOO_MANY = 429
_FIRST_RETRY_SECONDS = 1.0
# The Wayback Machine allows 600 replays a minute, and asks for a minute's pause after a 429.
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

    async def get(self, url: httpx.URL, inspect: Inspector) -> Reply:
        """Follow redirects to a successful reply, which `inspect` may reject by raising."""
        for _ in range(MAX_REDIRECTS + 1):
            host, reply = self._host(url), None
            host.raise_if_cooling_down()
            await self._obey_robots(url)
            try:
                reply = await self._ask(url)
                if target := _redirect(reply):
                    url = target
                    continue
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

    async def _ask(self, url: httpx.URL) -> Reply:
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_retryable),
            stop=stop_after_attempt(self._settings.retries + 1),
            wait=wait_exponential(_FIRST_RETRY_SECONDS, max=30),
            reraise=True,
        )
        return await retrying(self._ask_once, url)

    async def _ask_once(self, url: httpx.URL) -> Reply:
        host = self._host(url)
        async with host.request_slot():
            reply = await self._downloader.get(url)
            busy = reply.status in (408, _TOO_MANY) or 500 <= reply.status < 600
            if not busy or "cf-mitigated" in reply.headers or "memento-datetime" in reply.headers:
                return reply
            unstated = _ARCHIVE_PAUSE if host is self._archive and reply.status == _TOO_MANY else 0
            host.pause(retry_after(reply.headers.get("retry-after", "")) or unstated)
        raise NoTextError(Outcome.FAILED, _answered(reply))

    async def _obey_robots(self, url: httpx.URL) -> None:
        origin = f"{url.scheme}://{url.netloc.decode('ascii')}"
        async with self._reading_robots[origin]:
            if origin not in self._robots:
                try:
                    self._robots[origin] = await self._read_robots(url)
                except NoTextError as error:
                    self._robots[origin] = error
        rules = self._robots[origin]
        if isinstance(rules, NoTextError):
            raise NoTextError(rules.outcome, rules.reason, rules.host)
        if not rules.can_fetch(str(url), AGENT):
            raise NoTextError(Outcome.DISALLOWED, f"the robots.txt of {url.host} disallows it")

    async def _read_robots(self, page: httpx.URL) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and a failing one nothing."""
        url = page.copy_with(raw_path=b"/robots.txt")
        for _ in range(MAX_REDIRECTS + 1):
            try:
                reply = await self._ask(url)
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


def _redirect(reply: Reply) -> httpx.URL | None:
    if reply.status in _REDIRECTS and "location" in reply.headers:
        return web_address(reply.headers["location"], reply.url)
    return None


def _refuse_unless_success(reply: Reply) -> None:
    challenged = "cf-mitigated" in reply.headers or "x-amzn-waf-action" in reply.headers
    if reply.status in _REFUSALS or reply.status >= 600 or challenged:
        raise NoTextError(Outcome.BLOCKED, _answered(reply))
    if reply.status not in (200, 203):
        raise NoTextError(Outcome.GONE, _answered(reply))


def _answered(reply: Reply) -> str:
    return f"{reply.url.host} answered {reply.status}"
