"""The ids of a file's rows: derived where it gives none, and matched to the stored articles'."""

import polars as pl

from newstide.files.urls import canonical_url
from newstide.stores.articles import digest

DERIVED_ID = "^[0-9a-f]{20}$"
# A row conflicts with a stored article if both have a value for one of these, and they differ.
COMPARED = ("date", "title", "digest", "url", "source", "section", "speaker", "summary", "tags")


def content_id(without: str | None = None) -> pl.Expr:
    """`without` gives the id that the row would have if that field were empty."""
    names = ("date", "title", "summary", "source", "digest")
    content = pl.struct(
        pl.when(name != without).then(name).alias(name) for name in names
    ).struct.json_encode()
    return content.map_elements(digest, pl.String)


def with_ids(articles: pl.DataFrame) -> pl.DataFrame:
    """Fill in the missing ids, and mark those that rest on the content alone as `by_content`."""
    articles = articles.with_columns(by_content=pl.col("id").is_null() & pl.col("url").is_null())
    if not articles["id"].has_nulls():
        return articles
    return articles.with_columns(id=pl.coalesce("id", _url_id(), content_id()))


def with_stored_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Give each row the id under which its article is stored, where that is another."""
    incoming = _with_earlier_url_ids(_with_earlier_content_ids(incoming, known), known)
    return _joined_to_crawled(incoming, known)


def compared_with_stored(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Say of each row whether it is `stored`, `differs` from what is, or `adds` a value to it."""
    held = known.select("id", pl.col(COMPARED).name.suffix("_held"), stored=True)
    fields = [(pl.col(name), pl.col(f"{name}_held")) for name in COMPARED]
    return incoming.join(held, "id", "left", maintain_order="left").select(
        *incoming.columns,
        pl.col("stored").fill_null(False),
        differs=pl.any_horizontal((new != old).fill_null(False) for new, old in fields),
        adds=pl.any_horizontal(new.is_not_null() & new.ne_missing(old) for new, old in fields),
    )


def second_id() -> pl.Expr:
    """The id that `--on-conflict keep-both` gives a row whose own is taken."""
    return pl.col("id") + "~" + content_id()


def _url_id(salt: str = "") -> pl.Expr:
    """A `salt` gives the same address another id."""
    return pl.col("url").map_elements(lambda url: digest(canonical_url(url) + salt), pl.String)


def _with_earlier_url_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Version 0.1 took parameters such as `_record` for tracking, and left them out of an id.

    Such an article keeps its id, and the page that has no such parameter gets another.
    """
    derived = pl.col("id").str.head(20).str.contains(DERIVED_ID)
    misfiled = (
        known.filter(derived, pl.col("url").str.contains("?", literal=True), origin="import")
        .select(url_id=_url_id(), earlier="id")
        .filter(pl.col("url_id") != pl.col("earlier").str.head(20))
        .sort("earlier")
        .unique("url_id", keep="first")
    )
    if misfiled.is_empty():
        return incoming
    spare_id = _url_id(salt=" 2")  # for a page whose own id a misfiled article holds
    taken = pl.col("url_id").is_in(misfiled["earlier"].implode())
    return (
        incoming.with_columns(url_id=pl.when(pl.col("id") == _url_id()).then("id"))
        .join(misfiled, "url_id", "left", maintain_order="left")
        .with_columns(id=pl.coalesce("earlier", pl.when(taken).then(spare_id), "id"))
        .drop("url_id", "earlier")
    )


def _with_earlier_content_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A file imported again with --date-column or --text-column completes its articles."""
    if known.is_empty() or not incoming["id"].str.contains(DERIVED_ID).any():
        return incoming
    for field in ("date", "digest"):
        held = known.select(earlier="id", held=field)
        was_derived = pl.col("id") == content_id()
        fits = pl.col("held").is_null() | (pl.col("held") == pl.col(field))
        incoming = (
            incoming.with_columns(earlier=pl.when(was_derived).then(content_id(without=field)))
            .join(held.with_columns(found=True), "earlier", "left", maintain_order="left")
            .with_columns(earlier=pl.when(pl.col("found") & fits).then("earlier"))
            .with_columns(
                id=pl.when(pl.col("id") == pl.first("id").over("earlier"))
                .then(pl.coalesce("earlier", "id"))
                .otherwise("id")
            )
            .drop("earlier", "held", "found")
        )
    return incoming


def _joined_to_crawled(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A row with a crawled article's URL brings that article's text, and nothing else."""
    crawled = known.filter(pl.col("origin") != "import").drop_nulls("url")
    if crawled.is_empty():
        return incoming
    address = pl.col("url").map_elements(canonical_url, pl.String).alias("address")
    targets = crawled.sort("id").select(address, target="id").unique("address", keep="first")
    joined = incoming.with_columns(address).join(targets, "address", "left", maintain_order="left")
    described = [name for name in COMPARED if name != "digest"]
    return joined.with_columns(
        pl.when(pl.col("target").is_null()).then(pl.col(*described, "precision")),
        id=pl.coalesce("target", "id"),
    ).drop("address", "target")
