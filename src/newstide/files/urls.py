"""One spelling for all the addresses of a page."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import polars as pl

_TRACKING = re.compile("utm_.*|fbclid|gclid|smid|smtyp|pagewanted|_r")
# A library's proxy takes the address as a parameter, or adds its own name to the host's.
_PROXY_LOGIN = r"https?://[^/]+/login\?(?:[^&]*&)?q?url=(https?(?::|%3[Aa]).+)"
_PROXY_HOST = r"(https?://)([^/]+?[.-](?:com|org|net|uk))\.(?:[^/]*proxy[^/]*\.[^/]+|[^/]+\.idm\.oclc\.org)(/.*)"


def canonical_url(url: str) -> str:
    """Returns the address without scheme, "www.", fragment, final slash or tracking parameters."""
    try:
        parts = urlsplit(url if "//" in url else f"//{url}")
    except ValueError:
        return url
    query = [pair for pair in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(pair[0])]
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    address = parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/")
    return address + (f"?{urlencode(sorted(query))}" if query else "") + route


def without_proxy(urls: pl.Series) -> pl.Series:
    """Returns the public addresses, which do not tell the reader's library or account."""
    if not len(rows := urls.str.contains(f"^(?:{_PROXY_LOGIN}|{_PROXY_HOST})").arg_true()):
        return urls
    return urls.clone().scatter(rows, pl.Series([_public(url) for url in urls[rows]]))


def _public(url: str) -> str:
    if login := re.match(_PROXY_LOGIN, url):
        url = login[1] if "://" in login[1] else unquote(login[1])
    if proxied := re.match(_PROXY_HOST, url):
        scheme, host, path = proxied.groups()
        if "." not in host:  # under HTTPS the dots become hyphens, and hyphens are doubled
            host = re.sub("--?", lambda found: "." if found[0] == "-" else "-", host)
        url = scheme + host + path
    return re.sub(r"[?&]accountid=\d+$|(?<=[?&])accountid=\d+&", "", url)
