"""Crawl a WordPress site: its whole archive in full text, a hundred posts a request."""

import asyncio
import math
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

import polars as pl
from pydantic import BaseModel

from newstide.crawl.days import DAY, FIRST_DAY, Days, Span, end_of
from newstide.crawl.matching import mentions, words_in
from newstide.crawl.protocol import (
    MOST_WITHHELD,
    Api,
    Authority,
    Client,
    Count,
    Page,
    Parameters,
    Poll,
    Reader,
    Refused,
    Work,
)
from newstide.crawl.wordpress_api import FIELDS, Listing, WordPressApi, one_post
from newstide.errors import NewstideError, OutageError
from newstide.files.dates import iso_day
from newstide.settings.schema import Period

PAGE_SIZE = 100
_SMALL_PAGE = 10  # for a site that runs out of time or memory on a full one
_WINDOW = 2000  # posts; deeper pages are slow for the site, and a deletion shifts them all
_MOST_WORDS = 9  # WordPress takes a longer search for one phrase, punctuation and all
_MOST_REWINDS = 20
_TRIES_OF_AN_EMPTY_PAGE = 3


class _PageCursor(BaseModel):
    """How far a list of posts has been read. They come by id, which leaves no ties."""

    page: int = 1
    is_small: bool = False
    total: int | None = None
    last_id: int = 0
    seen: int = 0
    previous: list[int] = []  # the last page's first and last ids
    rewinds: int = 0
    empty_pages: int = 0
    is_finished: bool = False

    def advance(self, listing: Listing) -> None:
        ids, earlier = [post["id"] for post in listing.items], self.total
        self.total = listing.total
        if self.page > 1 and earlier and listing.total is not None and listing.total < earlier:
            # Posts were deleted, which has moved unread ones onto pages already read.
            self.rewind(math.ceil((earlier - listing.total) / (len(ids) or _SMALL_PAGE)))
            return
        if not ids and listing.total and self.empty_pages + 1 < _TRIES_OF_AN_EMPTY_PAGE:
            self.empty_pages += 1
            return
        self.seen += sum(id_ > self.last_id for id_ in ids)
        self.last_id, self.previous = max([self.last_id, *ids]), ids[:1] + ids[-1:]
        self.is_finished = not ids if listing.pages is None else self.page >= listing.pages
        self.page, self.empty_pages = self.page + 1, 0

    def rewind(self, pages: int) -> None:
        self.page, self.previous, self.rewinds = max(self.page - pages, 1), [], self.rewinds + 1


class _PhraseCursor(BaseModel):
    """Days that are read together, one phrase after another, since a search has no OR."""

    first: date
    last: date
    phrases: list[str]
    phrase: int = 0
    place: _PageCursor = _PageCursor()
    counted: int = 0
    seen: int = 0


class WordPress(Reader):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._api = WordPressApi(client)

    async def earliest(self) -> date | None:
        return await self._api.first_day_from(FIRST_DAY)

    async def poll(self, state: dict[str, Any], backfill: Span | None) -> Poll:
        """Read the posts edited since the last poll. New and backdated ones are among them."""
        if "place" not in state:
            latest = await self._api.get(
                "posts", {"orderby": "modified", "order": "desc", **one_post("modified")}
            )
            edited = str(latest.items[0].get("modified")) if latest.items else ""
            # Times are the site's own, and a day ago is in the past in every zone.
            settled = f"{datetime.now(UTC) - DAY:%Y-%m-%dT%H:%M:%S}"
            upto = min(edited, settled) if iso_day(edited) else settled
            if edited <= state.get("since", edited):
                return Poll(state={"since": state.get("since", upto)})
            state |= {"place": {}, "upto": upto}
        place = _PageCursor.model_validate(state["place"])
        articles = await self._next_posts({"modified_after": state["since"]}, place)
        begins = min(articles["date"].drop_nulls(), default=None)
        if place.is_finished:
            return Poll(articles, {"since": state["upto"]}, begins=begins)
        return Poll(articles, state | {"place": place.model_dump()}, more=True, begins=begins)

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        window, counts = cursor and _PhraseCursor.model_validate(cursor), []
        if not window or window.first != first or window.last > last:
            counts = await self._count_first_window(phrases, first, last)
            if counts and not counts[-1][2]:
                return Page(through=counts[-1][1], counts=counts)
            end = counts[-1][1] if counts else last
            window = _PhraseCursor(first=first, last=end, phrases=list(phrases or [""]))
        asked = _search_parameters(window.phrases[window.phrase], first, window.last)
        articles = await self._next_posts(asked, place := window.place)
        articles = await asyncio.to_thread(articles.filter, mentions(phrases))
        if place.is_finished:
            window.counted += place.total or 0
            window.seen += place.seen
            window.phrase, window.place = window.phrase + 1, _PageCursor()
        if window.phrase < len(window.phrases):
            read = window.seen + window.place.seen
            return Page(articles, cursor=window.model_dump(mode="json"), counts=counts, read=read)
        withheld = window.counted - window.seen
        why = f"{withheld:,} of {window.counted:,} posts were not given"
        is_short = withheld > max(MOST_WITHHELD * window.counted, 1)
        return Page(articles, window.last, None, counts, [(first, window.last, why)] * is_short)

    async def count(self, phrases: Sequence[str], first: date, last: date) -> Sequence[Count]:
        hits = 0
        for phrase in phrases or [""]:
            listing = await self._api.get(
                "posts", {**_search_parameters(phrase, first, last), **one_post("id")}
            )
            if listing.total is None:
                return []
            hits += listing.total
        return [(first, last, hits)]

    async def output(self, first: date, last: date, period: Period) -> Page:
        end = min(last, end_of(period, first))
        if not (counts := await self.count([], first, end)):
            return Page(through=last, gaps=[(first, last, "the site does not count its posts")])
        if counts[0][2]:
            return Page(through=end, counts=counts)
        # One stray date, such as 1970, would otherwise cost a request for every month since.
        following = await self._api.first_day_from(first) or date.max
        pieces = Days.between(first, last).pieces(period)
        empty = [(start, stop, 0) for start, stop in pieces if stop < following] or counts
        return Page(through=empty[-1][1], counts=empty)

    async def _count_first_window(
        self, phrases: Sequence[str], first: date, last: date
    ) -> list[Count]:
        """Count ever fewer of the first days, until they make one window."""
        counts = list(await self.count(phrases, first, last))
        while counts and counts[-1][2] > _WINDOW and first < last:
            last = first + DAY * int((last - first).days * 0.8 * _WINDOW / counts[-1][2])
            counts += await self.count(phrases, first, last)
        return counts

    async def _next_posts(self, asked: Parameters, place: _PageCursor) -> pl.DataFrame:
        """Read the page at `place`, and move `place` on."""
        size = _SMALL_PAGE if place.is_small else PAGE_SIZE
        paging: Parameters = {"orderby": "id", "order": "asc", "per_page": size, "page": place.page}
        try:
            listing = await self._api.get("posts", {**asked, **paging, "_fields": FIELDS})
        except OutageError:
            if place.is_small:
                raise
            place.rewind(place.page)
            place.is_small = True
            return await self._next_posts(asked, place)
        except Refused as refusal:
            if refusal.status != 400 or place.page == 1:
                raise
            listing = Listing([], None, None)  # past the last page
            if place.total is None:
                place.is_finished = True
            else:
                place.rewind(1)
        else:
            ids = [post["id"] for post in listing.items]
            if ids and ids[:1] + ids[-1:] == place.previous:
                raise NewstideError(
                    f"{self.client.source.name} gives the same posts for every page, as some "
                    "caches do. Read the site's sitemap or feed instead."
                )
            place.advance(listing)
        if place.rewinds > _MOST_REWINDS:
            raise OutageError(f"The posts of {self.client.source.name} keep changing places.")
        await self._api.look_up_names(listing.items)
        return await asyncio.to_thread(self._api.articles, listing.items)


def _search_parameters(phrase: str, first: date, last: date) -> dict[str, str | int]:
    """The API's dates are exclusive. The phrase is not quoted, since markup may split it."""
    dates: dict[str, str | int] = {
        "after": f"{first - DAY}T23:59:59",
        "before": f"{last + DAY}T00:00:00",
    }
    return dates | {"search": " ".join(words_in(phrase)[:_MOST_WORDS])} if phrase else dates


def _requests(left: Sequence[Work]) -> int:
    """Each window is counted about twice. Names take more, on a site that has many tags."""
    return sum(
        len(work.days.pieces(work.period))
        if work.period
        else math.ceil(work.hits / PAGE_SIZE + 3 * work.hits / _WINDOW) + len(work.days.spans())
        for work in left
    )


API = Api(
    "WordPress REST API",
    WordPress,
    authority=Authority.PUBLISHER,
    needs=["url"],
    takes=["api_url"],
    overlap_days=2,  # a scheduled post appears without being edited
    poll_minutes=15,
    requests=_requests,
    cost_follows_hits=True,
)
