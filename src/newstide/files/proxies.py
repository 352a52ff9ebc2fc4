"""Recover an article's public address from the one that a library's proxy gave it."""

import re
from urllib.parse import unquote

import polars as pl

# A proxy takes the address as a parameter of its login page, or adds its own name to the host's.
PROXY = r"(?:[\w-]*proxy[\w-]*(?:\.[\w-]+){2,}|[\w-]+\.idm\.oclc\.org|[\w-]+\.openathens\.net)"
_LOGIN = r"https?://[^/]+/login\?(?:[^&]*&)?q?url=(https?(?::|%3[Aa]).+)"
_PROXIED_HOST = re.compile(
    r"(?:0-)?(?:(.+?[.-](?:com|org|net|edu|gov|[a-z]{2}))|(.+?[.-](?:com|org|net|uk))\.[\w-]{3,})"
    rf"\.{PROXY}(?::\d+)?",
    re.IGNORECASE,
)


def original_host(host: str) -> str | None:
    """Give the host that a proxy has renamed, or None if this is not such a name."""
    if not (found := _PROXIED_HOST.fullmatch(host)):
        return None
    if "." in (name := found[1] or found[2]):
        return name
    # Under HTTPS, www.my-paper.com becomes www-my--paper-com.
    return "-".join(part.replace("-", ".") for part in name.split("--"))


def without_proxy(urls: pl.Series) -> pl.Series:
    """Give the public addresses, which do not tell the reader's library or account."""
    if not len(rows := urls.str.contains(rf"^(?:{_LOGIN}|https?://[^/]+\.{PROXY})").arg_true()):
        return urls
    return urls.clone().scatter(rows, pl.Series([_public(url) for url in urls[rows]]))


def _public(url: str) -> str:
    if login := re.match(_LOGIN, url):
        url = login[1] if "://" in login[1] else unquote(login[1])
    url = re.sub(r"(?<=://)[^/?#]+", lambda host: original_host(host[0]) or host[0], url, count=1)
    return re.sub(r"[?&]accountid=\d+$|(?<=[?&])accountid=\d+&", "", url)
