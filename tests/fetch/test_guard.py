"""The private-address guard. Names are resolved by a table, and only the test's own server is
ever connected to: every other address exists only as a string."""

# ruff: noqa: F811

import socket
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from newstide.extraction.outcomes import NoTextError
from newstide.fetch.addresses import is_public, web_address
from newstide.settings.schema import FetchSettings
from support.fetching import listed, site  # noqa: F401
from support.pages import article_page, redirect, serving_pages

PUBLIC = "93.184.215.14"


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Name to the list of its addresses, or to a function that gives that list."""
    table, numeric = {}, socket.getaddrinfo

    def resolve(host, port, *_, **__):
        found = table.get(host, [host])
        return [
            entry
            for address in (found() if callable(found) else found)
            for entry in numeric(address, port, 0, socket.SOCK_STREAM, 0, socket.AI_NUMERICHOST)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return table


@pytest.fixture
def sent(monkeypatch):
    """Stands in for the network: every request is recorded, and none leaves the process."""
    requests = []

    async def answer(_transport, request):
        requests.append(request)
        if target := request.url.params.get("to"):
            return httpx.Response(302, headers={"Location": target})
        return httpx.Response(200, stream=httpx.ByteStream(article_page().encode()))

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", answer)
    return requests


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.1.1", "172.31.0.1"),
        *("192.0.0.100", "192.168.1.1", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%1", "fc00::1", "fec0::1", "ff0e::1", "::10.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_addresses_that_are_public():
    assert all(map(is_public, [PUBLIC, "2606:2800::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]))


def test_a_private_host_is_not_contacted_until_the_study_allows_it(site, listed, caplog):
    study = listed([site.add("/a", article_page())], allow_hosts=[])
    assert study.fetch() == {"private address": 1}
    assert 'allow_hosts = ["127.0.0.1"] under [fetch]' in caplog.text
    assert site.requests == []
    study.configure(allow_hosts=[site.url("/")])
    assert study.fetch() == {"fetched": 1}


def test_no_spelling_of_the_address_gets_through(site, listed, names):
    names["inside.test"] = ["127.0.0.1"]
    hosts = ["inside.test", "INSIDE.test", "2130706433", "0x7f.1", "127.1", "[::ffff:7f00:1]"]
    urls = [site.url("/a", host) for host in [*hosts, "news.test@127.0.0.1"]]
    assert listed(urls, allow_hosts=["news.test"]).fetch() == {"private address": len(urls)}
    assert site.requests == []


@pytest.mark.parametrize("path", ["/a", "/robots.txt"])
def test_an_allowed_host_cannot_redirect_to_one_that_is_not(site, listed, path):
    with serving_pages() as inside:
        site.add(path, redirect(inside.add("/secret", article_page())))
        study = listed([site.url("/a")], allow_hosts=[f"127.0.0.1:{site.port}"])
        assert study.fetch() == {"private address": 1}
        assert inside.requests == []


def test_a_public_host_needs_no_setting_but_all_its_addresses_must_be_public(listed, names, sent):
    names |= {"news.test": [PUBLIC], "mixed.test": [PUBLIC, "10.0.0.1"]}
    urls = ["news.test/a", "http://mixed.test/a", "http://news.test/b?to=http://10.0.0.1/"]
    study = listed(urls, allow_hosts=[])
    study.fetch()
    assert study.outcomes == ["fetched", "private address", "private address"]
    assert {(request.url.host, request.headers["Host"]) for request in sent} == {
        (PUBLIC, "news.test")
    }


def test_a_name_that_changes_its_answer_is_reached_only_where_it_was_checked(listed, names, sent):
    answers = iter([PUBLIC])
    names["rebind.test"] = lambda: [next(answers, "10.0.0.1")]
    assert listed(["http://rebind.test/a"]).fetch() == {"private address": 1}
    assert [str(request.url) for request in sent] == [f"http://{PUBLIC}/robots.txt"]


def test_the_archive_never_hears_of_a_private_address(listed, names, sent):
    names |= {"web.archive.org": [PUBLIC], "inside.test": ["10.0.0.1"]}
    urls = ["http://inside.test/a", "http://unresolved.test/a", "http://allowed.test/a"]
    listed(urls, wayback=True, allow_hosts=["allowed.test"]).fetch()
    assert [request.url.path for request in sent] == [
        "/robots.txt",
        "/web/19960101id_/http://unresolved.test/a",
    ]


def test_a_proxy_is_used_only_on_request_and_after_the_check(site, listed, monkeypatch, caplog):
    first, second = site.add("/a", article_page()), site.url("/b")
    with serving_pages() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url(""))
        monkeypatch.setenv("no_proxy", "")
        proxy.add(second, article_page())
        study = listed([first, second])
        assert study.fetch() == {"fetched": 1, "gone": 1}
        assert "use_proxy" in caplog.text
        study.configure(use_proxy=True, allow_hosts=[])
        assert study.fetch(retry=True) == {"private address": 1}
        assert proxy.requests == []
        study.configure(use_proxy=True)
        assert study.fetch() == {"fetched": 1}
        assert proxy.asked == [site.url("/robots.txt"), second]


def test_the_certificate_must_match_the_name_not_the_address(listed, names, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=news.test")
    validity = now - timedelta(1), now + timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("news.test")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (path := tmp_path / "site.pem").write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    hosts = ["news.test", "other.test"]
    names |= dict.fromkeys(hosts, ("127.0.0.1",))
    with serving_pages(tls) as site:
        site.add("/a", article_page())
        study = listed([site.url("/a", host) for host in hosts], allow_hosts=hosts)
        study.fetch()
    assert study.outcomes == ["fetched", "failed"]
    assert "certificate" in study.reasons[1]


@pytest.mark.parametrize(
    "written",
    [
        "",
        "see page 4",
        "ftp://a.test/x",
        "javascript:go()",
        "http://",
        "http://[x",
        "http://a:99999",
    ],
)
def test_what_is_no_web_address(written):
    with pytest.raises(NoTextError, match="not an http"):
        web_address(written)


def test_allow_hosts_takes_hosts_as_people_write_them():
    written = ["Archive.Internal", "http://127.0.0.1:8000/", "::1"]
    assert FetchSettings(allow_hosts=written).allow_hosts == [
        "archive.internal",
        "127.0.0.1:8000",
        "[::1]",
    ]
    with pytest.raises(ValidationError, match="name each host"):
        FetchSettings(allow_hosts=["*"])
