"""Take HTML tags and entities out of text that may or may not be HTML."""

import html
import re
from html.entities import html5

import polars as pl

BLOCK_TAGS = (
    "p|div|h[1-6]|li|ul|ol|dl|dt|dd|table|thead|tbody|tfoot|tr|td|th|caption|blockquote|pre|hr|"
    "section|article|aside|header|footer|nav|main|figure|figcaption|center|form|html|head|body"
)
HIDDEN_MARKUP = (
    r"(?is)<!--.*?-->|<script\b.*?</script\s*>|<style\b.*?</style\s*>|<title\b.*?</title\s*>|"
    r"<!doctype[^<>]*>|<\?xml[^<>]*>"
)
_INLINE_TAGS = (
    "a|b|i|u|s|q|em|strong|span|font|small|big|sub|sup|mark|cite|code|abbr|time|del|ins|strike|"
    "img|picture|source|iframe|embed|video|audio|meta|link|input|button|label|wbr|nobr|o:p"
)
# An attribute needs a value, or "a<b and c>d" would hold a tag.
_ATTRIBUTE = r"""\s*[\w:.@-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)"""
_ATTRIBUTES = rf"(?:\s(?:[\w-]+\s)*{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s+[\w-]+)*)"
_MAY_BE_MARKUP = r"<[a-zA-Z/!?]|&#?\w{2,32};"
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});")
_MOST_OWN_TAGS = 100


def without_markup(texts: pl.Series) -> pl.Series:
    """Paragraphs end in a blank line. A "<" that opens no tag stays, and so does "AT&T"."""
    if not len(rows := texts.str.contains(_MAY_BE_MARKUP).arg_true()):
        return texts
    written = texts[rows]
    bare = _without_tags(written)
    plain = _unescaped(bare)
    # Feeds escape their whole markup, but in a text that has tags an escaped one is its subject.
    was_escaped = (bare == written) & (plain != bare)
    plain = _unescaped(_without_tags(plain).zip_with(was_escaped, plain))
    tidy = (
        plain.str.replace_all("\u00a0", " ", literal=True)
        .str.replace_all(r"[ \t]*\n\s*\n\s*", "\n\n")
        .str.replace_all(r"[ \t]{2,}", " ")
        .str.strip_chars()
    )
    return texts.clone().scatter(rows, tidy.zip_with(plain != written, written)).replace("", None)


def without_entities(text: str) -> str:
    """Unlike `html.unescape`, this needs the semicolon, so "&copy=1" in an address stays."""
    return _ENTITY.sub(_character, text)


def _character(found: re.Match[str]) -> str:
    entity = found[0]
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


def _unescaped(texts: pl.Series) -> pl.Series:
    return pl.Series([without_entities(text) for text in texts], dtype=pl.String)


def _without_tags(texts: pl.Series) -> pl.Series:
    # Any other name is a tag if it is closed somewhere, unlike the ticker in "Apple <AAPL>".
    closed = texts.str.extract_all(r"</[a-zA-Z][a-zA-Z\d:_-]{0,30}>").explode().drop_nulls()
    own = closed.unique().sort().head(_MOST_OWN_TAGS).str.strip_chars("</>")
    inline = "|".join([_INLINE_TAGS, *own])
    return (
        texts.str.replace_all(HIDDEN_MARKUP, "")
        .str.replace_all(r"(?s)<!\[CDATA\[(.*?)\]\]>", "$1")
        .str.replace_all(rf"(?i)[ \t]*</?br{_ATTRIBUTES}?\s*/?>[ \t]*", "\n")
        .str.replace_all(rf"(?i)</?(?:{BLOCK_TAGS}){_ATTRIBUTES}?\s*/?>", "\n\n")
        .str.replace_all(rf"(?i)</?(?:{inline}){_ATTRIBUTES}?\s*/?>", "")
        .str.replace_all(rf"<[a-zA-Z][\w:-]*(?:{_ATTRIBUTES}\s*/?|\s*/)>", "")
        .str.replace(r"""<(?:a|img|p|div|span|iframe) [\w-]+=["'][^<>]*$""", "")  # cut in a tag
    )
