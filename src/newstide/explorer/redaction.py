"""Keep credentials and local paths off the site, in whichever field they stand."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import polars as pl

from newstide.explorer.links import LOGIN_PATH, is_harmless, public_address, public_addresses
from newstide.explorer.local_paths import without_local_paths
from newstide.explorer.parameters import holds_secret_name, is_credential

# All that is redacted has one of these, and most text has none, so Polars can pass over it.
# A property test checks that they keep up with the rules.
_SUSPECT = r"(?:^|[^A-Za-z0-9]|[.:~$%]\S*)/|[\\=@]|\?\S|%[0-9A-Fa-f]{2}"
_SUSPECT_LINK = (
    r"(?i)[?#@;=(%&\\]|proxy|oclc|openathens|eyJ|(?:key|token|auth|sig|signature)/|"
    r"/[a-z0-9_-]*[a-z0-9_]{16}[a-z0-9_-]*/.|^https?://(?:/|$|[a-z0-9.-]*[^a-z0-9./-])"
)

_ADDRESS = re.compile(
    r"(?:\b(?:https?|s?ftps?)://|(?<![\w.@/-])(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?=/|\?\w+=))"
    r"[^\s<>\"]*?(?=[.,;:!?)\]'’”…]*(?:[\s<>\"]|$))",
    re.I,
)
_LOGIN = re.compile(
    r"(?<=://)(?:[^\s/@]+|[^\s/:@]*:(?!\d+/)\S*)@|"
    # Without a scheme. A time or a score, as in "10:30@CNN", is no login.
    r"(?<![^\s(\[<\"'=])(?!mailto:|\d+:[\d:]+(?i:[ap]m)?@)[\w.%+@-]+:(?!//)\S*[^\s/]@(?=\w)"
)
_ASSIGNMENT = re.compile(r"([?&;]?)(?<![\w-])([\w-]+)=([^\s&;]+)")


def redact(text: str) -> str:
    """Return the text without credentials and local paths, even if they are percent-encoded."""
    text = _redact_as_written(text)
    if "%" not in text:
        return text
    return re.sub(r"\S*%(?:2F|3A|5C)\S*", _decoded_if_private, text, flags=re.I)


def redact_column(texts: pl.Series) -> pl.Series:
    return _replaced(texts, {text: redact(text) for text in _suspects(texts, _SUSPECT)})


def redact_record(record: Any) -> Any:
    """Redact every string of a JSON value. Counts whose names become the same are added up."""
    if isinstance(record, str):
        return redact(record)
    if isinstance(record, list):
        return list(map(redact_record, record))
    if not isinstance(record, dict):
        return record
    redacted: dict[str, Any] = {}
    for name, value in record.items():
        name = redact_record(name)
        redacted[name] = redacted[name] + value if name in redacted else redact_record(value)
    return redacted


def judge_links(urls: pl.Series) -> pl.DataFrame:
    """Each one's public `link`, if it is an http or https address, and whether it is `doubtful`.

    A doubtful link is judged with the others of its host. The rest are judged alone.
    """
    url = pl.first().str.strip_chars()
    web = urls.to_frame().select(pl.when(url.str.contains("(?i)^https?://")).then(url)).to_series()
    suspects = web.str.contains(_SUSPECT_LINK).arg_true()
    shapes = _shapes(web[suspects])
    harmless = [shape for shape in shapes.drop_nulls().unique() if is_harmless(shape)]
    suspects = suspects.filter(~shapes.is_in(harmless).fill_null(False))
    links = _replaced(web, public_addresses(set(web[suspects])))
    doubtful = pl.repeat(False, len(urls), eager=True).scatter(suspects, True)
    return pl.DataFrame({"link": links, "doubtful": doubtful})


def _shapes(links: pl.Series) -> pl.Series:
    """Each link without its path or the values of its digits, or null if those may matter.

    An outlet's links have few shapes, so the rules need to read only a few.
    """
    rest = links.str.replace("^[^?#]*", "")
    page = links.str.strip_suffix(rest)
    path = page.str.replace("^[^/]*//[^/]*", "")
    matters = path.str.contains(f"{_SUSPECT_LINK}|^{LOGIN_PATH}") | rest.str.contains("%|//")
    shapes = page.str.strip_suffix(path) + "/" + rest.str.replace_many(list("023456789"), ["1"])
    return shapes.set(matters, None)


def _redact_as_written(text: str) -> str:
    text = _ADDRESS.sub(lambda found: public_address(found[0]) or "[link]", text)
    return without_local_paths(_ASSIGNMENT.sub(_unless_secret, _LOGIN.sub("", text)))


def _unless_secret(assignment: re.Match[str]) -> str:
    in_query, name, value = assignment.groups()
    is_secret = holds_secret_name(f"{name}={value}") if in_query else is_credential(name, value)
    return "" if is_secret else assignment[0]


def _decoded_if_private(word: re.Match[str]) -> str:
    decoded = unquote(word[0])
    redacted = _redact_as_written(decoded)
    return word[0] if redacted == decoded else redacted


def _suspects(texts: pl.Series, pattern: str) -> list[str]:
    return texts.filter(texts.str.contains(pattern)).unique().to_list()


def _replaced(texts: pl.Series, changes: Mapping[str, str | None]) -> pl.Series:
    changes = {old: new for old, new in changes.items() if old != new}
    if not changes:
        return texts
    old, new = (pl.Series(list(side), dtype=pl.String) for side in (changes, changes.values()))
    return texts.replace(old, new)
