"""A WordPress site's REST API: its whole archive in full text, a hundred posts a request."""

import asyncio
import json
import logging
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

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
from newstide.crawl.texts import with_plain_text
from newstide.errors import NewstideError, OutageError
from newstide.extraction.markup import parse
from newstide.extraction.tags import without_entities
from newstide.settings.schema import Period
from newstide.stores.articles import GIVEN

if TYPE_CHECKING:
    from newstide.fetch.downloads import Reply

log = logging.getLogger(__name__)

Post = dict[str, Any]

PAGE_SIZE = 100
_SMALL_PAGE = 10  # for a site that runs out of time or memory on a full one
_WINDOW = 2000  # posts; deeper pages are slow for the site, and a deletion shifts them all
_MOST_WORDS = 9  # WordPress takes a longer search for one phrase, punctuation and all
_MOST_SETBACKS = 20
_TRIES_OF_AN_EMPTY_PAGE = 3
_FIELDS = "id,date,link,title,content,excerpt,categories,tags"
_RELATION = "https://api.w.org/"
_API_PART = re.compile(r"/(?:index\.php/?)?(?:wp-json\b|\?rest_route=).*")


@dataclass(frozen=True)
class _Listing:
    items: list[Post]
    total: int | None  # a proxy may drop the headers
    pages: int | None


class _Place(BaseModel):
    """How far a list of posts has been read. They come by id, which leaves no ties."""

    page: int = 1
    is_small: bool = False
    total: int | None = None
    last_id: int = 0
    seen: int = 0
    previous: list[int] = []  # the last page's first and last ids
    setbacks: int = 0
    empty_pages: int = 0
    is_finished: bool = False

    def advance(self, listing: _Listing) -> None:
        ids, earlier = [post["id"] for post in listing.items], self.total
        self.total = listing.total
        if self.page > 1 and earlier and listing.total is not None and listing.total < earlier:
            # Posts were deleted, which has moved unread ones onto pages already read.
            self.step_back(math.ceil((earlier - listing.total) / (len(ids) or _SMALL_PAGE)))
            return
        if not ids and listing.total and self.empty_pages + 1 < _TRIES_OF_AN_EMPTY_PAGE:
            self.empty_pages += 1
            return
        self.seen += sum(id_ > self.last_id for id_ in ids)
        self.last_id, self.previous = max([self.last_id, *ids]), ids[:1] + ids[-1:]
        self.is_finished = not ids if listing.pages is None else self.page >= listing.pages
        self.page, self.empty_pages = self.page + 1, 0

    def step_back(self, pages: int) -> None:
        self.page, self.previous, self.setbacks = max(self.page - pages, 1), [], self.setbacks + 1


class _Window(BaseModel):
    """Days that are read together, one phrase after another, since a search has no OR."""

    first: date
    last: date
    phrases: list[str]
    phrase: int = 0
    place: _Place = _Place()
    counted: int = 0
    seen: int = 0


@dataclass(frozen=True)
class Holdings:
    """What a site's API offers."""

    posts: int | None
    first_day: date | None
    has_full_text: bool


class WordPress(Reader):
    def __init__(self, client: Client, home: "Reply | None" = None) -> None:
        super().__init__(client)
        self._site = _API_PART.sub("", client.source.url or "").partition("?")[0].rstrip("/")
        self._id_prefix = re.sub(r"^https?://(?:www\.)?", "", f"{self._site.lower()}/?p=")
        self._root = client.source.api_url or (home and _linked_root(home))
        self._names: dict[str, dict[int, str | None]] = {"categories": {}, "tags": {}}
        self._finding_root, self._naming = asyncio.Lock(), asyncio.Lock()

    async def earliest(self) -> date | None:
        return await self._first_day_from(FIRST_DAY)

    async def poll(self, state: dict[str, Any], backfill: Span | None) -> Poll:
        """Read the posts edited since the last poll. New and backdated ones are among them."""
        if "place" not in state:
            latest = await self._list(
                "posts", {"orderby": "modified", "order": "desc", **_one("modified")}
            )
            edited = str(latest.items[0].get("modified")) if latest.items else ""
            # Times are the site's own, and a day ago is in the past in every zone.
            settled = f"{datetime.now(UTC) - DAY:%Y-%m-%dT%H:%M:%S}"
            upto = min(edited, settled) if _day(edited) else settled
            if edited <= state.get("since", edited):
                return Poll(state={"since": state.get("since", upto)})
            state |= {"place": {}, "upto": upto}
        place = _Place.model_validate(state["place"])
        articles = await self._next_posts({"modified_after": state["since"]}, place)
        begins = min(articles["date"].drop_nulls(), default=None)
        if place.is_finished:
            return Poll(articles, {"since": state["upto"]}, begins=begins)
        return Poll(articles, state | {"place": place.model_dump()}, more=True, begins=begins)

    async def read(
        self, phrases: Sequence[str], first: date, last: date, cursor: dict[str, Any] | None
    ) -> Page:
        window, counts = cursor and _Window.model_validate(cursor), []
        if not window or window.first != first or window.last > last:
            counts = await self._narrowing(phrases, first, last)
            if counts and not counts[-1][2]:
                return Page(through=counts[-1][1], counts=counts)
            end = counts[-1][1] if counts else last
            window = _Window(first=first, last=end, phrases=list(phrases or [""]))
        asked = _asking(window.phrases[window.phrase], first, window.last)
        articles = await self._next_posts(asked, place := window.place)
        articles = await asyncio.to_thread(articles.filter, mentions(phrases))
        if place.is_finished:
            window.counted, window.seen = (
                window.counted + (place.total or 0),
                window.seen + place.seen,
            )
            window.phrase, window.place = window.phrase + 1, _Place()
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
            listing = await self._list("posts", {**_asking(phrase, first, last), **_one("id")})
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
        following = await self._first_day_from(first) or date.max
        pieces = Days.between(first, last).pieces(period)
        empty = [(start, stop, 0) for start, stop in pieces if stop < following] or counts
        return Page(through=empty[-1][1], counts=empty)

    async def holdings(self) -> Holdings:
        newest = await self._list("posts", {"per_page": 10, "_fields": _FIELDS})
        texts = self._articles(newest.items)["text"]
        return Holdings(newest.total, await self.earliest(), 2 * texts.count() > len(texts))

    async def _first_day_from(self, day: date) -> date | None:
        asked = {"after": f"{day - DAY}T23:59:59", "orderby": "date", "order": "asc"}
        listing = await self._list("posts", asked | _one("date"))
        return _day(listing.items[0].get("date")) if listing.items else None

    async def _narrowing(self, phrases: Sequence[str], first: date, last: date) -> list[Count]:
        """Count ever fewer of the first days, until they make one window."""
        counts = list(await self.count(phrases, first, last))
        while counts and counts[-1][2] > _WINDOW and first < last:
            last = first + DAY * int((last - first).days * 0.8 * _WINDOW / counts[-1][2])
            counts += await self.count(phrases, first, last)
        return counts

    async def _next_posts(self, asked: Parameters, place: _Place) -> pl.DataFrame:
        """Read the page at `place`, and move `place` on."""
        size = _SMALL_PAGE if place.is_small else PAGE_SIZE
        paging: Parameters = {"orderby": "id", "order": "asc", "per_page": size, "page": place.page}
        try:
            listing = await self._list("posts", {**asked, **paging, "_fields": _FIELDS})
        except OutageError:
            if place.is_small:
                raise
            place.step_back(place.page)
            place.is_small = True
            return await self._next_posts(asked, place)
        except Refused as refusal:
            if refusal.status != 400 or place.page == 1:
                raise
            listing = _Listing([], None, None)  # past the last page
            if place.total is None:
                place.is_finished = True
            else:
                place.step_back(1)
        else:
            ids = [post["id"] for post in listing.items]
            if ids and ids[:1] + ids[-1:] == place.previous:
                raise NewstideError(
                    f"{self.client.source.name} gives the same posts for every page, as some "
                    "caches do. Read the site's sitemap or feed instead."
                )
            place.advance(listing)
        if place.setbacks > _MOST_SETBACKS:
            raise OutageError(f"The posts of {self.client.source.name} keep changing places.")
        await self._learn_names(listing.items)
        return await asyncio.to_thread(self._articles, listing.items)

    async def _learn_names(self, posts: Sequence[Post]) -> None:
        async with self._naming:
            for taxonomy, names in self._names.items():
                new = sorted({id_ for post in posts for id_ in _ids(post, taxonomy)} - names.keys())
                for at in range(0, len(new), PAGE_SIZE):
                    ids = new[at : at + PAGE_SIZE]
                    names |= dict.fromkeys(ids) | await self._look_up(taxonomy, ids)

    async def _look_up(self, taxonomy: str, ids: Iterable[int]) -> dict[int, str | None]:
        asked: Parameters = {"include": ",".join(map(str, ids)), "per_page": PAGE_SIZE}
        try:
            terms = await self._list(taxonomy, {**asked, "_fields": "id,name,slug"})
        except Refused:
            if not self._names[taxonomy]:
                log.warning(f"{self.client.source.name} does not give its {taxonomy}' names.")
            return {}
        return {
            term["id"]: without_entities(str(term.get("name") or "")).strip() or None
            for term in terms.items
            if term.get("slug") != "uncategorized"
        }

    def _articles(self, posts: Sequence[Post]) -> pl.DataFrame:
        """The first category is the section, and the others join the tags."""
        rows = []
        for post in posts:
            if isinstance(content := post.get("content"), dict) and content.get("protected"):
                continue  # behind a password
            categories, tags = (
                list(filter(None, map(names.get, _ids(post, taxonomy))))
                for taxonomy, names in self._names.items()
            )
            link = _text(post.get("link")) or ""
            rows.append(
                {
                    "id": f"{self._id_prefix}{post['id']}",
                    "date": _day(post.get("date")),
                    "title": _text(post.get("title")),
                    "url": urljoin(self._site, link) if link.startswith(("http", "/")) else None,
                    "section": categories[0] if categories else None,
                    "summary": _text(post.get("excerpt")),
                    "tags": list(dict.fromkeys(tags + categories[1:])),
                    "text": _text(content),
                }
            )
        return with_plain_text(pl.DataFrame(rows, GIVEN))

    async def _list(self, route: str, parameters: Parameters) -> _Listing:
        async with self._finding_root:
            self._root = self._root or await self._find_root()
        try:
            return await self.client.get(_address(self._root, route), _listing, parameters)
        except Refused as refusal:
            if refusal.status in (401, 403, 404):
                raise self._closed(refusal) from None
            raise

    async def _find_root(self) -> str:
        """Every page names the API's root, unless a plugin hides that."""
        with suppress(Refused):
            if root := await self.client.get(f"{self._site}/", _linked_root):
                return root
        for root in (f"{self._site}/wp-json/", f"{self._site}/?rest_route=/"):
            try:
                if await self.client.get(_address(root, "posts"), _is_listing, _one("id")):
                    return root
            except Refused as refusal:
                if refusal.status != 404:  # a block is not tried again by another way
                    raise self._closed(refusal) from None
        raise self._closed(Refused(f"No WordPress API was found at {self._site}.", 404))

    def _closed(self, refusal: Refused) -> Refused:
        advice = "`newstide init DIR --site URL` finds out whether it has a sitemap or a feed."
        return Refused(f"{refusal} The site may keep its API closed. {advice}", refusal.status)


async def probe(client: Client, home: "Reply | None" = None) -> Holdings | None:
    """Say what the site at the client's `url` offers, or None if it has no open WordPress API."""
    with suppress(Refused):
        return await WordPress(client, home).holdings()
    return None


def _linked_root(page: "Reply") -> str | None:
    relation = re.escape(_RELATION)
    if linked := re.search(rf"<([^>]+)>\s*;\s*rel=\"?{relation}", page.headers.get("link", "")):
        return urljoin(str(page.url), linked[1])
    link = parse(page.body[:500_000]).css_first(f'link[rel="{_RELATION}"][href]')
    return urljoin(str(page.url), link.attributes["href"]) if link else None


def _address(root: str, route: str) -> str:
    """A root on wordpress.com has the version in it already."""
    return f"{root.rstrip('/')}/{'' if '/wp/v2' in root else 'wp/v2/'}{route}"


def _one(field: str) -> dict[str, str | int]:
    return {"per_page": 1, "_fields": f"id,{field}" if field != "id" else field}


def _asking(phrase: str, first: date, last: date) -> dict[str, str | int]:
    """Both ends are exclusive. Words are sought singly, since markup may stand between them."""
    dates: dict[str, str | int] = {
        "after": f"{first - DAY}T23:59:59",
        "before": f"{last + DAY}T00:00:00",
    }
    return dates | {"search": " ".join(words_in(phrase)[:_MOST_WORDS])} if phrase else dates


def _listing(reply: "Reply") -> _Listing:
    """PHP prints a plugin's warnings before the JSON, and caches add a comment after it."""
    text = reply.body.decode("utf-8-sig", "replace")
    start = re.search(r'(?:\A|[>\n])\s*(\[\s*(?:\{\s*"|\]))', text)
    items = json.JSONDecoder().raw_decode(text, start.start(1))[0] if start else None
    if items is None or not all(
        isinstance(i, dict) and isinstance(i.get("id"), int) for i in items
    ):
        raise ValueError("it is not a list of WordPress's")
    total, pages = (
        int(said) if (said := reply.headers.get(name, "")).isdecimal() else None
        for name in ("x-wp-total", "x-wp-totalpages")
    )
    return _Listing(items, total, pages)


def _is_listing(reply: "Reply") -> bool:
    with suppress(ValueError):
        return bool(_listing(reply))
    return False


def _text(field: object) -> str | None:
    value = field.get("rendered") if isinstance(field, dict) else field
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _ids(post: Post, taxonomy: str) -> list[int]:
    given = post.get(taxonomy)
    return [id_ for id_ in given if isinstance(id_, int)] if isinstance(given, list) else []


def _day(written: object) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(str(written)[:10])
    return None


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
