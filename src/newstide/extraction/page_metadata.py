"""What a page says about itself: in meta tags, JSON-LD, microdata and its address."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from html import unescape
from typing import Any

from dateutil import parser
from selectolax.lexbor import LexborHTMLParser, LexborNode

from newstide.extraction.markup import one_line

Nodes = dict[str | None, list[LexborNode]]

_METADATA_ELEMENTS = 'meta, title, h1, link[rel=canonical], script[type="application/ld+json"]'
_PUBLISHED = [
    *("pdate", "article:published_time", "article:published", "og:article:published_time"),
    *("datepublished", "og:published_time", "parsely-pub-date", "pubdate", "publishdate"),
    *("publish-date", "publish_date", "pub_date", "published_time", "article.published"),
    *("originalpublicationdate", "citation_publication_date", "citation_date", "dc.date.issued"),
    *("dcterms.issued", "dcterms.created", "sailthru.date", "dc.date", "dcterms.date", "date"),
]
_DATE_ELEMENTS = (
    "[itemprop~=datePublished], time[pubdate], time.published, .entry-date, abbr.published",
    "article time[datetime], main time[datetime], .dateline, .post-date, .article-date",
    ".publish-date, .published, :is(article, main) :is(.date, .timestamp)",
    ".byline",
)
_ARTICLE_TYPE = re.compile("Article|Posting|Report|Review")
# A time of day may follow; 13 digits in all are milliseconds since 1970.
_ISO_DAY = re.compile(r"\s*(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?:\D|(?:\d\d){2,3}$|$)")
_DAY_IN_PATH = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?|[a-zA-Z]{3})[/-](\d\d?)(?:[/-]|$)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN_DAY = re.compile(rf"(?:{_MONTH} {_ORDINAL}|{_ORDINAL} {_MONTH}),? \d{{4}}", re.IGNORECASE)
_SITE_SUFFIX = re.compile(r"\s[|–—·»-]\s(?!.*\s[|–—·»-]\s)")
_LONGEST = 1000


@dataclass(frozen=True)
class PageMetadata:
    url: str | None  # the page's own canonical address
    title: str | None
    date: date | None
    description: str | None
    is_article: bool  # by its JSON-LD
    may_be_article: bool  # by Open Graph, which section fronts say too
    is_locked: bool  # for subscribers only
    words: int | None  # the length that it claims


def page_metadata(tree: LexborHTMLParser, url: str | None) -> PageMetadata:
    nodes: Nodes = defaultdict(list)
    for node in tree.css(_METADATA_ELEMENTS):
        nodes[node.tag].append(node)
    meta = _meta(nodes["meta"])
    linked = next(_linked_articles(nodes["script"]), {})
    canonical = next((link.attrs.get("href") for link in nodes["link"]), meta.get("og:url")) or ""
    own_url = one_line(canonical) if canonical.startswith(("http://", "https://")) else None
    words = str(linked.get("wordCount") or meta.get("article:word_count"))
    day = _date(tree, meta, linked, url or own_url)
    return PageMetadata(
        url=own_url,
        title=_title(nodes, meta, linked),
        date=day,
        description=_plain(meta.get("og:description") or meta.get("description")),
        is_article=bool(linked),
        may_be_article="article" in meta.get("og:type", "").lower() and bool(day),
        is_locked=str(linked.get("isAccessibleForFree")).lower() == "false"
        or meta.get("article:content_tier") == "locked",
        words=int(words) if re.fullmatch(r"\d{1,7}", words) else None,
    )


def _meta(nodes: list[LexborNode]) -> dict[str, str]:
    meta: dict[str, str] = {}
    for node in nodes:
        attributes = node.attributes
        if content := attributes.get("content"):
            for key in ("property", "name", "itemprop"):
                if name := attributes.get(key):
                    meta.setdefault(name.lower(), content)
    return meta


def _linked_articles(scripts: list[LexborNode]) -> Iterator[dict[str, Any]]:
    for script in scripts:
        try:
            found = json.loads(script.text(), strict=False)
        except (ValueError, RecursionError):
            continue
        if isinstance(found, dict):
            found = found.get("@graph", [found])
        for item in found if isinstance(found, list) else []:
            if isinstance(item, dict) and _ARTICLE_TYPE.search(str(item.get("@type"))):
                yield item


def _plain(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    return one_line(re.sub(r"</?x-\w+[^<>]*>", "", unescape(value[:_LONGEST]))) or None


def _title(nodes: Nodes, meta: dict[str, str], linked: dict[str, Any]) -> str | None:
    """Prefer a heading that the declared title contains, since it lacks the site's name."""
    tags = [node.text() for node in nodes["title"][:1]]
    offered = (meta.get("hdl"), meta.get("og:title"), linked.get("headline"))
    declared = list(filter(None, map(_plain, (*offered, *tags))))
    site = _plain(meta.get("og:site_name"))
    headings = [text for node in nodes["h1"][:10] if (text := _plain(node.text()))]
    headings = [heading for heading in headings if heading != site]
    for title in declared:
        if within := [text for text in headings if text in title and len(text) > len(title) * 0.4]:
            return max(within, key=len)
    if not declared:
        return headings[0] if headings else None
    title = next((title for title in declared if title != site), declared[0])
    start, *suffix = _SITE_SUFFIX.split(title)
    is_bare_tag = not any(offered)
    return (
        start
        if suffix and (suffix[0] == site or (is_bare_tag and len(start) > len(suffix[0])))
        else title
    )


def _date(
    tree: LexborHTMLParser, meta: dict[str, str], linked: dict[str, Any], url: str | None
) -> date | None:
    """Find the day of publication in the publisher's time zone, never a day of modification."""
    filed = day_in_path(url or "")
    declared = (meta.get("pdate"), linked.get("datePublished"), *map(meta.get, _PUBLISHED))
    for written in declared:
        if day := _day(written):
            # The address has the edition's day; a time stamp may be in UTC, or of the night before.
            return filed if filed and abs((day - filed).days) == 1 else day
    shown = (node for selector in _DATE_ELEMENTS if (node := tree.css_first(selector)))
    days = (_day(node.attrs.get("datetime")) or _day(node.text(separator=" ")) for node in shown)
    return filed or next(filter(None, days), None)


def day_in_path(url: str) -> date | None:
    if not (found := _DAY_IN_PATH.search(url)):
        return None
    year, month, day = found.groups()
    return _day(f"{day} {month} {year}" if month.isalpha() else f"{year}-{month:0>2}-{day:0>2}")


def _day(written: object) -> date | None:
    """Parse a date, but only in spellings that leave no doubt of the day and the month."""
    text = " ".join(str(written)[:200].split())
    words = _WRITTEN_DAY.search(text)
    try:
        if iso := _ISO_DAY.match(text):
            day = date(*map(int, iso.groups()))
        elif words and "updated" not in text[: words.start()].lower():
            day = parser.parse(words[0], default=datetime(1, 1, 1)).date()
        else:
            return None
    except (ValueError, OverflowError):
        return None
    is_placeholder = day.year < 1700 or day == date(1970, 1, 1)
    return None if is_placeholder or (day - date.today()).days > 366 else day
