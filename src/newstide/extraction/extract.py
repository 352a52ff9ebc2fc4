"""An article's text, title and date from its web page, on any site."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from newstide.extraction.article_body import article_body, tidied
from newstide.extraction.markup import parse
from newstide.extraction.notices import opening_of
from newstide.extraction.nyt_markup import mark_nyt_text, nyt_body
from newstide.extraction.outcomes import Outcome
from newstide.extraction.outline import Outline, Paragraph, outline
from newstide.extraction.page_checks import before_wall, find_wall, is_challenge, judge
from newstide.extraction.page_metadata import PageMetadata, page_metadata

_SURE_FROM = 600  # characters; a shorter text calls for a closer look


@dataclass(frozen=True)
class Extraction:
    text: str  # paragraphs between blank lines; empty unless the page is an article or a teaser
    title: str | None = None
    date: datetime.date | None = None
    url: str | None = None  # the address that the page gives as its own
    outcome: Outcome = Outcome.FETCHED
    reason: str | None = None  # why `text` is not a whole article; None when it is


def extract(html: bytes | str, url: str | None = None) -> Extraction:
    """Raises NewstideError for a page past the limits on size and nesting."""
    return extract_pages([(html, url)])


def extract_pages(pages: Sequence[tuple[bytes | str, str | None]]) -> Extraction:
    """Extract one article from the HTML and address of each of its pages."""
    read = []
    for html, url in pages:
        tree = parse(html)
        metadata = page_metadata(tree, url)
        page, body = _read(tree, metadata, url)
        if is_challenge(tree, page):
            return Extraction("", outcome=Outcome.BLOCKED, reason="a challenge page")
        read.append((page, body, metadata, url, find_wall(tree, page, body)))
    whole = sum(paragraph.size for _, body, *_ in read for paragraph in body)
    texts: list[str] = []
    for page, body, metadata, url, wall in read:
        outcome, reason = judge(page, body, metadata, url, whole, wall)
        if outcome not in (Outcome.FETCHED, Outcome.TEASER):
            return Extraction("", outcome=outcome, reason=reason)
        if outcome is Outcome.TEASER:
            body = before_wall(page, body, wall)
        earlier = set(texts)
        texts += [paragraph.text for paragraph in body if paragraph.text not in earlier]
        if reason:
            break
    first, text = read[0][2], "\n\n".join(texts)
    if outcome is Outcome.TEASER and (opening := opening_of(text)):
        text = opening.text
    return Extraction(text, first.title, first.date, first.url, outcome, reason)


def _read(
    tree: LexborHTMLParser, metadata: PageMetadata, url: str | None
) -> tuple[Outline, list[Paragraph]]:
    if mark_nyt_text(tree, url or metadata.url):
        page = outline(tree)
        if body := tidied(nyt_body(page), metadata.title):
            return page, body
    for skim in (True, False):
        page = outline(tree, skim)
        body = article_body(page, metadata.title, metadata.description)
        if sum(paragraph.size for paragraph in body) >= _SURE_FROM:
            break
    return page, body
