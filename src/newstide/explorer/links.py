"""Web addresses as the site may publish them: without keys, passwords or a library's proxy."""

import re
from urllib.parse import unquote, unquote_plus

from newstide.explorer.local_paths import LOCAL_PATH

PASSWORD_NAME = r"pass(?:word|wd|wort|phrase|code)?|pwd?|pin|kennwort|clave|senha|contrase[nñ]a"
_SECRET_NAME = re.compile(
    r"token|secret|signature|credential|passw|sess(?:ion)?(?:id)?\b|hmac|jwt|ticket|login|"
    r"key(?:id)?\b|auth(?!or(?!iz))|access|unlock|gift|^x amz|^x goog|"
    rf"\b(?:{PASSWORD_NAME}|sig|code|otp|user(?:name|id)?|uid|account(?:id)?|e?mail|barcode)\b"
)
# Parameters that say which page is meant, so that their values may look random.
_PAGE_NAME = re.compile(
    r"(?:(?:art(?:icle)?|story|doc(?:ument)?|news|item|post|page|content|record|entry|release|"
    r"video|object|pd) ?)(?:(?:doc|full) ?)?(?:id|no|nr|num|number|ref|path)?|"
    r"id|uuid|guid|doi|slug|title|res|[dv]"
)
_WORDS_AND_NUMBERS = re.compile(
    r"\d{1,14}|\w{0,5}|[A-Z]{1,12}|[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15})*"
)
_JSON_WEB_TOKEN = re.compile(r"eyJ[\w-]{8,}\.[\w-]+")

_PARTS = re.compile(
    r"((?:[a-z][a-z\d+.-]*:)?//)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S
)
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d*)?", re.I)
_PROXY = r"(?:[\w-]*proxy[\w-]*(?:\.[\w-]+){2,}|[\w-]+\.idm\.oclc\.org|[\w-]+\.openathens\.net)"
_PROXY_HOST = re.compile(rf"(?:^|\.){_PROXY}(?::\d+)?$", re.I)
_PROXIED_HOST = re.compile(
    rf"(?:0-)?(.+?[.-](?:com|org|net|edu|gov|[a-z]{{2}}))\.{_PROXY}(?::\d+)?", re.I
)
_LOGIN_PATH = re.compile(r"/(?:login|signin|sso|shibboleth\.sso)(?:$|[/.])", re.I)
_LOGIN_TARGET = re.compile(r"[?&](?:q?url|target)=(?:(https?://.*)|(https?%3A[^&#]*))", re.I | re.S)


def is_secret_name(name: str) -> bool:
    """Whether a parameter of this name holds a credential, or says who the reader is."""
    return bool(_SECRET_NAME.search(_spaced(name)))


def public_address(address: str) -> str | None:
    """Return the address without its secrets, or None if they cannot be taken out of it.

    An address that holds none comes back unchanged.
    """
    parts = _PARTS.fullmatch(address)
    assert parts  # every part is optional
    scheme, authority, path, query, fragment = parts.groups("")
    host = authority.rpartition("@")[2]
    if not _HOST.fullmatch(host):  # as when a password holds a slash
        return None
    if proxied := _PROXIED_HOST.fullmatch(host):
        host = _original_host(proxied[1])
    elif (at_proxy := _PROXY_HOST.search(host)) or _LOGIN_PATH.match(path):
        if target := _LOGIN_TARGET.search(address):
            return public_address(target[1] or unquote(target[2]))
        if at_proxy:
            return None
    public_path = _public_path(path)
    if public_path is None:
        return None
    kept = (_public_parameters(query), _public_fragment(fragment))
    if (host, public_path, *kept) == (authority, path, query, fragment):
        return address
    ending = "".join(mark + part for mark, part in zip("?#", kept, strict=True) if part)
    return f"{scheme}{host}{public_path}{ending}"


def _original_host(proxied: str) -> str:
    """Undo a proxy's rewriting, which turns `www.my-paper.com` into `www-my--paper-com`."""
    if "." in proxied:
        return proxied
    return "-".join(part.replace("-", ".") for part in proxied.split("--"))


def _public_path(path: str) -> str | None:
    # An archive's path holds a second address. Java and ASP.NET servers put sessions in theirs.
    path = re.sub(r"(?<=://)[^/]*@|/\((?:[A-Z]\([\w-]+\))+\)", "", path)
    path = re.sub(r"[;&]([^/;&=]+=[^/;&]*)", lambda m: m[0] if _is_public(m[1]) else "", path)
    decoded = unquote(path)
    named = re.findall(r"([\w-]+)=", decoded)
    named += [
        name
        for name, value in re.findall(r"/([a-z_-]{3,12})(?=/([^/]+))", decoded, re.I)
        if re.fullmatch(r"(?:api|access|auth)?[_-]?(?:key|token)|auth|sig(?:nature)?", name, re.I)
        and not _is_plain(value)
    ]
    hidden = _JSON_WEB_TOKEN.search(decoded) or re.search(r"://[^/]*@", decoded)
    return None if hidden or any(map(is_secret_name, named)) else path


def _public_fragment(fragment: str) -> str:
    """A fragment is an anchor, a list of parameters, or a route with a query of its own."""
    if not fragment.startswith(("/", "!")):
        return _public_parameters(fragment)
    route, _, query = fragment.partition("?")
    kept = _public_parameters(query)
    return (_public_path(route) or "") + (kept and f"?{kept}")


def _public_parameters(query: str) -> str:
    parameters = re.split(r"&amp;|[&;?]", query)
    kept = list(filter(_is_public, parameters))
    return query if kept == parameters else "&".join(filter(None, kept))


def _is_public(parameter: str) -> bool:
    """Keys go by many names, so a value that looks random stays only where it names the page."""
    name, _, value = unquote_plus(parameter).partition("=")
    if not value:
        return _is_plain(name)
    if is_secret_name(name) or not _is_plain(_spaced(name)):
        return False
    if LOCAL_PATH.search(value) or _JSON_WEB_TOKEN.search(value):
        return False
    if re.match(r"\w+://", value):
        return public_address(value) == value
    if "@" in value or any(map(is_secret_name, re.findall(r"([\w-]+)=", value))):
        return False
    return _is_plain(value) or bool(_PAGE_NAME.fullmatch(_spaced(name)))


def _is_plain(value: str) -> bool:
    """Whether the value is made of words and numbers, as a date or a slug is and a key is not."""
    return all(
        _WORDS_AND_NUMBERS.fullmatch(piece) or not piece.isascii()
        for piece in re.split(r"[\W_]", value)
    )


def _spaced(name: str) -> str:
    """Spell `apiKey`, `api_key` and `API-KEY` alike, as `api key`."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
