"""Parse HTML from anywhere, within limits."""

import re
import time

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from newstide.decoding import detect_encoding
from newstide.extraction.outcomes import NoTextError, Outcome

MAX_PAGE_BYTES = 10_000_000
MAX_TAGS = 200_000
MAX_NESTING = 1_000
MAX_PARSE_SECONDS = 4

# A parser copies each unclosed formatting element into every later paragraph, so a small page
# can fill any memory. Under other names these are plain elements, and a template hides nothing.
_RENAMED = re.compile(
    rb"<(/?+)(?=[abcefinstuABCEFINSTU])"
    rb"(?=(?i:[abisu]|big|code|em|font|nobr|small|strike|strong|tt|template)[\s/>])"
)
# Scripts are half of a usual page. A match cannot run past the next script or comment, so a
# "<script>" in an attribute or a comment takes no text with it.
_INLINE_CODE = re.compile(
    rb"<script(?![^<>]*(?:ld\+json|src=))[^<]*+(?:<(?!(?i:\\?/?script)|!--)[^<]*+)*+(?=</script>)"
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ud800-\udfff]")
LINK = "x-a"
_STEP_BYTES, _SECONDS_A_STEP = 200_000, 0.4  # a usual step takes a millisecond or two


def too_large(what: str = f"larger than the limit of {MAX_PAGE_BYTES:,} bytes") -> NoTextError:
    return NoTextError(Outcome.TOO_LARGE, f"the page is {what}")


def too_deep() -> NoTextError:
    return too_large(f"nested deeper than the limit of {MAX_NESTING:,} elements")


def decode(html: bytes, content_type: str | None = None, limit: int = MAX_PAGE_BYTES) -> str:
    if len(html) > limit:
        raise too_large(f"larger than the limit of {limit:,} bytes")
    if http_content_type_encoding(content_type) or html_body_declared_encoding(html):
        return html_to_unicode(content_type, html)[1]
    return html.decode(detect_encoding(html), "replace").removeprefix("\ufeff")


def parse(html: str | bytes) -> LexborHTMLParser:
    """Formatting elements get the prefix `x-`: select links as LINK."""
    if len(html) > MAX_PAGE_BYTES:
        raise too_large()
    text = html if isinstance(html, str) else decode(html)
    source = _INLINE_CODE.sub(b"<script>", text.encode(errors="replace"))
    if len(source) > MAX_TAGS and source.count(b"<") > MAX_TAGS:
        raise too_large(f"over the limit of {MAX_TAGS:,} tags")
    parts = _RENAMED.split(source)
    parts[1::2] = [b"</x-" if slash else b"<x-" for slash in parts[1::2]]
    source = b"".join(parts)
    # Nesting and attributes take quadratic time, and a parse cannot be interrupted. Trying ever
    # longer beginnings shows trouble while it is still small.
    started = time.thread_time()
    for end in range(_STEP_BYTES, len(source), _STEP_BYTES):
        if _tree(source[:end] + b"\"'>").css_first("*>" * MAX_NESTING + "*"):
            raise too_deep()
        if time.thread_time() - started > min(
            _SECONDS_A_STEP * end / _STEP_BYTES, MAX_PARSE_SECONDS
        ):
            raise too_large("too tangled to read within the limit on time")
    return _tree(source)


def one_line(text: str) -> str:
    """Collapse white space, and drop characters that cannot be seen or stored."""
    line = text.strip()
    if line.isprintable() and "  " not in line:
        return line
    line = " ".join(line.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def _tree(source: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
