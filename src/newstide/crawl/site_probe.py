"""Ask a site, in a few requests, what its WordPress API, sitemap and feed hold."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import httpx

from newstide.crawl.days import DAY, FIRST_DAY
from newstide.crawl.protocol import QuotaSpent, Refused
from newstide.crawl.rolling_list import unbroken_since
from newstide.crawl.site_client import SiteClient
from newstide.crawl.sitemap_files import MAX_NESTING, Entry, article_sitemaps, read_sitemap
from newstide.crawl.sources.feed import Feed, read_feed
from newstide.crawl.wordpress_api import FIELDS, WordPressApi
from newstide.crawl.xml_files import address
from newstide.errors import NewstideError
from newstide.extraction.extract import extract
from newstide.extraction.markup import decode, one_line, parse
from newstide.extraction.outcomes import NoTextError, Outcome
from newstide.fetch.downloads import Reply
from newstide.fetch.polite import PoliteClient
from newstide.files.plurals import counted
from newstide.settings.schema import SourceSettings

Found = TypeVar("Found")

FIRST_PAGES = 10_000  # that a new study fetches, which takes three hours at one a second
_MOST_SITEMAPS, _SAMPLED_PAGES = 12, 9
_USUAL_FEEDS = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml")
_USUAL_SITEMAPS = ("/sitemap.xml", "/sitemap_index.xml", "/news-sitemap.xml")
_FEED_LINKS = "link[rel~=alternate i][href]:is([type*=rss i], [type*=atom i])"


@dataclass(frozen=True)
class Offer:
    """One way to read an outlet."""

    kind: str
    url: str
    description: str
    is_archive: bool  # it reaches further back than the latest articles
    has_text: bool  # its own, or on pages that can be fetched
    newest: date | None = None
    first: date | None = None  # where a study should begin, if the whole would take too long


class SiteProbe:
    def __init__(self, web: PoliteClient, site: httpx.URL) -> None:
        self._web, self._site = web, site
        self._faults: list[str] = []

    async def explore(self) -> tuple[str, list[Offer]]:
        """Returns the outlet's name and its offers, of which there is at least one."""
        title, home = self._site.host, await self._home()
        if home and "html" not in home.content_type:
            given = [str(self._site)]
            if offer := await self.feed(given) or await self.sitemap(given):
                return title, [offer]
        feeds: list[str] = []
        if home:
            with suppress(NoTextError):
                title, feeds = _title(home) or title, _linked_feeds(home)
        base = (home.url if home else self._site).copy_with(query=None)
        folder = base.copy_with(path=base.path.rstrip("/") + "/")
        offers = [
            await self._try(self._wordpress(home)),
            await self.sitemap(await self._sitemap_addresses(base)),
            await self.feed([*feeds[:3], *(str(folder.join(name)) for name in _USUAL_FEEDS)]),
        ]
        if not any(offers):
            faults = "".join(f" ({fault})" for fault in self._faults[:1])
            raise NewstideError(
                f"{self._site.host} has no open WordPress API, sitemap or feed{faults}, so no "
                "study was made. If you know its feed's address, give that to --site. Otherwise "
                "start without --site, and import its articles."
            )
        return title, list(filter(None, offers))

    async def _home(self) -> Reply | None:
        """Give None if the front page is refused, since the site may still offer a feed."""
        try:
            return await self._web.get_file(self._site)
        except NoTextError as error:
            if error.outcome is Outcome.PRIVATE:
                raise NewstideError(
                    f"{self._site.host} is, or leads to, a private address. If you trust that "
                    "address, give it to --site and add --allow-private."
                ) from None
            if error.outcome in (Outcome.FAILED, Outcome.POSTPONED):
                raise NewstideError(f"{error}. Check the address, or try again later.") from None
            self._faults.append(str(error))
            return None

    async def _try(self, work: Awaitable[Found]) -> Found | None:
        try:
            return await work
        except QuotaSpent:
            raise NewstideError(f"{self._site.host} asks for a pause. Try again later.") from None
        except NewstideError as error:
            if "robots.txt" in str(error) or getattr(error, "status", 0) in (401, 403):
                self._faults.append(str(error).rstrip("."))
            return None

    def _client(self, kind: str) -> SiteClient:
        return SiteClient(self._web, 0, None, SourceSettings(kind=kind, url=str(self._site)))

    async def _get(self, url: str, read: Callable[[Reply], Found]) -> Found | None:
        return await self._try(self._client("site").get(url, read))

    async def _wordpress(self, home: Reply | None) -> Offer | None:
        api = WordPressApi(self._client("wordpress"), home)
        with suppress(Refused):  # most sites have no such API, or keep it closed
            newest = await api.get("posts", {"per_page": 10, "_fields": FIELDS})
            if first_day := await api.first_day_from(FIRST_DAY):
                texts = api.articles(newest.items)["text"]
                is_full = 2 * texts.count() > len(texts)
                posts = counted(newest.total, "post") if newest.total else "posts"
                text = "in full text" if is_full else "as teasers, whose pages are fetched"
                description = f"a WordPress API: {posts} {text}, back to {first_day}."
                return Offer("wordpress", str(self._site), description, True, has_text=True)
        return None

    async def feed(self, addresses: Sequence[str]) -> Offer | None:
        empty = None
        for url in dict.fromkeys(addresses):
            if (feed := await self._get(url, read_feed)) and len(feed.articles):
                return await self._offer_of_feed(url, feed)
            if feed and not empty:
                empty = Offer("feed", url, f"a feed, {url}, with no entries yet.", False, False)
        return empty

    async def _offer_of_feed(self, url: str, feed: Feed) -> Offer:
        articles, oldest = feed.articles, unbroken_since(feed.listed)
        older = await self._get(feed.older, read_feed) if feed.older else None
        has_pages = bool(older and not set(feed.listed).issuperset(older.listed))
        is_full = 2 * articles["text"].count() > len(articles)
        has_text = is_full or bool(
            await self._page_days(_first_middle_last(articles["url"].drop_nulls().to_list()))
        )
        text = "in full text" if is_full else f"as teasers{_note_on_pages(has_text)}"
        reach = f", back to {oldest}" * bool(oldest) + ", and has older pages" * has_pages
        description = f"a feed, {url}. It gives {counted(len(articles), 'article')} {text}{reach}."
        newest = max(articles["date"].drop_nulls(), default=None)
        first = None
        if has_pages and oldest and newest and not is_full:
            days = ((newest - oldest).days + 1) * FIRST_PAGES // len(articles)
            first = (newest - days * DAY).replace(day=1) if days < 3650 else None
        return Offer("feed", url, description, has_pages, has_text, newest, first)

    async def _sitemap_addresses(self, base: httpx.URL) -> list[str]:
        named = await self._try(self._web.sitemaps(base)) or []
        if len(named) > 1:
            named = ["/robots.txt"]
        return [url for name in (*named, *_USUAL_SITEMAPS) if (url := address(name, base))]

    async def sitemap(self, addresses: Sequence[str]) -> Offer | None:
        for url in dict.fromkeys(addresses):
            survey = _SitemapSurvey()
            await self._survey(Entry(url), survey, 0)
            if survey.pages:
                return survey.offer(url, await self._page_days(survey.samples))
        return None

    async def _survey(self, file: Entry, survey: "_SitemapSurvey", depth: int) -> None:
        """Read an index's latest sitemaps and its oldest, and count the others."""
        if file.url in survey.asked or depth > MAX_NESTING:
            return
        survey.asked.add(file.url)
        if not (sitemap := await self._get(file.url, read_sitemap)):
            return
        if not sitemap.is_index:
            survey.add(sitemap.entries, sitemap.is_news)
            return
        files = article_sitemaps(sitemap.entries)
        for inner, _ in [*files[-1:], *files[:1]] if len(survey.asked) < 2 * _MOST_SITEMAPS else ():
            await self._survey(inner, survey, depth + 1)
        for inner, (_, last) in reversed(files):
            if len(survey.asked) < _MOST_SITEMAPS and len(survey.pages) < 2 * FIRST_PAGES:
                await self._survey(inner, survey, depth + 1)
            elif inner.url not in survey.asked:
                survey.unread.append(last if last < date.max else None)

    async def _page_days(self, urls: Sequence[str]) -> list[date]:
        """Fetch the first few pages, and give the dates of those that are whole articles."""
        days = []
        for url in list(dict.fromkeys(urls))[:_SAMPLED_PAGES]:
            page = await self._get(url, lambda reply: extract(reply.body, str(reply.url)))
            if page and page.reason is None and page.date:
                days.append(page.date)
        return days


class _SitemapSurvey:
    """What some of a site's sitemaps list."""

    def __init__(self) -> None:
        self.asked: set[str] = set()
        self.pages: dict[str, Entry] = {}
        self.unread: list[date | None] = []  # the last day of each sitemap that was not asked for
        self.samples: list[str] = []  # pages to try, from the ends of each sitemap
        self._archive_sizes: list[int] = []

    def add(self, entries: Sequence[Entry], is_news: bool) -> None:
        self.pages |= {entry.url: entry for entry in entries}
        self.samples += _first_middle_last([entry.url for entry in entries])
        if entries and not is_news:
            self._archive_sizes.append(len(entries))

    def offer(self, url: str, page_days: Sequence[date]) -> Offer:
        """`page_days` are the dates of the pages that were tried."""
        of_pages = _note_on_pages(bool(page_days))
        sizes, where = self._archive_sizes, f"through {url}" if url.endswith("/robots.txt") else url
        usual = sum(sizes) // max(len(sizes), 1)
        total = len(self.pages) + usual * len(self.unread)
        weights = [(page.latest, 1) for page in self.pages.values()]
        weights += [(last, usual) for last in self.unread]
        days = sorted(((day, pages) for day, pages in weights if day), reverse=True)
        reach = "; their dates are known only from the pages"
        if oldest := min([*page_days, *(day for day, _ in days[-1:])], default=None):
            is_exact = not self.unread and all(page.published for page in self.pages.values())
            reach = f", back to {oldest}" + " or earlier" * (not is_exact)
        size = (
            f"about {float(f'{total:.2g}'):,.0f} pages" if self.unread else counted(total, "page")
        )
        description = (
            f"a {'' if sizes else 'news '}sitemap, {where}. It lists {size}{of_pages}{reach}."
        )
        if total > FIRST_PAGES and not _first_day(days):
            description += f" Fetching them all takes about {total / 3600:,.0f} hours."
        newest = days[0][0] if days else None
        return Offer(
            "sitemap", url, description, bool(sizes), bool(page_days), newest, _first_day(days)
        )


def _first_day(days: Sequence[tuple[date, int]]) -> date | None:
    """Give a first day that leaves about FIRST_PAGES, from pages by day with the latest first."""
    pages = 0
    for day, count in days:
        if (pages := pages + count) > FIRST_PAGES:
            # A site that stamps every page with today's date gives nothing to choose by.
            return day + DAY if day + DAY < min(days[0][0], date.today()) else None
    return None


def _first_middle_last(urls: Sequence[str]) -> list[str]:
    return [urls[0], urls[len(urls) // 2], urls[-1]] if urls else []


def _note_on_pages(has_text: bool) -> str:
    return "" if has_text else " (the pages that were tried gave no dated article)"


def _title(home: Reply) -> str | None:
    tree = parse(decode(home.body, home.content_type))
    meta, title = tree.css_first('meta[property="og:site_name"][content]'), tree.css_first("title")
    name = (meta and meta.attributes["content"]) or (title and title.text()) or ""
    printable = "".join(filter(str.isprintable, one_line(name)))
    return re.split(r" [|–—·-] ", printable)[0][:100] or None


def _linked_feeds(home: Reply) -> list[str]:
    links = parse(decode(home.body, home.content_type)).css(_FEED_LINKS)
    urls = (address(link.attributes["href"], home.url) for link in links)
    return [url for url in urls if url and not re.search(r"\bcomments\b", url)]
