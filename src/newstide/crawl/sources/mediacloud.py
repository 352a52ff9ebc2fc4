"""Media Cloud's search over many outlets. It gives headlines and addresses, and no text."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic import BaseModel

from newstide.crawl.days import DAY, Days
from newstide.crawl.matching import spellings
from newstide.crawl.protocol import (
    Api,
    Authority,
    Client,
    Count,
    Gap,
    Key,
    Limits,
    Page,
    Parameters,
    QuotaSpent,
    Reader,
    Refused,
    Result,
    TransientError,
    Work,
)
from newstide.errors import NewstideError
from newstide.extraction.tags import without_markup
from newstide.files.dates import iso_day
from newstide.settings.schema import Period
from newstide.stores.articles import GIVEN

if TYPE_CHECKING:
    from newstide.fetch.downloads import Reply

PAGE_SIZE = 1000
_WINDOW = 20_000  # stories; they come by the day of indexing, so a window is whole only at its end
_FIRST_DAY_SOUGHT = date(2000, 1, 1)
# So many days without any story, where so many are usual, are a hole in Media Cloud's collection.
_SILENT_DAYS, _SILENT_STORIES = 7, 10


class _Story(BaseModel):
    url: str | None = None
    title: str | None = None
    media_name: str | None = None
    publish_date: str | None = None

    @property
    def day(self) -> date | None:
        return iso_day(self.publish_date)


class _Stories(BaseModel):
    stories: list[_Story]
    pagination_token: str | None = None


class _DailyCounts(BaseModel):
    """A query's hits and all the outlets' stories, by day. Days that have none are left out."""

    hits: dict[date, int]
    totals: dict[date, int]


class _WindowCursor(BaseModel):
    """The progress through one window of days."""

    first: date
    last: date
    hits: dict[date, int]
    silences: list[Gap]
    token: str | None = None
    listed: dict[date, int] = {}
    read: int = 0
    is_second_try: bool = False


class MediaCloud(Reader):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        server = (client.source.api_url or "https://search.mediacloud.org").removesuffix("/api")
        self._url = f"{server}/api"
        self._scope: Parameters | None = None
        self._looking_up = asyncio.Lock()
        self._counts: dict[tuple[str, ...], tuple[Days, _DailyCounts]] = {}

    async def earliest(self) -> date | None:
        daily = await self._daily_counts([], _FIRST_DAY_SOUGHT, date.today())
        return min(daily.totals, default=None)

    async def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        daily = await self._daily_counts(phrases, first, last)
        return [(first, last, _sum(daily.hits, first, last))]

    async def output(self, first: date, last: date, period: Period) -> Page:
        totals = (await self._daily_counts([], first, last)).totals
        pieces = Days.between(first, last).pieces(period)
        return Page(through=last, counts=[(*piece, _sum(totals, *piece)) for piece in pieces])

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        window = cursor and _WindowCursor.model_validate(cursor)
        counts: list[Count] = []
        if not window or window.first != first or window.last > last:
            window = _first_window(await self._daily_counts(phrases, first, last), first, last)
            counts += await self.count(phrases, first, last)
            counts.append((first, window.last, sum(window.hits.values())))
            if not window.hits:
                return Page(through=window.last, counts=counts, gaps=window.silences)
        found = await self._stories(phrases, window)
        articles = _articles(found.stories)
        days = Counter(story.day for story in found.stories if story.day)
        window.listed, window.read = Counter(window.listed) + days, window.read + len(articles)
        goes_on = found.stories and found.pagination_token != window.token
        window.token = found.pagination_token if goes_on else None
        is_short = window.read < sum(window.hits.values())
        if not window.token and is_short and not window.is_second_try:
            window.listed, window.read, window.is_second_try = {}, 0, True
        elif not window.token:
            gaps = [*window.silences, *(_shortfalls(window) if is_short else [])]
            return Page(articles, window.last, counts=counts, gaps=gaps)
        return Page(
            articles, cursor=window.model_dump(mode="json"), counts=counts, read=window.read
        )

    async def _stories(self, phrases: Sequence[str], window: _WindowCursor) -> _Stories:
        paging: dict[str, str | int] = {"page_size": PAGE_SIZE, "sort_order": "asc"}
        if window.token:
            paging["pagination_token"] = window.token
        asked = _search_parameters(phrases, window.first, window.last) | paging
        try:
            return await self._search("story-list", asked, _Stories.model_validate)
        except Refused as refusal:
            if not window.token or refusal.status not in (400, 422):
                raise
            return _Stories(stories=[])  # a token may not outlast a pause; the window is read again

    async def _daily_counts(self, phrases: Sequence[str], first: date, last: date) -> _DailyCounts:
        """One request counts every day, so it serves all the windows of a run."""
        days, held = Days.between(first, last), self._counts.get(key := tuple(phrases))
        if not held or days - held[0]:
            daily = await self._search(
                "count-over-time", _search_parameters(phrases, first, last), _read_daily_counts
            )
            held = self._counts[key] = days, daily
        return held[1]

    async def _search(self, route: str, asked: Parameters, read: Callable[[Any], Result]) -> Result:
        async with self._looking_up:
            if self._scope is None:
                source = self.client.source
                outlets = [await self._id_of("sources", name) for name in source.outlets]
                collections = [
                    await self._id_of("collections", name) for name in source.collections
                ]
                scope = {"ss": ",".join(outlets), "cs": ",".join(collections)}
                self._scope = {name: ids for name, ids in scope.items() if ids}
        return await self._get(f"search/{route}", {**asked, **self._scope}, read)

    async def _id_of(self, directory: str, name: int | str) -> str:
        if isinstance(name, int) or name.isdecimal():
            return str(name)
        found = await self._get(f"sources/{directory}/", {"name": name, "limit": 100}, _read_names)
        exact = [id_ for id_, its_name in found.items() if its_name.lower() == name.lower()]
        if len(exact) == 1:
            return str(exact[0])
        near = ", ".join(f"{id_} ({found[id_]})" for id_ in (exact or list(found))[:8])
        raise NewstideError(
            f"Media Cloud has {len(exact) or 'no'} {directory} named {name!r}. Under [[sources]], "
            + (
                f"write one of these ids: {near}."
                if near
                else "write the name or id that its directory gives."
            )
        )

    async def _get(self, path: str, asked: Parameters, read: Callable[[Any], Result]) -> Result:
        def read_json(reply: "Reply") -> Result:
            try:
                return read(json.loads(reply.body))
            except (KeyError, TypeError) as error:
                raise ValueError(error) from None

        headers = {"Accept": "application/json"}
        return await self.client.get(f"{self._url}/{path}", read_json, asked, headers)


def _search_parameters(phrases: Sequence[str], first: date, last: date) -> dict[str, str | int]:
    query = " OR ".join(f'"{phrase}"' for phrase in spellings(phrases)) or "*"
    return {"q": query, "start": str(first), "end": str(last)}


def _read_names(reply: Any) -> dict[int, str]:
    return {entry["id"]: str(entry["name"]) for entry in reply["results"]}


def _read_daily_counts(reply: Any) -> _DailyCounts:
    days = [
        (date.fromisoformat(day["date"][:10]), day) for day in reply["count_over_time"]["counts"]
    ]
    return _DailyCounts(
        hits={day: counts["count"] for day, counts in days if counts["count"]},
        totals={day: counts["total_count"] for day, counts in days if counts["total_count"]},
    )


def _sum(by_day: dict[date, int], first: date, last: date) -> int:
    return sum(count for day, count in by_day.items() if first <= day <= last)


def _first_window(daily: _DailyCounts, first: date, last: date) -> _WindowCursor:
    hits: dict[date, int] = {}
    for day, count in sorted(daily.hits.items()):
        if first <= day <= last:
            if hits and sum(hits.values()) + count > _WINDOW:
                last = day - DAY
                break
            hits[day] = count
    counted = Days.between(min(daily.totals, default=first), max(daily.totals, default=first))
    usual = sum(daily.totals.values()) / len(counted)  # stories a day
    silent = Days.between(first, last) - Days.of((day, day) for day in daily.totals)
    silences = [
        (start, end, "Media Cloud has no story at all from these outlets")
        for start, end in silent.spans()
        if (days := (end - start).days + 1) >= _SILENT_DAYS
        and (not usual or days * usual >= _SILENT_STORIES)
    ]
    return _WindowCursor(first=first, last=last, hits=hits, silences=silences)


def _shortfalls(window: _WindowCursor) -> list[Gap]:
    lacking = Counter(window.hits) - Counter(window.listed)
    hits = sum(window.hits.values())
    why = f"{hits - window.read:,} of {hits:,} stories from {window.first} on were not given"
    return [(*span, why) for span in Days.of((day, day) for day in lacking).spans()]


def _articles(stories: Sequence[_Story]) -> pl.DataFrame:
    rows = [
        {"date": story.day, "title": story.title, "url": story.url, "source": story.media_name}
        for story in stories
    ]
    articles = pl.DataFrame(rows, GIVEN)
    return articles.with_columns(title=without_markup(articles["title"]).replace("", None))


def _failure(reply: "Reply") -> Exception | None:
    """A spent weekly quota and an outage both come as a 400."""
    with suppress(ValueError, AttributeError):
        error = json.loads(reply.body) if reply.status == 400 else {}
        if error.get("temporary"):
            return TransientError("its search is unavailable")
        if "quota" in f"{error.get('note')} {error.get('exception')}".lower():
            monday = date.today() + DAY * (7 - date.today().weekday())
            return QuotaSpent(datetime.combine(monday, time()))
    return None


def _requests(left: Sequence[Work]) -> int:
    """Each span is counted first, and each window ends in a page that is not full."""
    pages = sum(math.ceil(work.hits / PAGE_SIZE + work.hits / _WINDOW / 2) for work in left)
    return pages + sum(len(work.days.spans()) for work in left)


API = Api(
    "Media Cloud API",
    MediaCloud,
    authority=Authority.THIRD_PARTY,
    needs=["outlets", "collections"],
    takes=["api_url"],
    key=Key("MEDIACLOUD_API_KEY", "https://search.mediacloud.org", scheme="Token"),
    limits=Limits(per_minute=2, per_day=4000 // 7),
    overlap_days=14,
    requests=_requests,
    cost_follows_hits=True,
    failure=_failure,
)
