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


_FURNITURE_TAGS = frozenset({"nav", "aside", "footer", "header", "menu", "address", "form"})
_ARIA_FURNITURE = re.compile(
    "navigation|complementary|contentinfo|banner|dialog|menu|search|toolbar"
)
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
    r"rollover)\w*)"
)
_BODY = re.compile(
    r"(?:article|entry|post|story|news|blog)(?:body|content|text|copy)|"
    r"(?:body|content)(?:text|copy|body)$|^(?:entry|richtext)$"
)
_HIDING = re.compile(r"hidden|hide|sr-only|visually-?hidden|screen-reader-text|element-invisible")
# Names that say what a wrapper has or is filed under, and wrappers of quoted posts.
_NEUTRAL = re.compile(
    r"^(?:tag|category|has|with|no|is|format|type|status|topic)[-_]|[:\[]|[eE]mbed|[tT]weet"
)
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def role_of(tag: str, attributes: Mapping[str, str | None]) -> Role:
    role = Role.PLAIN
    for key, value in attributes.items():
        if not value:
            if key == "hidden":
                return Role.HIDDEN
        elif key == "class":
            role = max(role, _role_of_names(value[:400]))
        elif key == "id":
            if tag[0] != "h" and len(value) < 40:  # a heading's id is its own words
                role = max(role, _role_of_name(value))
        elif key == "hidden" or (key == "style" and _UNSEEN.search(value)):
            return Role.HIDDEN
        elif value == "articleBody":
            return Role.BODY
        elif key == "role" and _ARIA_FURNITURE.search(value):
            role = max(role, Role.FURNITURE)
    return max(role, Role.FURNITURE) if tag in _FURNITURE_TAGS else role


@lru_cache(maxsize=8192)
def _role_of_names(names: str) -> Role:
    return max(map(_role_of_name, names.split()), default=Role.PLAIN)


@lru_cache(maxsize=16384)
def _role_of_name(name: str) -> Role:
    words = _WORD.findall(name)
    if role := max(map(_role_of_word, words), default=Role.PLAIN):
        return Role.PLAIN if _NEUTRAL.search(name) else role
    if _HIDING.fullmatch(name):
        return Role.HIDDEN
    return Role.BODY if _BODY.search("".join(words).lower()) else Role.PLAIN


@lru_cache(maxsize=16384)
def _role_of_word(word: str) -> Role:
    found = _WORD_ROLE.fullmatch(word.lower())
    return Role[found.lastgroup] if found and found.lastgroup else Role.PLAIN
