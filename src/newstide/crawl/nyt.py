"""What the New York Times's APIs have in common."""

from newstide.settings.schema import SourceSettings

KEY_VARIABLE = "NYT_API_KEY"
KEY_PAGE = "https://developer.nytimes.com"


def endpoint(source: SourceSettings, path: str) -> str:
    """`api_url` may be the server's address alone, or go on with any part of the usual path."""
    server, _, _ = f"{source.api_url or 'https://api.nytimes.com'}/".partition("/svc/")
    return f"{server.rstrip('/')}/svc/{path}"
