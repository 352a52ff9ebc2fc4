"""Articles' ids as the site publishes them: as they are, if they have a shape known to be safe."""

import hmac

import polars as pl

from newstide.explorer.local_paths import DOCUMENT_EXTENSION
from newstide.explorer.parameters import JSON_WEB_TOKEN, PASSWORD_NAME
from newstide.explorer.redaction import judge_links

_SAFE_SHAPES = "|".join(
    [
        r"[\w .,:+#|()'’-]+={0,2}",  # a plain token
        r"[\w.+-]+@[\w.-]+",  # a feed's or a message's id
        r"(?:nyt://\w+|[a-z]+://(?:article|story|post|video))/[\w-]+",
        r"(?i:tag|urn|info|ark|hdl|arxiv):[\w.,:/-]+",
        r"(?i:doi:)?10\.\d{4,9}/[\w.:;()<>/#+-]+",
    ]
)
_WEB_PATH = r"^/?\w[\w.,+-]*(?:/[\w.,+-]+)*/?$"
_SITE = r"(?i)^https?://[^/]+/"
_HAS_YEAR = r"(?:^|/)(?:1[89]|20)\d\d(?:\d{4})?/"
_LOCAL_FOLDER = (
    r"(?:^|/)(?:Users|Documents|Desktop|Downloads|Dropbox|OneDrive)/|^(?i:home|users)/\D"
)
_ID_FROM_URL = r"^[0-9a-f]{20}$"
_PASSWORD = rf"(?i)//[^/]*:.*@|[?&;_](?:{PASSWORD_NAME})=|[?&;]u=.*[&;]p=|[?&;]p=.*[&;]u="


def judge_ids(articles: pl.DataFrame) -> pl.DataFrame:
    """Whether each `id` is `private`, for it might give away a credential or a path.

    An id that is an address may also be `doubtful`, as `judge_links` says.
    """
    id_, url = pl.col("id"), pl.col("url").fill_null("")
    has_safe_shape = id_.str.contains(f"^(?:{_SAFE_SHAPES})$") & ~id_.str.contains(JSON_WEB_TOKEN)
    as_link = (
        pl.when(id_.str.contains("(?i)^https?://"))
        .then(id_)
        .when(~has_safe_shape & _is_web_path(id_, url))
        .then("https://example.org/" + id_)
    )
    # An id that was not given is a hash of the URL, against which a password could be checked.
    hashes_a_password = id_.str.contains(_ID_FROM_URL) & url.str.contains(_PASSWORD)
    tests = articles.lazy().select(shape=has_safe_shape, link=as_link, hash=hashes_a_password)
    shapes, links, hashes = tests.collect()
    public, doubtful = judge_links(links)
    is_clean_link = (public == links).fill_null(False)
    return pl.DataFrame({"private": ~(shapes | is_clean_link) | hashes, "doubtful": doubtful})


def public_ids(ids: pl.Series, private: pl.Series, secret: bytes) -> pl.Series:
    """The ids, with a stand-in for each private one.

    A stand-in is keyed with the study's `secret`, so that no guess can be checked against it.
    """
    digests = (hmac.digest(secret, own.encode(), "sha256") for own in ids.filter(private))
    stand_ins = pl.Series([f"private-{digest.hex()[:20]}" for digest in digests], dtype=pl.String)
    return ids.clone().scatter(private.arg_true(), stand_ins)


def _is_web_path(id_: pl.Expr, url: pl.Expr) -> pl.Expr:
    """Some outlets use the path of an article's address as its id."""
    path = pl.when(url.str.contains(_SITE)).then(url).str.replace(_SITE, "")
    in_its_link = path.str.starts_with(id_.str.strip_prefix("/"))
    is_local = id_.str.contains(f"{_LOCAL_FOLDER}|{DOCUMENT_EXTENSION}$")
    is_rooted = id_.str.starts_with("/") & ~id_.str.contains(r"^/\d{4}/")
    is_saved_page = id_.str.contains(r"(?i)\.[msx]?html?$") & ~id_.str.contains(_HAS_YEAR)
    on_the_web = in_its_link.fill_null(False) | ~(is_local | is_rooted | is_saved_page)
    return id_.str.contains(_WEB_PATH) & on_the_web
