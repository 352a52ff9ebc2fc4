"""What the New York Times's APIs have in common."""

from functools import partial

from newstide.crawl.protocol import Api, Authority, Key, Limits
from newstide.settings.schema import SourceSettings

nyt_api = partial(
    Api,
    authority=Authority.PUBLISHER,
    takes=["api_url"],
    key=Key("NYT_API_KEY", "https://developer.nytimes.com", parameter="api-key"),
    limits=Limits(per_minute=5, per_day=500),
    overlap_days=35,  # indexing lags by up to four weeks
    outlet="nytimes.com",
)


def endpoint(source: SourceSettings, path: str) -> str:
    """`api_url` may be the server's address alone, or go on with any part of the usual path."""
    server, _, _ = f"{source.api_url or 'https://api.nytimes.com'}/".partition("/svc/")
    return f"{server.rstrip('/')}/svc/{path}"
