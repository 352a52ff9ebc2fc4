"""Sitemaps: indexes, lists of addresses and news sitemaps. The fetch stage gets the pages."""

import io
import logging
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic import BaseModel

from newstide.crawl.days import DAY, Span, end_of
from newstide.crawl.protocol import Api, Client, Gap, Poll, Refused
from newstide.crawl.stepwise import StepwiseReader
from newstide.crawl.window import Listed, Window, unbroken_since
from newstide.crawl.xml_files import (
    OtherKindError,
    UnreadableError,
    address,
    conditions,
    root_element,
    written_days,
)
from newstide.errors import NewstideError, OutageError
from newstide.stores.articles import GIVEN

if TYPE_CHECKING:
    from newstide.fetch.downloads import Reply

log = logging.getLogger(__name__)

MAX_TAGS, MAX_FILES, MAX_NESTING = 3_000_000, 50_000, 3
_NEWS_KEEPS, _NEWS_HOLDS = timedelta(hours=47), 1000  # a news sitemap's two days, and its length
_SETTLED = 2 * DAY  # a `lastmod` this old cannot hide a change later on its own day
_MOST_OUTAGES = 3  # in a row, before the site counts as down
_FILES_A_STEP, _ADDRESSES_A_STEP = 25, 5000
_BARE_AMPERSAND = re.compile(
    r"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\w+;|(?:amp|lt|gt|quot|apos);)"
)
_INDEXES = r"tags?|categor(?:y|ies)|taxonom(?:y|ies)|authors?|users"
_LISTS_NO_ARTICLES = re.compile(
    rf"(?<![a-z])(?:{_INDEXES}|attachments?|images?|sections|topics)(?![a-z])|"
    r"(?<![a-z])page-sitemap|posts-page-"  # WordPress's static pages
)
_HEADLINE_BELOW = r".+/(?:(?:[^/-]+-){2}|\d{4})"  # some sites keep articles under /category/NAME/
_NO_ARTICLE = re.compile(
    rf"^/(?:{_INDEXES})/(?!{_HEADLINE_BELOW})|/page/\d+/?$|\.(?:jpe?g|png|gif|webp|pdf|mp[34])$"
)
_MONTH_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_/]|&m\w*=)(0[1-9]|1[0-2])(?!\d)")


@dataclass(frozen=True)
class Entry:
    """A page, or in an index a further sitemap."""

    url: str
    modified: date | None = None  # the last edit, which never dates an article
    published: date | None = None
    title: str | None = None
    keywords: str | None = None

    @property
    def latest(self) -> date | None:
        """The last day on which it can have been published."""
        return self.published or self.modified


@dataclass(frozen=True)
class Sitemap:
    entries: list[Entry]
    is_index: bool
    is_news: bool
    conditions: dict[str, str]


class _ReadFile(BaseModel):
    day: date
    modified: date | None = None
    conditions: dict[str, str] = {}


class _State(BaseModel):
    span: Span | None = None  # the files were read for these days
    files: dict[str, _ReadFile] = {}
    unread: list[Gap] = []
    window: Window = Window()
    archived: date | None = None  # how far the sitemaps that keep their pages have reached


class SitemapReader(StepwiseReader):
    async def steps(self, stored: dict[str, Any], backfill: Span | None) -> AsyncIterator[Poll]:
        walk = _Walk(self.client, _State.model_validate(stored), self.wanted, backfill)
        for asked in count(1):
            await walk.read_next()
            if not walk.waiting:
                break
            if asked % _FILES_A_STEP == 0 or len(walk.found) >= _ADDRESSES_A_STEP:
                yield replace(walk.step(), more=True)
        yield walk.last_step()


class _Walk:
    """One poll's way through a source's sitemaps, the latest first."""

    def __init__(self, client: Client, state: _State, wanted: Span, backfill: Span | None) -> None:
        self._client, self._wanted, self._backfill = client, wanted, backfill
        self._root = client.source.url or ""
        if state.span != wanted:
            state.span, state.files = wanted, {}
        self.state = state
        self.waiting = [(Entry(self._root), 0, wanted)]  # each with its depth and likely days
        self.found: list[Entry] = []
        self._likely: dict[str, Span] = {}  # the days of those that are undated
        self._seen = {self._root}
        self._rolling: list[Sitemap] = []  # those that may list only the latest pages
        self._unread: list[Gap] = []
        self._outages = 0

    async def read_next(self) -> None:
        file, depth, days = self.waiting.pop()
        is_due = self._backfill and _overlap(self._backfill, days)
        before = None if is_due else self.state.files.get(file.url)
        asking = before.conditions if before else {}
        try:
            sitemap = await self._client.get(file.url, read_sitemap, headers=asking)
            if sitemap and sitemap.is_index:
                return self._open_index(sitemap, depth)
        except (Refused, OutageError, UnreadableError) as error:
            self._outages = self._outages + 1 if isinstance(error, OutageError) else 0
            if not depth or self._outages == _MOST_OUTAGES:
                raise
            return self._leave_out(file, days, error)
        self._outages = 0
        if sitemap:
            entries = [entry for entry in sitemap.entries if _may_be_in(entry, self._wanted)]
            self.found += entries
            self._likely |= _likely_days(entries, _month_of(file.url))
            asking = sitemap.conditions
            if not depth or _is_recent_news(file, sitemap):
                self._rolling.append(sitemap)
                if depth:
                    return None  # it is read whole each time, to tell what it has dropped
            elif entries:
                latest = max(entry.latest or days[1] for entry in entries)
                self.state.archived = max(latest, self.state.archived or latest)
        read = _ReadFile(day=date.today(), modified=file.modified, conditions=asking)
        self.state.files[file.url] = read
        return None

    def step(self) -> Poll:
        """Hand over what has been found since the last step."""
        stored = self.state.model_dump(mode="json")
        poll = Poll(_articles(self.found), stored, likely_days=self._likely)
        self.found, self._likely = [], {}
        return poll

    def last_step(self) -> Poll:
        state, gaps = self.state, list(self._unread)
        mended, state.unread = [gap[:2] for gap in state.unread], self._unread
        is_archived = state.archived and state.archived >= (state.window.newest or date.min)
        begins, dropped = self._follow_window()
        if dropped and not is_archived:
            gaps.append((*dropped, "the sitemap dropped pages between two polls"))
        is_alone = not self._unread and state.files.keys() <= {self._root}
        return replace(self.step(), begins=begins if is_alone else None, gaps=gaps, mended=mended)

    def _open_index(self, index: Sitemap, depth: int) -> None:
        if depth == MAX_NESTING or len(self._seen) + len(index.entries) > MAX_FILES:
            raise UnreadableError("its indexes are past the limit on nesting or on files")
        for file, days in _worth_asking(index.entries, self._wanted, self.state, self._backfill):
            if file.url not in self._seen:
                self._seen.add(file.url)
                self.waiting.append((file, depth + 1, days))

    def _leave_out(self, file: Entry, days: Span, error: Exception) -> None:
        """Sites keep naming sitemaps that are long gone. One with no dates at all is no gap."""
        log.warning(f"The sitemap {file.url} was left out: {error}")
        before = self.state.files.get(file.url)
        is_gone = isinstance(error, OtherKindError) or getattr(error, "status", 0) in (404, 410)
        if before or file.modified or _month_of(file.url) or not is_gone:
            first = max(days[0], before.day - _SETTLED) if before else days[0]
            last = min(days[1], date.today())
            self._unread.append((min(first, last), last, f"the sitemap {file.url} is unread"))

    def _follow_window(self) -> tuple[date | None, Span | None]:
        """A sitemap of the latest pages may drop pages between polls, as a feed does.

        Returns the day on which a news sitemap begins, and any days that were missed.
        """
        entries = [entry for sitemap in self._rolling for entry in sitemap.entries]
        entries.sort(key=lambda entry: entry.latest or date.min, reverse=True)
        listed = [Listed(entry.url, entry.published) for entry in entries]
        window, self.state.window = self.state.window, self.state.window.after(listed)
        is_news = all(sitemap.is_news or not sitemap.entries for sitemap in self._rolling)
        if not self._rolling:
            return None, None
        if not window.polled:
            return unbroken_since(listed) if is_news else None, None
        keeps = _NEWS_KEEPS if is_news and len(listed) < _NEWS_HOLDS else None
        return None, window.missed(listed, keeps)


def _is_recent_news(file: Entry, sitemap: Sitemap) -> bool:
    """Some archives have the news fields too. A news sitemap may be empty."""
    recent = date.today() - 7 * DAY
    is_news = sitemap.is_news and any((e.published or recent) > recent for e in sitemap.entries)
    return (is_news or not sitemap.entries) and not _month_of(file.url)


def _worth_asking(
    entries: Sequence[Entry], wanted: Span, state: _State, backfill: Span | None
) -> Iterator[tuple[Entry, Span]]:
    """Yield an index's sitemaps that may have something new, with the days that each may hold."""
    files = article_sitemaps(entries)
    newest = max((file.modified for file, _ in files if file.modified), default=None)
    for file, days in files:
        read = state.files.get(file.url)
        if month := _month_of(file.url):
            if not _overlap((month[0] - DAY, month[1] + DAY), wanted):
                continue
        elif file.modified and wanted[0] - file.modified > DAY and file.modified != newest:
            continue
        if read and not (backfill and _overlap(backfill, days)):
            if file.modified:
                # Some indexes forget to update `lastmod`, so the newest is always asked for.
                is_same = read.modified == file.modified != newest
                if is_same and file.modified + _SETTLED <= read.day:
                    continue
            elif month and month[1] + 31 * DAY <= read.day:
                continue
        yield file, (max(days[0], wanted[0]), min(days[1], wanted[1]))


def article_sitemaps(entries: Sequence[Entry]) -> list[tuple[Entry, Span]]:
    """Leave out the sitemaps of tags, authors and the like, and give each other its likely days.

    Those are the month in its name, or else the days since the sitemap before it last changed.
    The latest comes last.
    """
    kept = [e for e in entries if not _LISTS_NO_ARTICLES.search(_path(e.url).lower())] or entries
    changes = sorted({entry.modified for entry in kept if entry.modified})
    earlier = dict(zip(changes[1:], changes, strict=False))
    files = []
    for entry in kept:
        first = earlier.get(entry.modified, date.min) if entry.modified else date.min
        files.append((entry, _month_of(entry.url) or (first, entry.modified or date.max)))
    return sorted(files, key=lambda file: file[1][1])


def _may_be_in(entry: Entry, wanted: Span) -> bool:
    """A page that was last edited before the first day cannot have been published after it."""
    if entry.published:
        return wanted[0] <= entry.published <= wanted[1]
    return not entry.modified or (wanted[0] - entry.modified) <= DAY


def _likely_days(entries: Sequence[Entry], month: Span | None) -> dict[str, Span]:
    """Most pages are last edited on their first day. The month in a sitemap's name overrules."""
    likely = {}
    for entry in entries:
        edited = (entry.modified, entry.modified) if entry.modified else None
        days = month if month and not (edited and _overlap(edited, month)) else edited
        if days and not entry.published:
            likely[entry.url] = days
    return likely


def _overlap(one: Span, other: Span) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _path(url: str) -> str:
    return "/" + url.partition("//")[2].partition("/")[2]


def _month_of(url: str) -> Span | None:
    if not (found := _MONTH_IN_NAME.search(_path(url))):
        return None
    first = date(int(found[1]), int(found[2]), 1)
    return first, end_of("month", first)


def _articles(entries: Sequence[Entry]) -> pl.DataFrame:
    from newstide.files.cells import composed, split_tags

    rows = [
        {
            "url": entry.url,
            "date": entry.published,
            "title": entry.title,
            "tags": split_tags(entry.keywords or "") or None,
        }
        for entry in entries
    ]
    articles = pl.DataFrame(rows, GIVEN)
    return articles.with_columns(composed(articles["title"]))


def read_sitemap(reply: "Reply") -> Sitemap | None:
    """Gives None if the file has not changed."""
    from protego import Protego

    from newstide.extraction.markup import decode, one_line
    from newstide.extraction.page_checks import is_front_address
    from newstide.extraction.page_facts import day_in_path
    from newstide.extraction.tags import without_entities
    from newstide.fetch.polite import MAX_FILE_BYTES, NOT_MODIFIED

    if reply.status == NOT_MODIFIED:
        return None
    body = _unpacked(reply.body, MAX_FILE_BYTES)
    text = decode(body, "text/xml; charset=utf-8", MAX_FILE_BYTES)  # unless it has a BOM
    if reply.url.path == "/robots.txt":  # which stands for all the sitemaps that it names
        is_index, rows = True, [{"loc": url} for url in Protego.parse(text).sitemaps]
    elif re.match(r"\s*https?://", text):  # the protocol's plain form, with an address on each line
        is_index, rows = False, [{"loc": line} for line in text.split(maxsplit=MAX_TAGS)[:MAX_TAGS]]
    else:
        xml = root_element(text, "urlset|sitemapindex", "sitemap", MAX_TAGS)
        is_index, rows = bool(re.match(r"<(?:\w+:)?sitemapindex", xml)), list(_rows(xml))
    modified = written_days([row.get("lastmod") for row in rows])
    published = written_days([row.get("publication_date") for row in rows])
    entries = []
    for row, changed, day in zip(rows, modified, published, strict=True):
        if not (url := address(row.get("loc"), reply.url)):
            continue
        if is_index:
            entries.append(Entry(url, changed))
        elif day or not (is_front_address(url) or _NO_ARTICLE.search(_path(url).lower())):
            title = one_line(without_entities(row.get("title", ""))) or None
            entries.append(Entry(url, changed, day or day_in_path(url), title, row.get("keywords")))
    is_news = bool(rows) and all(published)
    return Sitemap(entries, is_index, is_news, conditions(reply.headers))


def _unpacked(body: bytes, limit: int) -> bytes:
    from newstide.files.packed import gunzip

    try:
        return gunzip(body, "it", limit) if body.startswith(b"\x1f\x8b") else body
    except NewstideError as error:
        raise UnreadableError(str(error).partition(". ")[0]) from None


def _rows(xml: str) -> Iterator[dict[str, str]]:
    """Yield each entry's own fields and its news fields, whatever their namespaces."""
    from lxml import etree

    source = io.BytesIO(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", xml).encode())
    entries = etree.iterparse(source, tag=("{*}url", "{*}sitemap"), recover=True)
    for _, entry in entries:
        row: dict[str, str] = {}
        for child in entry.iterchildren(etree.Element):
            for field in child.iterchildren(etree.Element) if _name(child) == "news" else [child]:
                row.setdefault(_name(field), (field.text or "").strip())
        entry.clear()
        yield row
    # Recovery skips a stray character, but gives up at damage such as endless nesting.
    if any(fault.type_name == "ERR_RESOURCE_LIMIT" for fault in entries.error_log):
        raise UnreadableError("it is past the XML parser's limits on nesting and length")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


API = Api(name="sitemap", reader=SitemapReader, searches=False, needs=("url",), poll_minutes=180)
