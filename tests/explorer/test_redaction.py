"""What is taken out of links, ids and text before they are published, and what is left."""

import random

import polars as pl
import pytest

from newstide.explorer.ids import judge_ids, public_ids
from newstide.explorer.links import public_addresses
from newstide.explorer.redaction import judge_links, redact, redact_column, redact_record

PAGE = "https://news.example/story"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"


def _link(url):
    return judge_links(pl.Series([url]))["link"].item()


def _id(id_, url=None, secret=b"one"):
    articles = pl.DataFrame([(id_, url)], {"id": pl.String, "url": pl.String}, orient="row")
    return public_ids(articles["id"], judge_ids(articles)["private"], secret).item()


@pytest.mark.parametrize(
    "ending",
    [
        *("?p=123", "?id=7", "?id=7&page=2#comments", "?articleId=a1B2c3D4e5F6g7H8", "?12345"),
        *("?option=com_content&view=article&id=7:my-story", "?v=dQw4w9WgXcQ", "?author=jane"),
        *("?res=9C0CE1DF163EF932A2575AC0A9679C8B63", "?nota=8812&fecha=2020-01-02", "?hpt=hp_t1"),
        *("?keyword=tides", "?q=%D0%BC%D0%BE%D1%80%D0%B5", "#!/2020/tides?id=7", "/@jane/tides"),
        *("/key/2020-election", "/login-troubles", "/home/garden/", "/a,b;c", "/0,8599,1.html?"),
    ],
)
def test_an_ordinary_link_is_unchanged_and_so_is_an_id_made_of_it(ending):
    assert _link(PAGE + ending) == _id(PAGE + ending) == PAGE + ending


@pytest.mark.parametrize(
    "secret",
    [
        *("apikey=abc", "api-key=abc", "API_KEY=1", "%61pikey=abc", "key=1", "access_token=abc"),
        *("emailToken=abc", "sig=abc", "X-Amz-Signature=abc", "X-Amz-Credential=abc", "pw=abc"),
        *("AWSAccessKeyId=ABC", "password=abc", "user=jane", "PHPSESSID=1", "auth=abc", "code=12"),
        *("unlocked_article_code=abc", "zq=9f8e7d6c5b4a", "9f8e7d6c5b4a", f"id={JWT}"),
        *("next=https%3A%2F%2Fa.example%2F%3Ftoken%3Dabc", "f=%2Fhome%2Fjane%2Fa", "to=a@b.org"),
        *("k=SECRETKEY", "appid=123456789012"),
    ],
)
def test_a_secret_parameter_goes_wherever_it_stands(secret):
    for url in (f"?p=1&{secret}", f"?{secret}&amp;p=1", f"?p=1;{secret}", f"?p=1#{secret}"):
        assert _link(PAGE + url) == f"{PAGE}?p=1"
        assert _id(PAGE + url).startswith("private-")


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://jane:p@ss@news.example/story", PAGE),
        ("https://jane:pa/ss@news.example/story", None),
        (f"{PAGE};jsessionid=A1B2?p=1", f"{PAGE}?p=1"),
        ("https://news.example/(S(lit3py55t21z5v55))/story", PAGE),
        ("https://news.example/token/9f8e7d6c5b4a/story", None),
        (f"https://news.example/{JWT}/story", None),
        (
            "https://a.example/web/2001/https://jane:x@news.example/story",
            f"https://a.example/web/2001/{PAGE}",
        ),
        (
            f"https://login.ezproxy.uni.example/login?user=jane&pass=x&url={PAGE}?p=1&id=7",
            f"{PAGE}?p=1&id=7",
        ),
        (
            "https://lib.example/login?qurl=https%3A%2F%2Fnews.example%2Fstory%3Fkey%3D1&user=j",
            PAGE,
        ),
        (f"https://go.openathens.net/redirector/uni.example?url={PAGE}", PAGE),
        ("https://ezproxy.uni.example/login?user=jane&pass=x", None),
        ("https://www-my--paper-com.uni.idm.oclc.org/a?accountid=1", "https://www.my-paper.com/a"),
        ("http://www.paper.com.proxy.lib.uni.example:2048/a", "http://www.paper.com/a"),
        (f"{PAGE}?id=7&u=jane&p=letmein", f"{PAGE}?id=7"),
        ("https://news.example/v1/a8f7e6d5c4b3a2918f7e6d5c4b3a291abcd/story", None),
        ("https://news.example/view.php?key=20200101010001234", None),
        ("https://news.example/read?a=5f3c9a7be1d2", None),
        ("https://news.example/2020/a.html?a=5f3c9a7be1d2", "https://news.example/2020/a.html"),
        (f"{PAGE}?fbclid=IwAR22I_Qm6BOhuUj0", PAGE),
        ("file:///home/jane/a.html", None),
        ("javascript:alert(1)", None),
    ],
)
def test_logins_and_sessions_are_taken_out_or_the_link_is_withheld(url, public):
    assert _link(url) == public


@pytest.mark.parametrize(
    "address",
    [
        "www.bloomberg.com/apps/news?pid=20601087&sid=aGq2B3XeGKok&refer=home",
        "global.factiva.com/redir/default.aspx?P=sa&an=LBA0000020200101eg11000xx",
        "search.ebscohost.com/login.aspx?direct=true&db=nfh&AN=2W61234567890",
        "www.delpher.nl/nl/kranten/view?coll=ddd&identifier=ddd:010612345:mpeg21:a0123",
        "www.telegraph.co.uk/news/main.jhtml?xml=/news/2007/01/01/nblair101.xml",
        "www.sfgate.com/cgi-bin/article.cgi?f=/c/a/2008/01/01/MNGU7U7V2.DTL",
        "news.example/view.php?no=2020010112345678901&idxno=2020010112345678901",
        "mp.weixin.qq.com/s?__biz=MzA4MjQ1==&mid=2650123456&sn=9f8e7d6c5b4a39281706f5e4d3c2b1a0",
        "www.facebook.com/permalink.php?story_fbid=10157123456789012&id=123456789",
        "news.example/article/9f8e7d6c5b4a39281706f5e4d3c2b1a0/tides",
    ],
)
def test_a_link_keeps_what_names_its_article(address):
    url = f"https://{address}"
    assert _link(url) == _id(url) == redact(url) == url


@pytest.mark.parametrize(
    ("given", "public"),
    [
        ("view.php?code=12345{n}", "view.php?code=12345{n}"),
        ("read?a=5f3c9a7be1d{n}&zq=9f8e7d6c5b4a", "read?a=5f3c9a7be1d{n}"),
        ("read?x={n}&k=SECRETKEY", "read?x={n}"),
        ("2020/a{n}?zq=9f8e7d6c5b4a{n}", "2020/a{n}"),
        ("2020/a?zq=9f8e7d6c5b4a{n}", None),
        ("view?key=2020010{n}", None),
        ("feed/a8f7e6d5c4b3a2918f7e6d5c4b3a291/{n}", None),
    ],
)
def test_a_hosts_other_links_tell_an_id_from_a_key(given, public):
    def three(ending):
        return [ending and f"https://news.example/{ending.format(n=n)}" for n in range(3)]

    assert judge_links(pl.Series(three(given)))["link"].to_list() == three(public)


def test_the_prefilters_skip_nothing_that_the_rules_would_change():
    pieces = [
        *"/\\?#@;:=&%()[]~.,-_ *é",
        *("/", "/", "://", "a", "7", "C:", "file:", "https://", "news.example", "home", "a.txt"),
        *("key", "token", "auth", "sig", "signature", "login", "url", "v1", "%2F", "%3A", JWT),
        *(".proxy.uni.example", ".idm.oclc.org", ".openathens.net", "9f8e7d6c5b4a" * 2),
        *("/key/", "/sig/", "/api/", "/9f8e7d6c5b4a", f"/{'9f8e7d6c5b4a' * 2}/"),
        *("/home/", "$HOME", "?p=1", "&u=2", "?k=3", "?id=4", "/login?url=https://b.example/"),
    ]
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=draw.randint(1, 5))) for _ in range(8000)]
    assert redact_column(pl.Series(texts)).to_list() == list(map(redact, texts))
    urls = [f"https://{draw.choice(['', 'a.example', 'a.example/'])}{t}".strip() for t in texts]
    assert judge_links(pl.Series(urls))["link"].to_list() == list(
        map(public_addresses(urls).get, urls)
    )


@pytest.mark.parametrize(
    "id_",
    [
        *("/home/jane/a.txt", "/archive/a", "~/a.txt", "../a.txt", "file:///a.txt", "D:/a.txt"),
        *(r"C:\Users\Jane Doe\a.txt", r"\\server\share\a", r"notes\a.txt", "7:/home/jane/a"),
        *("mongodb://jane:x@db/news/7", "jane:x@news.example/7", "news.example/7?zq=9f8e7d6c5b4a"),
        *("7?token=abc", "Server=db;Password=x", "https%3A%2F%2Fjane%3Ax%40news.example"),
        *("jane:pw19/x@p.example/1", "jane/pw15@db:1521/9", "s3://private-bucket/a.txt", JWT),
        *("Users/jane/Documents/a.txt", "Dropbox/jane/interviews/a.docx", "2020/a b.txt"),
        *("Users/jane/a", "home/jane/a", "jane/a.pdf", "saved/a.html", "a/token/9f8e7d6c5b4a"),
    ],
)
def test_a_private_id_has_a_stand_in_that_only_the_study_can_work_out(id_):
    assert _id(id_) == _id(id_) != _id(id_, secret=b"two")
    assert _id(id_) != _id(f"{id_}2")
    assert _id(id_).removeprefix("private-").isalnum()


@pytest.mark.parametrize(
    "id_",
    [
        *("a7", "1996-12:2", "nyt://article/3f2a1b0c-5d6e-5f70-8a9b-0c1d2e3f4a5b"),
        *("world/2020/jan/01/slug", "media/2001/sep/12/september11.usa", "business/001", "a.txt"),
        *("10.1000/xyz123", "tag:news.example,2020:post-7", "7@news.example", "/2020/01/a.html"),
        *("/story", "20080929/us-bailout-idUSTRE48S7B920080929", "YWJjZA==", "0" * 20),
    ],
)
def test_an_ordinary_id_is_unchanged(id_):
    assert _id(id_, f"{PAGE}?p=1") == id_


def test_an_id_that_is_the_hash_of_a_link_with_a_password_has_a_stand_in():
    assert _id("0" * 20, "https://jane:x@news.example/").startswith("private-")


@pytest.mark.parametrize(
    ("text", "public"),
    [
        (f"See ({PAGE}?p=1&token=abc), or not.", f"See ({PAGE}?p=1), or not."),
        ("From ftp://jane:x@files.example/a", "From ftp://files.example/a"),
        (r"Scan of C:\Users\Jane Doe\My Files\page one.pdf today", "Scan of [local path] today"),
        ("Saved in /Users/jane/notes today", "Saved in [local path] today"),
        ("file:///home/jane/a.html", "[local path]"),
        *((text, text) for text in ("9/11 and/or E=mc2", "/r/news at 10:30 @jane", "/news/world")),
        *((text, text) for text in ("Plan B: go w/ it", "Really.../maybe", "Up 5%, Amazon.com?")),
        *((text, text) for text in ("Turkey=NATO? Not so fast", "Access=Power", "At 10:30@CNN")),
        ("Read /etc/passwd at 24/7 call centre", "Read [local path] at 24/7 call centre"),
        ("In /home/jane doe/my notes/a today", "In [local path] today"),
        ("In /home/jane/notes on the war/a b.txt today", "In [local path] today"),
        ("Use apikey=abc, mykey=9f8e7d6c5b4a or jane:p/w@db", "Use   or db"),
    ],
)
def test_text_loses_only_its_secrets(text, public):
    assert redact_column(pl.Series([text, None])).to_list() == [public, None]


def test_a_record_still_adds_up_when_names_become_the_same():
    record = {"sources": {"/home/jane/a.csv": 2, "/home/jane/b.csv": 3, "Ledger": 1}}
    assert redact_record(record) == {"sources": {"[local path]": 5, "Ledger": 1}}
