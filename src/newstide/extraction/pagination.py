"""Find the next page of the same article. `rel=next` alone often means the next article."""

import re
from collections.abc import Sequence
from posixpath import splitext
from urllib.parse import parse_qsl, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from newstide.extraction.markup import LINK

_PAGE_KEYS = ("page", "pagewanted", "pg", "pagenum", "pageno", "seite", "pagina")
_NAMES_ARTICLE = re.compile(r"(?!smid|\w*clid)(?:p|\w*id|article|story|title|slug)", re.IGNORECASE)


def next_page(tree: LexborHTMLParser, urls: Sequence[str]) -> str | None:
    """`urls` are those of the article's pages so far, and `tree` is the last of them."""
    first, number = urlsplit(urls[0]), len(urls) + 1
    query = parse_qsl(first.query, keep_blank_values=True)
    if any(key.lower() in _PAGE_KEYS and value not in ("0", "1") for key, value in query):
        return None
    stem, extension = splitext(first.path.rstrip("/"))
    paths = {
        f"{stem}{extension}/{number}",
        f"{stem}{extension}/page/{number}",
        f"{stem}_{number}{extension}",
    }
    for link in tree.css(f'link[rel~=next], {LINK}[href*="{number}"]'):
        is_pager = "next" in (link.attributes.get("rel") or "") or re.search(
            rf"(?i)^\W*(?:\w+ )?{number}\W*$|next|continue|^[\s»›>→]+$", link.text()[:60]
        )
        if not is_pager:
            continue
        try:
            address = urljoin(urls[-1], link.attributes.get("href") or "")
            target = urlsplit(address)
        except ValueError:
            continue
        pairs = parse_qsl(target.query, keep_blank_values=True)
        if _site(target.netloc) != _site(first.netloc) or _identity(pairs) != _identity(query):
            continue
        numbered = any(key.lower() in _PAGE_KEYS and value == str(number) for key, value in pairs)
        path = target.path.rstrip("/")
        if path in paths or (numbered and path == stem + extension):
            return address
    return None


def _site(host: str) -> str:
    return host.lower().removeprefix("www.")


def _identity(query: list[tuple[str, str]]) -> set[tuple[str, str]]:
    """Keep the part of a query string that says which article is meant."""
    return {(key, value) for key, value in query if _NAMES_ARTICLE.fullmatch(key)}
