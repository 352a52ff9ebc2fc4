"""Visit many articles at once, one host to a worker, and bring back every page of each."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import httpx

from newstide.background import wait_for
from newstide.extraction.markup import decode, parse
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.extraction.page_checks import is_challenge, is_front_address, is_gate_address
from newstide.extraction.pagination import next_page
from newstide.fetch.addresses import is_allowed, web_address
from newstide.fetch.downloads import Reply
from newstide.fetch.hosts import Cooldown
from newstide.fetch.polite import PoliteClient
from newstide.settings.schema import FetchSettings

MAX_PAGES = 50
_MAX_ARTICLE_CHARACTERS = 20_000_000  # of HTML, over all its pages
_IDLE_SECONDS = 1
_REPLAYED = re.compile(r"/web/\d+id_/(.+)")
# The outcomes after which the Wayback Machine is tried. It is never told of a private address.
_WORTH_THE_ARCHIVE = (
    *(Outcome.BLOCKED, Outcome.DISALLOWED, Outcome.GONE),
    *(Outcome.FAILED, Outcome.POSTPONED),
)


@dataclass(frozen=True)
class ArticleLink:
    id: str
    url: str
    date: date | None


@dataclass(frozen=True)
class FetchedPage:
    url: str
    html: str


@dataclass(frozen=True)
class Visit:
    wanted: ArticleLink
    pages: tuple[FetchedPage, ...] = ()
    outcome: Outcome = Outcome.FETCHED
    reason: str | None = None
    archived: bool = False
    host: str | None = None  # for POSTPONED, the host that is being left alone


class Visitor:
    def __init__(self, settings: FetchSettings, cooldowns: Mapping[str, Cooldown]) -> None:
        self._settings = settings
        self._client = PoliteClient(settings, cooldowns)

    def cooldowns(self) -> dict[str, Cooldown]:
        async def read() -> dict[str, Cooldown]:
            return self._client.cooldowns

        return wait_for(read())

    def visit(self, wanted: Iterable[ArticleLink]) -> Generator[list[Visit], None, None]:
        """Yield visits as they end, or an empty list each idle second. Close this to stop."""
        groups = iter(_by_host(wanted))
        done: asyncio.Queue[Visit] = asyncio.Queue(4 * self._settings.concurrency)

        async def work() -> None:
            for group in groups:
                for article in group:
                    await done.put(await self._visit(article))

        async def start() -> list[asyncio.Task[None]]:
            return [asyncio.create_task(work()) for _ in range(self._settings.concurrency)]

        async def collect() -> list[Visit] | None:
            for worker in workers:
                if worker.done():
                    worker.result()
            if done.empty():
                if not (busy := [worker for worker in workers if not worker.done()]):
                    return None
                arrival = asyncio.create_task(done.get())
                await asyncio.wait(
                    [arrival, *busy], timeout=_IDLE_SECONDS, return_when="FIRST_COMPLETED"
                )
                return [] if arrival.cancel() else [arrival.result()]
            return [done.get_nowait() for _ in range(done.qsize())]

        async def stop() -> None:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            await self._client.aclose()

        workers = wait_for(start())
        try:
            while (visits := wait_for(collect())) is not None:
                yield visits
        finally:
            wait_for(stop())

    async def _visit(self, wanted: ArticleLink) -> Visit:
        try:
            return Visit(wanted, await self._pages(wanted, archived=False))
        except NoTextError as error:
            outcome, reason, host = error.outcome, error.reason, error.host
        if (
            self._settings.wayback
            and outcome in _WORTH_THE_ARCHIVE
            and self._may_ask_archive(wanted)
        ):
            try:
                return Visit(wanted, await self._pages(wanted, archived=True), archived=True)
            except NoTextError as error:
                if error.outcome in (Outcome.FAILED, Outcome.POSTPONED, Outcome.PRIVATE):
                    outcome, host = error.outcome, host or error.host
                elif host and self._client.keeps_refusing(host):
                    outcome = Outcome.BLOCKED  # a host that is only down is asked again
                reason = f"{reason}; Wayback Machine: {error}"
        return Visit(wanted, outcome=outcome, reason=reason, host=host)

    def _may_ask_archive(self, wanted: ArticleLink) -> bool:
        """A study's own hosts are not named to a public archive."""
        archive, url = web_address(self._settings.wayback_url), web_address(wanted.url)
        allowed = self._settings.allow_hosts
        return is_allowed(archive, allowed) or not is_allowed(url, allowed)

    async def _pages(self, wanted: ArticleLink, archived: bool) -> tuple[FetchedPage, ...]:
        """Get all of an article's pages or none, so that its start cannot pass for the whole."""
        pages: list[FetchedPage] = []
        following: str | None = wanted.url

        def keep(reply: Reply) -> None:
            nonlocal following
            replayed = _REPLAYED.search(str(reply.url)) if archived else None
            page = _page(reply, replayed[1] if replayed else str(reply.url), str(url))
            tree = parse(page.html)
            if is_challenge(tree):
                raise NoTextError(Outcome.BLOCKED, f"{url.host} sent a challenge page")
            pages.append(page)
            following = next_page(tree, [page.url for page in pages])

        while following:
            size = sum(len(page.html) for page in pages)
            if len(pages) == MAX_PAGES or size > _MAX_ARTICLE_CHARACTERS:
                raise NoTextError(Outcome.TOO_LARGE, f"it runs on past page {len(pages)}")
            url = web_address(following)
            try:
                await self._client.get(self._replay(url, wanted.date) if archived else url, keep)
            except NoTextError as error:
                where = f"page {len(pages) + 1}: " if pages else ""
                raise NoTextError(error.outcome, where + error.reason, error.host) from None
        return tuple(pages)

    def _replay(self, url: httpx.URL, day: date | None) -> httpx.URL:
        """Address the unaltered capture nearest to `day`, or the earliest if there is no day."""
        stamp = f"{day or date(1996, 1, 1):%Y%m%d}"
        return web_address(f"{self._settings.wayback_url.rstrip('/')}/web/{stamp}id_/{url}")


def _page(reply: Reply, url: str, asked_for: str) -> FetchedPage:
    kind = reply.content_type.partition(";")[0].strip().lower()
    if kind and "html" not in kind:
        raise NoTextError(Outcome.NOT_ARTICLE, f"not a web page but {kind[:60]}")
    if is_front_address(url) and not is_front_address(asked_for):
        raise NoTextError(Outcome.GONE, "it redirects to the front page")
    if is_gate_address(url) and not is_gate_address(asked_for):
        raise NoTextError(Outcome.BLOCKED, "it redirects to a sign-in or consent page")
    return FetchedPage(url, decode(reply.body, reply.content_type))


def _by_host(wanted: Iterable[ArticleLink]) -> list[list[ArticleLink]]:
    """Group articles by host, the largest group first, since it decides the total time."""
    groups = defaultdict(list)
    for article in wanted:
        groups[re.split("[/?#]", article.url.split("//", 1)[-1])[0].lower()].append(article)
    return sorted(groups.values(), key=len, reverse=True)
