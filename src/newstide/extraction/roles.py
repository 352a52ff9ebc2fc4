"""What an element is for, as far as its tag and the usual names of classes tell."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    """Of an element's several names, the one with the highest role counts."""

    PLAIN = 0
    BODY = 1  # named as an article's text
    FURNITURE = 2  # navigation, captions, bylines, promotions
    OFFER = 3  # furniture that may say that the text is cut short
    HIDDEN = 4
    COMMENTS = 5


HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_FURNITURE_TAGS = frozenset({"nav", "aside", "footer", "header", "menu", "address", "form"})
_ARIA_FURNITURE = frozenset(
    {"navigation", "complementary", "contentinfo", "banner", "dialog", "menu"}
)
_OTHER_SIGNS = frozenset({"id", "style", "hidden", "itemprop", "role"})
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORD_ROLE = re.compile(
    r"(?P<COMMENTS>comments?|commentlist|disqus|respond|replies|comentarios?|kommentare?)|"
    r"(?P<OFFER>login|signin|signup|modal|cta|subscri\w+)|"
    r"(?P<FURNITURE>ads?|adv|dfp|nav|menu|tags?|meta|bio|date|time|dateline|share[sd]?|rail|aside|"
    r"toc|tools|more|popular|pager|print|popup|cookies?|consent|gdpr|credits?|categories|likes?|"
    r"rating|next|prev|previous|follow|authors?|teasers?|thumbs?|also|"
    r"(?:sidebar|foot(?:er|note)|byline|breadcrumb|social|shar(?:ing|edaddy|ebar|ethis)|addthis|"
    r"related|recommend|recirc|trending|promo|sponsor|advert|banner|newsletter|outbrain|taboola|"
    r"caption|gallery|slideshow|carousel|pagina|navig|navbar|toolbar|masthead|timestamp|copyright|"
    r"disclaimer|pullquote|nocontent|noprint|readmore|widget|donat|metadata|postmeta|tooltip|"
    r"rollover)\w*)|"
    r"(?P<BODY>\w*(?:body|content|text|copy)|entry)"
)
_BODY = re.compile(
    r"(?:article|entry|post|story|news|blog)(?:body|content|text|copy)|"
    r"(?:body|content)(?:text|copy|body)$|^(?:entry|richtext)$"
)
_HIDING = frozenset(
    {"hidden", "hide", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
)
# Names that say what a wrapper has or is filed under, and wrappers of quoted posts.
_NEUTRAL = re.compile(
    r"^(?:tag|category|has|with|no|is|format|type|status|topic)[-_]|[:\[]|[eE]mbed|[tT]weet"
)
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def role_of(tag: str, attributes: Mapping[str, str | None]) -> Role:
    role = _role_of_names((attributes.get("class") or "")[:400], tag in _FURNITURE_TAGS)
    if _OTHER_SIGNS.isdisjoint(attributes):
        return role
    get = attributes.get
    if "hidden" in attributes or _UNSEEN.search(get("style") or ""):
        return Role.HIDDEN
    if get("itemprop") == "articleBody":
        return Role.BODY
    if (id_ := get("id")) and tag not in HEADINGS:  # a heading's id is its own words
        role = max(role, _role_of_name(id_[:60]))
    return max(role, Role.FURNITURE) if get("role") in _ARIA_FURNITURE else role


@lru_cache(maxsize=8192)
def _role_of_names(names: str, is_furniture: bool) -> Role:
    least = Role.FURNITURE if is_furniture else Role.PLAIN
    return max([least, *map(_role_of_name, names.split())])


@lru_cache(maxsize=16384)
def _role_of_name(name: str) -> Role:
    if name in _HIDING:
        return Role.HIDDEN
    words = _WORD.findall(name)
    role = max(map(_role_of_word, words)) if words else Role.PLAIN
    if role is Role.BODY:
        return role if _BODY.search("".join(words).lower()) else Role.PLAIN
    return Role.PLAIN if role and _NEUTRAL.search(name) else role


@lru_cache(maxsize=16384)
def _role_of_word(word: str) -> Role:
    found = _WORD_ROLE.fullmatch(word.lower())
    return Role[found.lastgroup] if found and found.lastgroup else Role.PLAIN
