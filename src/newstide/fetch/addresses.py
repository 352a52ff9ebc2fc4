"""Keep addresses from files and redirects away from the machine's own network."""

import asyncio
import re
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from newstide.extraction.outcomes import NoTextError, Outcome

_NAT64, _GLOBAL_UNICAST = "64:ff9b::/96", "2000::/3"
# Cloud metadata services that `ipaddress` takes for public.
_ALSO_PRIVATE = ("192.0.0.0/24", "168.63.129.16/32")


def web_address(written: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse an http or https address, dropping its fragment, user and password."""
    written = written.strip()
    if base is None and re.match(r"(?://)?[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)", written):
        written = f"https://{written.removeprefix('//')}"
    try:
        url = base.join(written) if base else httpx.URL(written)
        has_host = url.host and "%" not in url.host and 0 < port_of(url) < 2**16
        if url.scheme in ("http", "https") and has_host:
            return url.copy_with(userinfo=b"", fragment=None)
    except (httpx.InvalidURL, ValueError):
        pass
    raise NoTextError(Outcome.BAD_URL, "not an http or https address")


def host_name(url: httpx.URL) -> str:
    """Name the host, with any port, as paces and cooldowns know it."""
    return url.netloc.decode("ascii")


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{host_name(url)}"


def port_of(url: httpx.URL) -> int:
    return url.port if url.port is not None else 443 if url.scheme == "https" else 80


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = IPv4Address(ip.packed[-4:]) if ip in ip_network(_NAT64) else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        return ip.is_global and ip in ip_network(_GLOBAL_UNICAST) and not ip.teredo
    special = ip.is_multicast or any(ip in ip_network(network) for network in _ALSO_PRIVATE)
    return ip.is_global and not special


def is_allowed(url: httpx.URL, allow_hosts: Collection[str]) -> bool:
    return _name(url) in allow_hosts or f"{_name(url)}:{port_of(url)}" in allow_hosts


def _name(url: httpx.URL) -> str:
    return f"[{url.host}]" if ":" in url.host else url.host


async def checked_addresses(url: httpx.URL, allow_hosts: Collection[str]) -> list[str]:
    """Resolve and check the host. Connect only to these: a second look-up could differ."""
    host, port = url.raw_host.decode("ascii"), port_of(url)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise NoTextError(Outcome.BAD_URL, "not a valid host name") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not is_allowed(url, allow_hosts) and not all(map(is_public, addresses)):
        name = _name(url)
        raise NoTextError(
            Outcome.PRIVATE,
            f"{name} is a private or link-local address. If you trust it, add "
            f'allow_hosts = ["{name}"] under [fetch] in study.toml',
        )
    return addresses
