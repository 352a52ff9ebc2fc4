"""One spelling for all the addresses of a page."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

_TRACKING = re.compile("utm_.*|fbclid|gclid|smid|smtyp|pagewanted|_r")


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
