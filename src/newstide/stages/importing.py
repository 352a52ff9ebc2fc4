"""The import stage: it stores the articles of all the files given, or of none."""

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.articles import HEADERS, Incoming, content_id, read_articles
from newstide.files.options import ImportOptions
from newstide.files.urls import canonical_url
from newstide.progress import tracked
from newstide.stores.articles import ARTICLE, CATALOGUE, ArticleStore
from newstide.stores.exclusions import Reason, Rejection, write_exclusions
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

_DERIVED_ID = "^[0-9a-f]{20}$"
_COMPARED = ["digest" if name == "text" else name for name in HEADERS if name != "id"]


def import_files(workspace: Workspace, paths: Sequence[Path], options: ImportOptions) -> int:
    """Returns how many articles are new."""
    for path in paths:
        if not path.exists():
            raise NewstideError(f"{path} does not exist. Check the name.")
    files = {str(path.resolve()): read_articles(path, options) for path in tracked("import", paths)}
    return store_incoming(workspace, files, options.on_conflict)


def store_incoming(workspace: Workspace, files: dict[str, Incoming], on_conflict: str) -> int:
    """A file's exclusions replace those of its last import, under the same key of `files`."""
    store = workspace.articles
    with workspace.lock():
        known = store.read()
        incoming = pl.concat(
            file.articles.with_columns(file=pl.lit(key)) for key, file in files.items()
        )
        rows = _resolve_conflicts(
            _joined_to_crawled(_with_earlier_ids(incoming, known), known), known, on_conflict
        )
        accepted = rows.filter(pl.col("cause").is_null())
        new = accepted.filter(~pl.col("stored"))
        updated = _updated(accepted.filter("stored", "adds"), store)
        store.write(pl.concat([new.select(ARTICLE.names()), updated]))
        left_out = {
            key: file.rejected + _rejections(rows.filter(file=key)) for key, file in files.items()
        }
        write_exclusions(store, left_out)
    counts = {
        "updated": len(updated),
        "already there": len(accepted) - len(new) - len(updated),
        "left out (see `newstide export excluded`)": sum(map(len, left_out.values())),
    }
    details = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    log.info(f"Imported {len(new):,} new articles{details}.")
    return len(new)


def _rejections(rows: pl.DataFrame) -> list[Rejection]:
    left_out = rows.drop_nulls("cause").select("where", "cause", "detail")
    return [(where, Reason(cause, detail)) for where, cause, detail in left_out.iter_rows()]


def _with_earlier_ids(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A file imported again with --date-column or --text-column completes its articles."""
    if known.is_empty() or not incoming["id"].str.contains(_DERIVED_ID).any():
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
    described = [name for name in _COMPARED if name != "digest"]
    return joined.with_columns(
        pl.when(pl.col("target").is_null()).then(pl.col(*described, "precision")),
        id=pl.coalesce("target", "id"),
    ).drop("address", "target")


def _resolve_conflicts(
    incoming: pl.DataFrame, known: pl.DataFrame, on_conflict: str
) -> pl.DataFrame:
    """Say of each row whether it is `stored`, `adds` to what is, or has a `cause` to stay out."""
    held = known.select("id", pl.col(_COMPARED).name.suffix("_held"), stored=True)
    rows = incoming.join(held, "id", "left", maintain_order="left")
    fields = [(pl.col(name), pl.col(f"{name}_held")) for name in _COMPARED]
    content = pl.struct(_COMPARED).struct.json_encode()
    winner = pl.last if on_conflict == "replace" else pl.first
    rows = rows.with_columns(content=content).with_columns(
        pl.col("stored").fill_null(False),
        differs=pl.any_horizontal((new != old).fill_null(False) for new, old in fields),
        adds=pl.any_horizontal(new.is_not_null() & new.ne_missing(old) for new, old in fields),
        rival=winner("where").over("id"),
        outvoted=pl.col("content") != winner("content").over("id"),
        repeated=~pl.struct("id", "content").is_first_distinct(),
    )
    clash = pl.col("differs") | pl.col("outvoted")
    if on_conflict == "stop" and len(clashes := rows.filter(clash)):
        first = clashes.row(0, named=True)
        other = "an article in the study" if first["differs"] else first["rival"]
        raise NewstideError(
            f"{first['where']} has the id {first['id']!r}, as does {other}, but other content "
            f"({len(clashes):,} such rows). Nothing was imported. Choose --on-conflict skip, "
            "--on-conflict replace or --on-conflict keep-both, or name another --id-column."
        )
    if on_conflict == "keep-both":
        renamed = pl.when(clash).then(pl.col("id") + "~" + content_id()).otherwise("id")
        return _resolve_conflicts(
            rows.with_columns(id=renamed).select(incoming.columns), known, "skip"
        )
    lost = pl.col("outvoted") if on_conflict == "replace" else clash
    return rows.with_columns(
        cause=pl.when(lost)
        .then(pl.lit("same id as another article"))
        .when("repeated")
        .then(pl.lit("duplicate row")),
        detail=pl.when(lost)
        .then("id")
        .when("repeated")
        .then("repeats " + pl.first("where").over("id", "content")),
    )


def _updated(rows: pl.DataFrame, store: ArticleStore) -> pl.DataFrame:
    """The stored articles, with every value that these rows give. An empty cell erases nothing."""
    stored = store.read(rows["id"].to_list(), with_text=True)
    pairs = stored.join(rows.select(ARTICLE.names()), "id", suffix="_new")
    follows = {"precision": "date", "words": "text"}
    return pairs.with_columns(
        pl.when(pl.col(f"{follows.get(name, name)}_new").is_not_null())
        .then(f"{name}_new")
        .otherwise(name)
        .alias(name)
        for name in ["text", *CATALOGUE]
        if name not in ("id", "origin")
    ).select(ARTICLE.names())
