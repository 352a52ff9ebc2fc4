"""The ids of a file's rows: derived where it gives none, and matched to the stored articles'."""

import polars as pl

from newstide.files.urls import canonical_url
from newstide.stores import extra
from newstide.stores.articles import ARTICLE, digest

DERIVED_ID = "^[0-9a-f]{20}$"
# A row conflicts with a stored article if both have a value for one of these, and they differ.
COMPARED = ("date", "title", "digest", "url", "source", "section", "speaker", "summary", "tags")
# Each row carries these fields a second time, as they were before any cleaning.
WRITTEN = pl.Schema({f"written_{name}": ARTICLE[name] for name in ("id", *COMPARED)})
_CONTENT = ("date", "title", "summary", "source", "digest")


def content_id(prefix: str = "", without: str | None = None) -> pl.Expr:
    """`prefix` is that of the columns. `without` gives the id for that field being empty."""
    content = pl.struct(
        pl.when(name != without).then(prefix + name).alias(name) for name in _CONTENT
    ).struct.json_encode()
    return content.map_elements(digest, pl.String)


def with_ids(articles: pl.DataFrame) -> pl.DataFrame:
    """Fill in the missing ids, and mark those that rest on the content alone as `by_content`."""
    articles = articles.with_columns(by_content=pl.col("id").is_null() & pl.col("url").is_null())
    if not articles["id"].has_nulls():
        return articles
    # The content counts as it was written, unless that reading misses what tells articles apart.
    is_whole = pl.all_horizontal(
        pl.col("id", "written_id", "written_url").is_null(),
        pl.col("written_digest").is_not_null() | pl.col("url").is_null(),
        *(
            pl.col(name).is_null() | pl.col(f"written_{name}").is_not_null()
            for name in ("date", "source", "digest")
        ),
    )
    both = articles.with_columns(
        clean=pl.coalesce("id", _url_id(), content_id()), written=content_id("written_")
    )
    is_distinct = pl.col("clean").n_unique().over("written") == 1
    chosen = pl.when(is_whole & is_distinct).then("written").otherwise("clean")
    return (
        both.with_columns(id=chosen)
        .with_columns(pl.first("id").over("clean"))
        .select(articles.columns)
    )


def with_stored_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Give each row the id under which its article is stored, where that is another."""
    if known.is_empty():
        return incoming
    incoming = _with_earlier_content_ids(_with_uncleaned_ids(incoming, known), known)
    return _joined_to_crawled(_with_earlier_url_ids(incoming, known), known)


def compared_with_stored(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Say of each row whether it is `stored`, `differs` from what is, or `adds` a value to it.

    A row that only `cleans` what is stored does not differ, and nor does a database's article.
    """
    held = known.select("id", pl.col(*COMPARED, "extra").name.suffix("_held"), stored=True)
    rows = incoming.join(held, "id", "left", maintain_order="left")
    fields = [
        (pl.col(name), pl.col(f"{name}_held"), pl.col(f"written_{name}")) for name in COMPARED
    ]
    changes = [(new != old).fill_null(False) & old.ne_missing(raw) for new, old, raw in fields]
    extras = rows["extra_held"]
    if extras.count() and rows["extra"].count():
        adds_extra = extra.merge(extras, rows["extra"]).ne_missing(extras)
    else:
        adds_extra = rows["extra"].is_not_null()
    return rows.select(
        *incoming.columns,
        pl.col("stored").fill_null(False),
        differs=pl.any_horizontal(changes) & ~pl.col("from_database"),
        adds=pl.any_horizontal(new.is_not_null() & old.is_null() for new, old, _ in fields)
        | adds_extra,
        changes=pl.any_horizontal(changes),
        cleans=pl.any_horizontal(
            (old == raw).fill_null(False) & new.ne_missing(old) for new, old, raw in fields
        ),
    )


def second_id() -> pl.Expr:
    """The id that `--on-conflict keep-both` gives a row whose own is taken."""
    return pl.col("id") + "~" + content_id()


def _url_id(salt: str = "", column: str = "url") -> pl.Expr:
    """A `salt` gives the same address another id."""
    return pl.col(column).map_elements(lambda url: digest(canonical_url(url) + salt), pl.String)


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


def _with_uncleaned_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Version 0.1 stored a row as it was written, and may have failed to read its date."""
    is_cleaned = pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(f"written_{name}")) for name in ("id", *COMPARED)
    )
    rows = incoming.with_row_index("row").filter(is_cleaned, ~pl.col("from_database"))
    if rows.is_empty():
        return incoming
    given = pl.coalesce("written_id", _url_id(column="written_url"))
    contents = [content_id("written_", without) for without in (None, "date")]
    # The first two are those of `--on-conflict keep-both`.
    ids = [*(given + "~" + id_ for id_ in contents), *(pl.coalesce(given, id_) for id_ in contents)]
    fits = pl.all_horizontal(
        pl.any_horizontal(
            (held := pl.col(f"{name}_held")).is_null(),
            held.eq_missing(pl.col(name)),
            held.eq_missing(written := pl.col(f"written_{name}")),
            written.is_null() & pl.col(name).is_null(),
        )
        for name in COMPARED
    )
    held_values = known.select(pl.col(COMPARED).name.suffix("_held"), earlier="id")
    found = (
        pl.concat(rows.drop("text").with_columns(earlier=id_) for id_ in ids)
        .join(held_values, "earlier", maintain_order="left")
        .filter(fits)
        .unique("row", keep="first", maintain_order=True)
    )
    return _with_found_ids(incoming, found)


def _with_earlier_content_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Know a row by its content, also where --date-column or --text-column now completes it."""
    if not incoming["by_content"].any():
        return incoming
    stored = known.filter(pl.col("id").str.contains(DERIVED_ID), pl.col("url").is_null()).sort("id")
    for missing in (None, "date", "digest"):
        rows = incoming.with_row_index("row").filter("by_content").join(known, "id", "anti")
        keys = [name for name in _CONTENT if name != missing]
        held = stored.filter(pl.col(missing).is_null()) if missing else stored
        held = held.join(incoming, "id", "anti").unique(keys, keep="first")
        found = rows.select("row", "id", *keys).join(
            held.select(*keys, earlier="id"), keys, nulls_equal=True
        )
        incoming = _with_found_ids(incoming, found)
    return incoming


def _with_found_ids(incoming: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """`found` has the `earlier` id of some `row`s. Of rows that differ, the first one gets it."""
    if found.is_empty():
        return incoming
    found = found.sort("row").filter(pl.col("id") == pl.first("id").over("earlier"))
    return incoming.with_columns(incoming["id"].clone().scatter(found["row"], found["earlier"]))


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
        pl.when(pl.col("target").is_null()).then(pl.col(*described, "precision", *WRITTEN)),
        id=pl.coalesce("target", "id"),
    ).drop("address", "target")
