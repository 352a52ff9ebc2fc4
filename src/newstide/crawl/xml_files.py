"""What feeds and sitemaps share: XML from strangers, and conditional requests for it."""

import re
import sys
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from newstide.errors import NewstideError
from newstide.extraction.outcomes import NoTextError

if TYPE_CHECKING:
    import httpx

_PROLOG_CHARACTERS = 100_000
# Old feeds declare entities that stand for one character, such as &nbsp;.
_RISKY_ENTITY = re.compile(r"""<!ENTITY(?!\s+\w+\s+["'](?:&#\w{1,8};|[^&%"'<]{0,8})["']\s*>)""")
_REFERENCE = re.compile(r"&#(?:([0-9]{5,})|[xX]([0-9a-fA-F]{4,}));")
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_STANDARD_DAY = rf"\d{{4}}-\d\d-\d\d|\b\d\d? (?:{_MONTHS}) \d{{4}}"  # ISO 8601's, or RFC 822's
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class UnreadableError(NewstideError):
    """A file is not what it should be, and asking for it again would not help."""


class OtherKindError(UnreadableError):
    """It is another kind of file altogether, such as a site's "not found" page."""


def root_element(text: str, names: str, what: str, most_tags: int) -> str:
    """Cut out the root element, whose name matches `names`, so that no parser sees a DOCTYPE.

    A file that is cut short raises ValueError, since the next download may be whole.
    """
    head = text[:_PROLOG_CHARACTERS]
    root = re.search(rf"<((?:\w{{1,20}}:)?(?:{names}))(?=[\s/>])", head)
    prolog = head[: root.start()] if root else head
    if _RISKY_ENTITY.search(prolog):
        raise UnreadableError("it declares XML entities, which could expand without limit")
    if re.search(r"(?i)<html[\s>]", prolog):
        raise OtherKindError(f"it is a web page, not a {what}")
    if not root:
        raise OtherKindError(f"it is not a {what}")
    if text.count("<") > most_tags:
        raise UnreadableError(f"it is over the limit of {most_tags:,} tags")
    if empty := re.compile(r"[^<>]*/>").match(text, root.end()):
        return text[root.start() : empty.end()]
    if (end := text.rfind(f"</{root[1]}")) < root.start():
        raise ValueError(f"the {what} is cut short")
    return _REFERENCE.sub(_if_a_character, f"{text[root.start() : end]}</{root[1]}>")


def _if_a_character(reference: re.Match[str]) -> str:
    """Some sites write an emoji as two halves, which stop a parser."""
    decimal, hexadecimal = reference.groups()
    number = int(decimal[:20]) if decimal else int(hexadecimal[:20], 16)
    return "" if number > sys.maxunicode or 0xD800 <= number <= 0xDFFF else reference[0]


def conditional_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Give the request headers that ask for this file only if it has changed."""
    values = {condition: headers.get(name, "") for name, condition in _CONDITIONS.items()}
    return {name: value for name, value in values.items() if re.fullmatch("[ -~]{1,200}", value)}


def address(written: str | None, base: "httpx.URL") -> str | None:
    """Make a link absolute. Gives None for anything but a web address."""
    from newstide.fetch.addresses import web_address

    try:
        return str(web_address(written, base)) if written and written.strip() else None
    except NoTextError:
        return None


def written_days(written: Sequence[str | None]) -> list[date | None]:
    """Read each day as the publisher wrote it, in its own time zone. Unclear ones are None."""
    import polars as pl

    from newstide.files.dates import AmbiguousDatesError, read_dates

    values = pl.Series([value and value[:100] for value in written], dtype=pl.String)
    values = values.str.replace(r".*\b0001 .*", "")  # as in "30 Nov -0001", which means no date
    try:
        read = read_dates(values)
    except AmbiguousDatesError:  # one odd entry must not cost the others their dates
        read = read_dates(values.str.extract(_STANDARD_DAY, 0), language="en")
    # The first day of 1970 is how software writes that it has no date.
    is_day = pl.col("precision").is_null() & (pl.col("date") != date(1970, 1, 1))
    return read.select(pl.when(is_day).then("date")).to_series().to_list()
