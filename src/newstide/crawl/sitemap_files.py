"""Read one sitemap or index of sitemaps, and tell which of its entries may hold articles."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from newstide.crawl.days import Span, end_of
from newstide.crawl.xml_files import (
    UnreadableError,
    address,
    conditional_headers,
    root_element,
    written_days,
)
from newstide.errors import NewstideError

if TYPE_CHECKING:
    from newstide.fetch.downloads import Reply

MAX_TAGS, MAX_NESTING = 3_000_000, 3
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
        files.append((entry, month_of(entry.url) or (first, entry.modified or date.max)))
    return sorted(files, key=lambda file: file[1][1])


def _path(url: str) -> str:
    return "/" + url.partition("//")[2].partition("/")[2]


def month_of(url: str) -> Span | None:
    """Give the month that a sitemap's name holds, as in sitemap-2020-03.xml."""
    if not (found := _MONTH_IN_NAME.search(_path(url))):
        return None
    first = date(int(found[1]), int(found[2]), 1)
    return first, end_of("month", first)


def read_sitemap(reply: "Reply") -> Sitemap | None:
    """Gives None if the file has not changed."""
    from protego import Protego

    from newstide.extraction.markup import decode, one_line
    from newstide.extraction.page_checks import is_front_address
    from newstide.extraction.page_metadata import day_in_path
    from newstide.extraction.tags import without_entities
    from newstide.fetch.polite import MAX_FILE_BYTES

    if reply.status == HTTPStatus.NOT_MODIFIED:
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
    return Sitemap(entries, is_index, is_news, conditional_headers(reply.headers))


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
