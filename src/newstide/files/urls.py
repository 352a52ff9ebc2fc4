"""One spelling for all the addresses of a page."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import polars as pl

# The ids of imported articles rest on this list, so add to _FEED_TRACKING instead.
_TRACKING = re.compile("utm_.*|fbclid|gclid|smid|smtyp|pagewanted|_r")
_FEED_TRACKING = re.compile(
    r"(?i)(?:(?:utm|at|ns|mc|pk|mtm)_\w+|wt[._]\w+|fbclid|gclid|cmp|cmpid|ocid|ncid|ito|xtor|emc)=.*"
    r"|(?:ref|src|source|from|via|partner|mod|feed|feedtype|traffic_source)=\w*(?:rss|feed|atom).*"
    r"|rss(?:=.*)?"
)
# Most addresses have no port, query, fragment or escape, so their key is their host and path.
_PLAIN_ADDRESS = r"^https?://(?:www\.)?([a-z0-9.-]*/[A-Za-z0-9_.~,+/-]*[A-Za-z0-9_.~,+-])/*$"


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


def without_tracking(url: str) -> str:
    """Drop the parameters that feeds and newsletters add, and any fragment that is not a route."""
    page, _, fragment = url.partition("#")
    path, _, query = page.partition("?")
    kept = "&".join(
        pair for pair in query.split("&") if pair and not _FEED_TRACKING.fullmatch(pair)
    )
    return path + f"?{kept}" * bool(kept) + f"#{fragment}" * fragment.startswith(("/", "!"))


def page_key(url: str | None) -> str | None:
    """Give what all the addresses of a page have in common. A bare host is no article's page."""
    key = unquote(canonical_url(without_tracking(url))) if url else ""
    return re.sub(r"^([^/?]*):(?:80|443)\b", r"\1", key) if re.search("[/?]", key) else None


def page_keys(urls: pl.Series) -> pl.Series:
    """Give the `page_key` of each address. Only the unusual ones go through Python."""
    keys = urls.str.extract(_PLAIN_ADDRESS)
    rows = (keys.is_null() & urls.is_not_null()).arg_true()
    return keys.scatter(rows, pl.Series(map(page_key, urls[rows]), dtype=pl.String))
