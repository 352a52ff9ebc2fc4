"""Keep credentials and local paths off the site, in whichever field they stand."""

import hmac
import re
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote

import polars as pl

from newstide.explorer.links import PASSWORD_NAME, is_secret_name, public_address
from newstide.explorer.local_paths import LOCAL_PATH

# All that is redacted has one of these, and most text has none, so Polars can pass over it.
_SUSPECT = r"[/\\=@]|\?\S|%[0-9A-Fa-f]{2}"
_SUSPECT_LINK = r"(?i)[?#@;=(%&\\]|proxy|oclc|openathens|eyJ|(?:key|token|auth|sig|signature)/"

_ADDRESS = re.compile(
    r"(?:\b(?:https?|s?ftps?)://|(?<![\w.@/-])(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?=/|\?\w+=))"
    r"[^\s<>\"]*?(?=[.,;:!?)\]'’”…]*(?:[\s<>\"]|$))",
    re.I,
)
_LOGIN = re.compile(
    r"(?<=://)(?:[^\s/@]+|[^\s/:@]*:(?!\d+/)\S*)@|(?<![^\s(\[<\"'=])(?!mailto:)[\w.%+@-]+:[^\s/]+@(?=\w)"
)
_ASSIGNMENT = re.compile(r"[?&;]?(?<![\w-])([\w-]+)=[^\s&;]+")
_PASSWORD = re.compile(rf"//[^/]*:.*@|[?&;_](?:{PASSWORD_NAME})=", re.I)
_ID_FROM_URL = r"^[0-9a-f]{20}$"


def redact(text: str) -> str:
    """Return the text without any credential of an address, and without local paths."""
    text = _ADDRESS.sub(lambda found: public_address(found[0]) or "[link]", text)
    text = _LOGIN.sub("", text)
    text = _ASSIGNMENT.sub(lambda found: "" if is_secret_name(found[1]) else found[0], text)
    return LOCAL_PATH.sub("[local path]", text)


def redact_column(texts: pl.Series) -> pl.Series:
    return _changed(texts, _SUSPECT, _redact_encoded_too)


def redact_record(record: Any) -> Any:
    """Redact every string of a JSON value. Counts whose names become the same are added up."""
    if isinstance(record, str):
        return _redact_encoded_too(record)
    if isinstance(record, list):
        return list(map(redact_record, record))
    if not isinstance(record, dict):
        return record
    redacted: dict[str, Any] = {}
    for name, value in record.items():
        name = redact_record(name)
        redacted[name] = redacted[name] + value if name in redacted else redact_record(value)
    return redacted


def public_links(urls: pl.Series) -> pl.Series:
    """Only http and https addresses are published."""
    url = pl.first().str.strip_chars()
    web = urls.to_frame().select(pl.when(url.str.contains("(?i)^https?://")).then(url))
    return _changed(web.to_series(), _SUSPECT_LINK, public_address)


def public_ids(articles: pl.DataFrame, secret: Callable[[], bytes]) -> pl.Series:
    """Each article's `id`, or a stand-in where that would give away a credential or a path.

    A stand-in is keyed with the study's `secret`, so that no guess can be checked against it.
    """
    id_, url = pl.col("id"), pl.col("url")
    # An id that was not given is a hash of the URL, against which a password could be checked.
    hashed = id_.str.contains(_ID_FROM_URL) & url.str.contains("[@=]")
    suspects = articles.filter(id_.str.contains(_SUSPECT) | hashed)
    key = cache(secret)
    stand_ins = {
        own: f"private-{hmac.new(key(), own.encode(), 'sha256').hexdigest()[:20]}"
        for own, link, is_hashed in suspects.select(id_, url.fill_null(""), hashed=hashed).rows()
        if _is_private(own, link) or (is_hashed and _PASSWORD.search(link))
    }
    return articles["id"].replace(stand_ins)


def _is_private(id_: str, url: str) -> bool:
    if id_.startswith("/"):
        # Some outlets use the path of an article's address as its id.
        on_the_web = url.lower().startswith("http") and re.match(
            rf"\w+://[^/]+{re.escape(id_)}", url
        )
        if not (on_the_web or re.match(r"/\d{4}/", id_)):
            return True
        id_ = f"https://example.org{id_}"
    return "\\" in id_ or _redact_encoded_too(id_) != id_


def _redact_encoded_too(text: str) -> str:
    """Also find what percent-encoding hides, as in `file%3A%2F%2F%2Fhome`."""
    text = redact(text)
    return (
        re.sub(r"\S*%(?:2F|3A|5C)\S*", _decoded_if_private, text, flags=re.I)
        if "%" in text
        else text
    )


def _decoded_if_private(word: re.Match[str]) -> str:
    decoded = unquote(word[0])
    redacted = redact(decoded)
    return word[0] if redacted == decoded else redacted


def _changed(texts: pl.Series, suspect: str, change: Callable[[str], str | None]) -> pl.Series:
    suspects = texts.filter(texts.str.contains(suspect)).unique()
    return texts.replace(suspects, pl.Series(map(change, suspects), dtype=pl.String))
