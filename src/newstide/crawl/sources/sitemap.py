"""Poll a site's sitemaps for the addresses of new articles. The fetch stage gets the pages."""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import count
from typing import Any

import polars as pl
from pydantic import BaseModel

from newstide.crawl.days import DAY, Span
from newstide.crawl.protocol import Api, Client, Gap, Poll, Refused
from newstide.crawl.rolling_list import LastPoll, ListEntry, unbroken_since
from newstide.crawl.sitemap_files import (
    MAX_NESTING,
    Entry,
    Sitemap,
    article_sitemaps,
    month_of,
    read_sitemap,
)
from newstide.crawl.stepwise import StepwiseReader
from newstide.crawl.xml_files import (
    OtherKindError,
    UnreadableError,
)
from newstide.errors import OutageError
from newstide.stores.articles import GIVEN

log = logging.getLogger(__name__)

MAX_FILES = 50_000
_NEWS_KEEPS, _NEWS_HOLDS = timedelta(hours=47), 1000  # a news sitemap's two days, and its length
_SETTLED = 2 * DAY  # a `lastmod` this old cannot hide a change later on its own day
_MOST_OUTAGES = 3  # in a row, before the site counts as down
_FILES_A_STEP, _ADDRESSES_A_STEP = 25, 5000


class _ReadFile(BaseModel):
    day: date
    modified: date | None = None
    conditions: dict[str, str] = {}


class _State(BaseModel):
    span: Span | None = None  # the files were read for these days
    files: dict[str, _ReadFile] = {}
    unread: list[Gap] = []
    window: LastPoll = LastPoll()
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
        headers = before.conditions if before else {}
        try:
            sitemap = await self._client.get(file.url, read_sitemap, headers=headers)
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
            self._likely |= _likely_days(entries, month_of(file.url))
            headers = sitemap.conditions
            if not depth or _is_recent_news(file, sitemap):
                self._rolling.append(sitemap)
                if depth:
                    return None  # it is read whole each time, to tell what it has dropped
            elif entries:
                latest = max(entry.latest or days[1] for entry in entries)
                self.state.archived = max(latest, self.state.archived or latest)
        read = _ReadFile(day=date.today(), modified=file.modified, conditions=headers)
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
        filled_gaps, state.unread = [gap[:2] for gap in state.unread], self._unread
        is_archived = state.archived and state.archived >= (state.window.newest or date.min)
        begins, dropped = self._check_rolling_lists()
        if dropped and not is_archived:
            gaps.append((*dropped, "the sitemap dropped pages between two polls"))
        is_alone = not self._unread and state.files.keys() <= {self._root}
        return replace(
            self.step(), begins=begins if is_alone else None, gaps=gaps, filled_gaps=filled_gaps
        )

    def _open_index(self, index: Sitemap, depth: int) -> None:
        if depth == MAX_NESTING or len(self._seen) + len(index.entries) > MAX_FILES:
            raise UnreadableError("its indexes are past the limit on nesting or on files")
        for file, days in _due_sitemaps(index.entries, self._wanted, self.state, self._backfill):
            if file.url not in self._seen:
                self._seen.add(file.url)
                self.waiting.append((file, depth + 1, days))

    def _leave_out(self, file: Entry, days: Span, error: Exception) -> None:
        """Record an unread sitemap as a gap, unless it is gone and never had a date."""
        log.warning(f"The sitemap {file.url} was left out: {error}")
        before = self.state.files.get(file.url)
        is_gone = isinstance(error, OtherKindError) or getattr(error, "status", 0) in (404, 410)
        if before or file.modified or month_of(file.url) or not is_gone:
            first = max(days[0], before.day - _SETTLED) if before else days[0]
            last = min(days[1], date.today())
            self._unread.append((min(first, last), last, f"the sitemap {file.url} is unread"))

    def _check_rolling_lists(self) -> tuple[date | None, Span | None]:
        """A sitemap of the latest pages may drop pages between polls, as a feed does.

        Returns the day on which a news sitemap begins, and any days that were missed.
        """
        entries = [entry for sitemap in self._rolling for entry in sitemap.entries]
        entries.sort(key=lambda entry: entry.latest or date.min, reverse=True)
        listed = [ListEntry(entry.url, entry.published) for entry in entries]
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
    return (is_news or not sitemap.entries) and not month_of(file.url)


def _due_sitemaps(
    entries: Sequence[Entry], wanted: Span, state: _State, backfill: Span | None
) -> Iterator[tuple[Entry, Span]]:
    """Yield an index's sitemaps that may have something new, with the days that each may hold."""
    files = article_sitemaps(entries)
    newest = max((file.modified for file, _ in files if file.modified), default=None)
    for file, days in files:
        read = state.files.get(file.url)
        if month := month_of(file.url):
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


API = Api(name="sitemap", reader=SitemapReader, searches=False, needs=("url",), poll_minutes=180)
