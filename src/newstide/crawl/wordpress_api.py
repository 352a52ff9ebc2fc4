"""Find a WordPress site's REST API, ask it for lists, and turn its posts into articles."""

import asyncio
import json
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

import polars as pl

from newstide.crawl.days import DAY
from newstide.crawl.protocol import Client, Parameters, Refused
from newstide.crawl.texts import with_plain_text
from newstide.crawl.xml_files import address
from newstide.extraction.markup import parse
from newstide.extraction.tags import without_entities
from newstide.files.dates import iso_day
from newstide.stores.articles import GIVEN

if TYPE_CHECKING:
    from newstide.fetch.downloads import Reply

log = logging.getLogger(__name__)

Post = dict[str, Any]

FIELDS = "id,date,link,title,content,excerpt,categories,tags"
_NAMES_A_REQUEST = 100
_RELATION = "https://api.w.org/"
_API_PART = re.compile(r"/(?:index\.php/?)?(?:wp-json\b|\?rest_route=).*")


@dataclass(frozen=True)
class Listing:
    items: list[Post]
    total: int | None  # a proxy may drop the headers
    pages: int | None


class WordPressApi:
    def __init__(self, client: Client, home: "Reply | None" = None) -> None:
        """`home` is the site's front page, if it has been fetched already."""
        self._client = client
        self._site = _API_PART.sub("", client.source.url or "").partition("?")[0].rstrip("/")
        self._id_prefix = re.sub(r"^https?://(?:www\.)?", "", f"{self._site.lower()}/?p=")
        self._root = client.source.api_url or (home and _linked_root(home))
        self._names: dict[str, dict[int, str | None]] = {"categories": {}, "tags": {}}
        self._finding_root, self._naming = asyncio.Lock(), asyncio.Lock()

    async def first_day_from(self, day: date) -> date | None:
        asked = {"after": f"{day - DAY}T23:59:59", "orderby": "date", "order": "asc"}
        listing = await self.get("posts", asked | one_post("date"))
        return iso_day(listing.items[0].get("date")) if listing.items else None

    async def look_up_names(self, posts: Sequence[Post]) -> None:
        """Posts give only the ids of their categories and tags. `articles` needs the names."""
        async with self._naming:
            for taxonomy, names in self._names.items():
                new = sorted({id_ for post in posts for id_ in _ids(post, taxonomy)} - names.keys())
                for at in range(0, len(new), _NAMES_A_REQUEST):
                    ids = new[at : at + _NAMES_A_REQUEST]
                    names |= dict.fromkeys(ids) | await self._look_up(taxonomy, ids)

    async def _look_up(self, taxonomy: str, ids: Iterable[int]) -> dict[int, str | None]:
        asked: Parameters = {"include": ",".join(map(str, ids)), "per_page": _NAMES_A_REQUEST}
        try:
            terms = await self.get(taxonomy, {**asked, "_fields": "id,name,slug"})
        except Refused:
            if not self._names[taxonomy]:
                log.warning(f"{self._client.source.name} does not give its {taxonomy}' names.")
            return {}
        return {
            term["id"]: without_entities(str(term.get("name") or "")).strip() or None
            for term in terms.items
            if term.get("slug") != "uncategorized"
        }

    def articles(self, posts: Sequence[Post]) -> pl.DataFrame:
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
                    "date": iso_day(post.get("date")),
                    "title": _text(post.get("title")),
                    "url": urljoin(self._site, link) if link.startswith(("http", "/")) else None,
                    "section": categories[0] if categories else None,
                    "summary": _text(post.get("excerpt")),
                    "tags": list(dict.fromkeys(tags + categories[1:])),
                    "text": _text(content),
                }
            )
        return with_plain_text(pl.DataFrame(rows, GIVEN))

    async def get(self, route: str, parameters: Parameters) -> Listing:
        async with self._finding_root:
            self._root = self._root or await self._find_root()
        try:
            return await self._client.get(_route_url(self._root, route), _listing, parameters)
        except Refused as refusal:
            if refusal.status in (401, 403, 404):
                raise self._with_advice(refusal) from None
            raise

    async def _find_root(self) -> str:
        """Every page names the API's root, unless a plugin hides that."""
        with suppress(Refused):
            if root := await self._client.get(f"{self._site}/", _linked_root):
                return root
        for root in (f"{self._site}/wp-json/", f"{self._site}/?rest_route=/"):
            try:
                if await self._client.get(_route_url(root, "posts"), _is_listing, one_post("id")):
                    return root
            except Refused as refusal:
                if refusal.status != 404:  # a block is not tried again by another way
                    raise self._with_advice(refusal) from None
        raise self._with_advice(Refused(f"No WordPress API was found at {self._site}.", 404))

    def _with_advice(self, refusal: Refused) -> Refused:
        advice = "`newstide init DIR --site URL` finds out whether it has a sitemap or a feed."
        return Refused(f"{refusal} The site may keep its API closed. {advice}", refusal.status)


def _linked_root(page: "Reply") -> str | None:
    relation = re.escape(_RELATION)
    if linked := re.search(rf"<([^>]+)>\s*;\s*rel=\"?{relation}", page.headers.get("link", "")):
        return address(linked[1], page.url)
    link = parse(page.body[:500_000]).css_first(f'link[rel="{_RELATION}"][href]')
    return address(link.attributes["href"], page.url) if link else None


def _route_url(root: str, route: str) -> str:
    """A root on wordpress.com has the version in it already."""
    return f"{root.rstrip('/')}/{'' if '/wp/v2' in root else 'wp/v2/'}{route}"


def one_post(field: str) -> dict[str, str | int]:
    """Give the parameters that ask for one field of one post."""
    return {"per_page": 1, "_fields": f"id,{field}" if field != "id" else field}


def _listing(reply: "Reply") -> Listing:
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
    return Listing(items, total, pages)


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
