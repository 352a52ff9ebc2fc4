"""RSS and Atom feeds. The fetch stage gets the page of each entry that is only a teaser."""

import io
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic import BaseModel

from newstide.crawl.days import DAY, Span
from newstide.crawl.protocol import Api, Poll, Refused
from newstide.crawl.rolling_list import LastPoll, ListEntry, unbroken_since
from newstide.crawl.stepwise import StepwiseReader
from newstide.crawl.xml_files import (
    UnreadableError,
    address,
    conditional_headers,
    root_element,
    written_days,
)
from newstide.errors import OutageError
from newstide.files.urls import canonical_url
from newstide.stores.articles import GIVEN, digest

if TYPE_CHECKING:
    import httpx

    from newstide.fetch.downloads import Reply

MAX_BYTES, MAX_TAGS, MAX_PAGES = 10_000_000, 200_000, 10_000
MAX_ATTRIBUTES, MAX_CATEGORIES = 200, 2000
_MANY_ATTRIBUTES = re.compile(
    rf"""<\w(?:[^<>="']*+=\s*+(?:"[^"<]*+"|'[^'<]*+')?+){{{MAX_ATTRIBUTES + 1}}}"""
)
_CATEGORY = re.compile(r"(?i)<(?:\w+:)?(?:category|subject)\b")
_KEYWORDS = re.compile(r"(?i)<(?:\w+:)?(?:keywords|tags)\b[^<>/]*+>(?:\s*<!\[CDATA\[)?([^<]*)")
_KEEPS = timedelta(hours=12)  # a feed that is not full has dropped nothing so recent
_SHORTEST_TEXT = 600  # characters; a shorter one may be an opening that does not say so
_LONGEST_SUMMARY = 2500  # beyond which a description is the article


@dataclass(frozen=True)
class Feed:
    """One page of a feed."""

    articles: pl.DataFrame  # the newest first
    older: str | None  # the address of the next page, if there may be one
    conditions: dict[str, str]

    @property
    def listed(self) -> list[ListEntry]:
        rows = self.articles.select("id", "url", "date").iter_rows()
        return [ListEntry(id_ or canonical_url(url), day) for id_, url, day in rows]


class _State(BaseModel):
    first: date | None = None  # older pages were read as far back as this, if there are any
    conditions: dict[str, str] = {}
    window: LastPoll = LastPoll()


class FeedReader(StepwiseReader):
    async def steps(self, stored: dict[str, Any], backfill: Span | None) -> AsyncIterator[Poll]:
        """Read the feed, and its older pages if it has any, until they reach what is known."""
        state = _State.model_validate(stored)
        window, first = state.window, self.wanted[0]
        goes_back = state.first is None or first < state.first
        back_to = first if goes_back else backfill and max(backfill[0], first)
        headers = {} if back_to else state.conditions
        feed = await self.client.get(self.client.source.url or "", read_feed, headers=headers)
        if feed is None:
            state.window = window.after()
            yield Poll(None, state.model_dump(mode="json"))
            return
        state.conditions, state.window = feed.conditions, window.after(listed := feed.listed)
        keeps = _KEEPS if len(listed) < window.longest or not window.longest else None
        since, known = unbroken_since(listed), set(listed)
        for _ in range(MAX_PAGES):
            oldest = unbroken_since(feed.listed)
            needed = back_to or (window.missed(listed, keeps) or [None])[0]
            if not (feed.older and needed and oldest and oldest >= needed):
                break
            yield Poll(feed.articles, stored, more=True)
            try:
                older = await self.client.get(feed.older, read_feed)
            except (Refused, UnreadableError):
                break  # WordPress answers 404 past the last page
            except OutageError:
                first = state.first or date.max  # so the next poll goes back again
                break
            if not older or known.issuperset(older.listed):
                break
            feed = older
            listed += feed.listed
            known.update(feed.listed)
            since = unbroken_since(feed.listed) or since
        state.first = min(first, state.first or first)
        missed = window.missed(listed, keeps)
        yield Poll(
            feed.articles,
            state.model_dump(mode="json"),
            begins=(since or date.today()) if back_to else None,
            gaps=[(*missed, "the feed dropped entries between two polls")] if missed else [],
            filled_gaps=[(since + DAY, date.today())] if since and back_to and not missed else [],
        )


def read_feed(reply: "Reply") -> Feed | None:
    """Gives None if the feed has not changed."""
    from newstide.extraction.markup import decode
    from newstide.extraction.outcomes import NoTextError

    if reply.status == HTTPStatus.NOT_MODIFIED:
        return None
    try:
        text = decode(reply.body, reply.content_type, MAX_BYTES)
    except NoTextError as error:
        raise UnreadableError(error.reason) from None
    parsed = _parse(root_element(text, "rss|feed|RDF", "feed", MAX_TAGS))
    entries = sorted(parsed.entries, key=lambda entry: _moment(entry) or (), reverse=True)
    older = _older_page(parsed.feed, reply.url)
    return Feed(_articles(entries, reply.url), older, conditional_headers(reply.headers))


def _parse(xml: str) -> Any:
    import feedparser

    # feedparser takes quadratic time over these.
    if _MANY_ATTRIBUTES.search(xml):
        raise UnreadableError(f"a tag is over the limit of {MAX_ATTRIBUTES} attributes")
    for entry in re.split(r"<(?:item|entry)[\s>]", xml):
        keywords = sum(len(re.findall(r"[,\s]+", found)) for found in _KEYWORDS.findall(entry))
        if keywords + len(_CATEGORY.findall(entry)) > MAX_CATEGORIES:
            raise UnreadableError(f"an entry is over the limit of {MAX_CATEGORIES:,} categories")
    return feedparser.parse(
        io.BytesIO(xml.encode()),  # it would take a string for an address or a file's name
        response_headers={"content-type": "application/xml; charset=utf-8"},
        resolve_relative_uris=False,
        sanitize_html=False,
    )


def _moment(entry: dict[str, Any]) -> tuple[int, ...] | None:
    """`dict.get` goes round feedparser's deprecated fallback from `updated` to `published`."""
    return entry.get("published_parsed") or dict.get(entry, "updated_parsed")


def _older_page(feed: dict[str, Any], url: "httpx.URL") -> str | None:
    for link in feed.get("links", []):
        if link.get("rel") in ("next", "prev-archive"):
            return address(link.get("href"), url)
    page = url.params.get("paged", "1")
    if "wordpress" in feed.get("generator", "").lower() and re.fullmatch(r"\d{1,6}", page):
        return str(url.copy_set_param("paged", int(page) + 1))
    return None


def _articles(entries: Sequence[Any], base: "httpx.URL") -> pl.DataFrame:
    from newstide.crawl.texts import with_plain_text
    from newstide.extraction.page_metadata import day_in_path
    from newstide.files.cells import composed

    published = written_days([entry.get("published") for entry in entries])
    updated = written_days([dict.get(entry, "updated") for entry in entries])
    rows = []
    for entry, day, changed in zip(entries, published, updated, strict=True):
        url, title = _link(entry, base), entry.get("title")
        day = day or day_in_path(url or "") or changed
        name = entry.get("id") or f"{title} {day} {entry.get('summary')}"
        tags = (tag.get("label") or tag.get("term") or "" for tag in entry.get("tags", []))
        contents = [_html(part) for part in entry.get("content", [])]
        rows.append(
            {
                "id": None if url else digest(f"{base.host} {name}"),
                "url": url,
                "date": day,
                "title": title,
                "source": None if url else base.host.removeprefix("www."),
                "summary": entry.get("summary_detail", {}).get("value"),
                "tags": list(dict.fromkeys(filter(None, map(str.strip, tags)))) or None,
                "text": max(contents, key=len, default=None) or entry.get("summary"),
            }
        )
    articles = _without_teasers(with_plain_text(pl.DataFrame(rows, GIVEN)))
    articles = articles.with_columns(map(composed, articles["title", "summary", "text"]))
    return articles.filter(pl.any_horizontal(pl.col("url", "title", "text").is_not_null()))


def _html(part: dict[str, str]) -> str:
    value = part.get("value", "")
    if part.get("type") != "text/plain":
        return value
    return re.sub(r"\n\s*\n", "<p>", escape(value))


def _without_teasers(articles: pl.DataFrame) -> pl.DataFrame:
    """Where a text may be only the opening, or has no date, its page is left to give both."""
    from newstide.files.cells import openings

    text, summary = pl.col("text"), pl.col("summary")
    shortest = pl.when(text == summary).then(_LONGEST_SUMMARY).otherwise(_SHORTEST_TEXT)
    is_cut = pl.lit(openings(articles["text"])).is_not_null()
    is_doubtful = is_cut | (text.str.len_chars() < shortest) | pl.col("date").is_null()
    needs_page = pl.col("url").is_not_null() & is_doubtful.fill_null(True)
    return articles.with_columns(
        text=pl.when(~needs_page).then(text),
        summary=pl.when(needs_page | text.ne_missing(summary)).then(
            pl.coalesce(
                pl.lit(openings(articles["summary"])), summary, pl.when(needs_page).then(text)
            )
        ),
    )


def _link(entry: Any, base: "httpx.URL") -> str | None:
    """feedparser takes any guid for a link, although many are only numbers or names."""
    from newstide.extraction.page_checks import is_front_address

    links = [link.get("href") for link in entry.get("links", []) if link.get("rel") == "alternate"]
    guid = entry.get("id", "") if entry.get("guidislink") else ""
    guid = guid if guid.startswith(("http://", "https://")) else None
    url = address(entry.get("feedburner_origlink") or next(iter(links), guid), base)
    return url if url and not is_front_address(url) else None


API = Api(name="feed", reader=FeedReader, searches=False, needs=("url",), poll_minutes=15)
