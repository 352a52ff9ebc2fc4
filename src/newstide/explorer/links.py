"""Web addresses as the site may publish them: without keys, passwords or a library's proxy."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from newstide.explorer.parameters import JSON_WEB_TOKEN, Parameter, holds_secret_name, is_plain
from newstide.files.proxies import PROXY, original_host

_PARTS = re.compile(
    r"((?:[a-z][a-z\d+.-]*:)?//)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S
)
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d*)?", re.I)
_PROXY_HOST = re.compile(rf"(?:^|\.){PROXY}(?::\d+)?$", re.I)
LOGIN_PATH = r"/(?:login|signin|sso|shibboleth\.sso)(?:$|[/.])"
_LOGIN_TARGET = re.compile(r"[?&](?:q?url|target)=(?:(https?://.*)|(https?%3A[^&#]*))", re.I | re.S)
_SEPARATOR = re.compile(r"&amp;|[&;?]")
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|cgi|jsp|jhtml|cfm|do|pl)$", re.I)
_DATE_NUMBER_OR_SLUG = re.compile(r"\d{4}|[^\W_][-_][^\W_]+[-_][^\W_]")
_LONG_FOLDER = re.compile(r"(?<=/)[\w-]{24,}(?=/.)", re.A)


@dataclass(frozen=True)
class _Link:
    """An address without its login, proxy and session, and with its parameters sorted by kind."""

    scheme: str
    host: str
    path: str
    query: str
    route: str  # a fragment's path, such as `!/2020/tides`
    fragment: str  # the rest of the fragment
    public: frozenset[Parameter]
    doubtful: frozenset[Parameter]
    secret: frozenset[Parameter]

    @property
    def names_an_article(self) -> bool:
        """Whether it seems to lead to one article even without its doubtful parameters."""
        by_path = _DATE_NUMBER_OR_SLUG.search(self.path) and not _SCRIPT.search(self.path)
        return bool(by_path) or any(parameter.names_an_article for parameter in self.public)

    @property
    def random_folders(self) -> list[str]:
        return [
            folder
            for folder in _LONG_FOLDER.findall(self.path)
            if re.search(r"\d", folder) and not all(map(is_plain, re.findall(r"\w{16,}", folder)))
        ]

    def without(self, dropped: Collection[Parameter]) -> str:
        query, fragment = (_without(part, dropped) for part in (self.query, self.fragment))
        fragment = "?".join(filter(None, (self.route, fragment)))
        ending = (query and f"?{query}") + (fragment and f"#{fragment}")
        return f"{self.scheme}{self.host}{self.path}{ending}"


def public_address(address: str) -> str | None:
    """Return an address that stands alone as the site may publish it, or None if it may not."""
    return public_addresses([address])[address]


def is_harmless(address: str) -> bool:
    """Whether it is published as it is, whatever other addresses there are, and bears on none."""
    link = _parse(address)
    is_clear = link and not (link.secret or link.doubtful or link.random_folders)
    return bool(is_clear) and public_address(address) == address


def public_addresses(addresses: Collection[str]) -> dict[str, str | None]:
    """Return each address without its secrets, or None where it would then lead elsewhere.

    An address that holds none comes back unchanged.
    """
    links = {address: link for address in addresses if (link := _parse(address))}
    hosts = defaultdict(set)
    for link in links.values():
        hosts[link.host].add(link)
    public = {link: kept for group in hosts.values() for link, kept in _on_one_host(group).items()}
    found: dict[str, str | None] = dict.fromkeys(addresses)
    for address, link in links.items():
        kept = public.get(link)
        is_whole = kept == re.sub(r"\?(?=#|$)", "", address).rstrip("?#")  # but for empty parts
        found[address] = address if is_whole else kept
    return found


def _on_one_host(links: set[_Link]) -> dict[_Link, str]:
    """Return the public address of each link that has one."""
    ids, keys = _ids_and_keys(links)
    paths_under = defaultdict(set)
    for link in links:
        for folder in link.random_folders:
            paths_under[folder].add(link.path)
    public, dropped_from = {}, defaultdict(set)
    for link in links:
        is_named = link.names_an_article
        dropped = link.secret | {p for p in link.doubtful if is_named or p.name not in ids}
        may_lose_its_id = any(p.name not in keys for p in dropped & link.doubtful) or (
            link.secret
            and dropped == link.secret | link.doubtful | link.public
            and _SCRIPT.search(link.path)
        )
        has_key_in_path = any(
            len(paths_under[folder]) > 1 or re.search(rf"/(?:api|v\d+)/{folder}", link.path)
            for folder in link.random_folders
        )
        if not has_key_in_path and (is_named or not may_lose_its_id):
            public[link] = link.without(dropped), dropped
            dropped_from[public[link][0]].add(dropped)
    # Links that differed only in what was dropped may have been to different articles.
    return {
        link: address
        for link, (address, dropped) in public.items()
        if not dropped or len(dropped_from[address] - {frozenset()}) == 1
    }


def _ids_and_keys(links: Iterable[_Link]) -> tuple[set[str], set[str]]:
    """Sort one host's doubtful names. A key repeats, and an id is what tells the links apart."""
    uses = defaultdict(list)
    for link in links:
        for name, value in link.doubtful:
            uses[name].append((value, (link.path, link.public)))
    ids, keys = set(), set()
    for name, used in uses.items():
        values, pages = (len(set(column)) for column in zip(*used, strict=True))
        if 2 * values <= len(used):
            keys.add(name)
        elif values >= 2 * pages:
            ids.add(name)
    return ids, keys


def _parse(address: str) -> _Link | None:
    """Return None if a secret cannot be taken out of the host or the path."""
    parts = _PARTS.fullmatch(address)
    assert parts  # every part is optional
    scheme, authority, path, query, fragment = parts.groups("")
    host = authority.rpartition("@")[2]
    if not _HOST.fullmatch(host):  # as when a password holds a slash
        return None
    if original := original_host(host):
        host = original
    elif (at_proxy := _PROXY_HOST.search(host)) or re.match(LOGIN_PATH, path, re.I):
        if target := _LOGIN_TARGET.search(address):
            return _parse(target[1] or unquote(target[2]))
        if at_proxy:
            return None
    if (public_path := _public_path(path)) is None:
        return None
    route = ""
    if fragment.startswith(("/", "!")):
        route, _, fragment = fragment.partition("?")
        route = _public_path(route) or ""
    every = frozenset(map(Parameter.parse, filter(None, _SEPARATOR.split(f"{query}&{fragment}"))))
    secret = frozenset(filter(_is_secret, every)) | _short_login(every)
    doubtful = frozenset(p for p in every - secret if not _is_address(p) and p.is_doubtful(host))
    public = every - secret - doubtful
    return _Link(scheme, host, public_path, query, route, fragment, public, doubtful, secret)


def _is_address(parameter: Parameter) -> bool:
    return bool(re.match(r"\w+://", parameter.value))


def _is_secret(parameter: Parameter) -> bool:
    value = parameter.value
    return parameter.is_secret or (_is_address(parameter) and public_address(value) != value)


def _short_login(parameters: Iterable[Parameter]) -> set[Parameter]:
    """Find `u=jane&p=letmein`. Either name alone has other uses."""
    pair = {parameter for parameter in parameters if parameter.name in ("u", "p")}
    return pair if len({parameter.name for parameter in pair}) == 2 else set()


def _without(query: str, dropped: Collection[Parameter]) -> str:
    written = _SEPARATOR.split(query)
    kept = [part for part in written if Parameter.parse(part) not in dropped]
    return query if kept == written else "&".join(filter(None, kept))


def _public_path(path: str) -> str | None:
    # An archive's path holds a second address. Java and ASP.NET servers put sessions in theirs.
    path = re.sub(r"(?<=://)[^/]*@|/\((?:[A-Z]\([\w-]+\))+\)", "", path)
    path = re.sub(r"[;&]([^/;&=]+=[^/;&]*)", _if_public, path)
    decoded = unquote(path)
    key_name = r"(?:api|access|auth)?[_-]?(?:key|token)|auth|sig(?:nature)?"
    after_names = re.findall(rf"/(?:{key_name})(?=/([^/]+))", decoded, re.I)
    hidden = re.search(rf"{JSON_WEB_TOKEN}|://[^/]*@", decoded) or holds_secret_name(decoded)
    return None if hidden or not all(map(is_plain, after_names)) else path


def _if_public(found: re.Match[str]) -> str:
    parameter = Parameter.parse(found[1])
    return "" if _is_secret(parameter) or parameter.is_doubtful("") else found[0]
