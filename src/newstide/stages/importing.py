"""The import stage: it stores the articles of all the files given, or of none."""

import logging
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.articles import Incoming, read_articles
from newstide.files.corrections import find_corrections
from newstide.files.ids import COMPARED, WRITTEN, compared_with_stored, second_id, with_stored_ids
from newstide.files.options import ImportOptions
from newstide.files.plurals import counted
from newstide.files.urls import canonical_url
from newstide.memory import return_freed_memory
from newstide.progress import tracked
from newstide.stores import extra
from newstide.stores.articles import ARTICLE, CATALOGUE, ArticleStore, text_kind
from newstide.stores.exclusions import Reason
from newstide.stores.imports import ImportRecord, read_imports, record_imports, record_key
from newstide.stores.removals import forget_removals, read_removals, removed_with_files
from newstide.workspace.deleting import delete_articles
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

_PREVIEWED = (
    "id",
    "date",
    "title",
    "url",
    "source",
    "section",
    "speaker",
    "summary",
    "tags",
    "text",
)


def import_files(workspace: Workspace, paths: Sequence[Path], options: ImportOptions) -> int:
    """Returns how many articles are new."""
    files = _read_files(paths, options, workspace.settings.text.language)
    return store_incoming(workspace, files, options.on_conflict)


def preview_files(
    paths: Sequence[Path], options: ImportOptions, language: str | None = None
) -> pl.DataFrame:
    """Returns the articles as an import would read them, with the files' other columns."""
    files = _read_files(paths, options, language).values()
    rejected = [row for file in files for row in file.rejected]
    for cause, count in Counter(reason.cause for _, reason in rejected).items():
        example = next(where for where, reason in rejected if reason.cause == cause)
        log.warning(f"{counted(count, 'row')} would be left out ({cause}), such as {example}.")
    articles = pl.concat(file.articles for file in files)
    shown = articles.select(*_PREVIEWED, text_kind(), date_precision="precision")
    return shown.hstack(extra.unpack(articles["extra"]))


def _read_files(
    paths: Sequence[Path], options: ImportOptions, language: str | None
) -> dict[str, Incoming]:
    if not paths:
        raise NewstideError("Name a file or a folder to import.")
    for path in paths:
        if not path.exists():
            raise NewstideError(f"{path} does not exist. Check the name.")
    files = {}
    for path in tracked("import", paths):
        files[str(path.resolve())] = file = read_articles(path, options, language)
        for level, message in file.notes:
            log.log(level, message)
        return_freed_memory()
    return files


def store_incoming(workspace: Workspace, files: dict[str, Incoming], on_conflict: str) -> int:
    """`files` are keyed by their full paths. Returns how many articles are new."""
    store = workspace.unchecked_articles  # an import may bring back what the store has lost
    with workspace.lock():
        known, records = store.read(), read_imports(store)
        incoming = pl.concat(
            file.articles.with_columns(file=pl.lit(key)) for key, file in files.items()
        )
        rows = _resolve_conflicts(with_stored_ids(incoming, known), known, on_conflict)
        recorded = pl.Series(
            [id_ for record in records for id_ in record.articles], dtype=pl.String
        )
        unrecorded = known.filter(~pl.col("id").is_in(recorded.implode()), origin="import")
        corrected: dict[str, str] = {}
        if on_conflict != "keep-both":
            digests = {key: file.digest for key, file in files.items()}
            corrected = find_corrections(rows, digests, records, known, unrecorded)
        if on_conflict != "replace":
            rows, corrected = _refuse_corrections(rows, corrected, known, on_conflict), {}
        accepted = rows.filter(pl.col("cause").is_null())
        new = accepted.filter(~pl.col("stored"))
        replaces = on_conflict == "replace"
        updates = pl.any_horizontal("adds", "changes", "cleans") if replaces else pl.col("adds")
        updated = _updated(accepted.filter("stored", updates), store, replaces)
        workspace.require_articles(arriving=new["id"].to_list())

        if corrected:
            backup = delete_articles(workspace, list(corrected), "replaced")
            log.info(f"Saved {counted(len(corrected), 'replaced version')} in {backup}.")
        store.write(pl.concat([new.select(ARTICLE.names()), updated]))
        made = [_record(key, file, rows.filter(file=key)) for key, file in files.items()]
        afresh = {id_: file for id_, file in removed_with_files(store).items() if file in files}
        record_imports(store, records, made, corrected, set(unrecorded["id"]), {*afresh.values()})
        forget_removals(store, returned := _returned(accepted, made, records, afresh, store))
        workspace.record_store()
    if on_conflict == "replace":
        unmatched = set(known["id"]).difference(rows["id"], corrected)
        added = new.filter(~pl.col("id").is_in(list(corrected.values())))
        _warn_of_unreplaced(set(added["file"]), records, unmatched)
    elif uncleaned := accepted["cleans"].sum():
        log.warning(
            f"The study holds {counted(int(uncleaned), 'article')} as an earlier import read them, "
            "such as with markup. To read them afresh, import again with --on-conflict replace."
        )
    _warn_of_unsplit_downloads(files, known)
    replacing = len(set(corrected.values()).intersection(new["id"]))
    counts = {
        "updated": len(updated) + replacing,
        "already there": len(accepted) - len(new) - len(updated),
        "back after a removal": len(returned),
        "left out (see `newstide export excluded`)": sum(len(record.rejected) for record in made),
    }
    details = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    log.info(f"Imported {counted(len(new) - replacing, 'new article')}{details}.")
    return len(new) - replacing


def _resolve_conflicts(
    incoming: pl.DataFrame, known: pl.DataFrame, on_conflict: str
) -> pl.DataFrame:
    """Mark the rows that `lost` to another with their id, and give each one left out a `cause`."""
    # Two downloads of one article may be laid out differently.
    content = pl.when("from_database").then(0).otherwise(pl.struct(COMPARED).hash())
    winner = pl.last if on_conflict == "replace" else pl.first
    rows = compared_with_stored(incoming, known).with_columns(content=content)
    rows = rows.with_columns(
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
            f"({counted(len(clashes), 'such row')}). Nothing was imported. Choose --on-conflict "
            "skip, --on-conflict replace or --on-conflict keep-both, or name another --id-column."
        )
    if on_conflict == "keep-both":
        renamed = rows.with_columns(id=pl.when(clash).then(second_id()).otherwise("id"))
        return _resolve_conflicts(renamed.select(incoming.columns), known, "skip")
    lost = pl.col("outvoted") if on_conflict == "replace" else clash
    return rows.with_columns(
        lost=lost,
        cause=pl.when(lost)
        .then(pl.lit("same id as another article"))
        .when("repeated")
        .then(pl.lit("duplicate row")),
        detail=pl.when(lost)
        .then("id")
        .when("repeated")
        .then("repeats " + pl.first("where").over("id", "content")),
    )


def _refuse_corrections(
    rows: pl.DataFrame, corrected: dict[str, str], known: pl.DataFrame, on_conflict: str
) -> pl.DataFrame:
    """Stop at, or skip, the rows that would be a second version of a stored article."""
    earlier = {new: old for old, new in corrected.items()}
    second = pl.col("id").is_in(list(earlier)) & ~pl.col("stored")
    if (found := rows.filter(second)).is_empty():
        return rows
    if on_conflict == "stop":
        first = found.row(0, named=True)
        held = known.filter(id=earlier[first["id"]]).row(0, named=True)
        names = [name for name in ("date", "title", "source") if first[name] != held[name]]
        change = "; ".join(
            f"{name} {str(first[name])!r}, not {str(held[name])!r}" for name in names
        )
        raise NewstideError(
            f"{first['where']} looks like a corrected version of an article in the study "
            f"({change or 'another text'}; {counted(len(found), 'such row')}). Nothing was "
            "imported. Choose --on-conflict replace to correct the stored articles, --on-conflict "
            "skip to leave them, or --on-conflict keep-both if these are other articles."
        )
    stored_id = pl.when(second).then(pl.col("id").replace(earlier))
    return rows.with_columns(
        id=pl.coalesce(stored_id, "id"),
        lost=pl.col("lost") | second,
        cause=pl.when(second)
        .then(pl.lit("another version of a stored article"))
        .otherwise("cause"),
        detail=pl.coalesce(stored_id, "detail"),
    )


def _warn_of_unreplaced(files: set[str], records: list[ImportRecord], unmatched: set[str]) -> None:
    """`files` added rows, which may be unrecognised corrections of `unmatched` articles."""
    for file in sorted(files):
        earlier = {id_ for record in records if record.file == file for id_ in record.articles}
        if staying := earlier & unmatched:
            log.warning(
                f"No row replaces {counted(len(staying), 'article')} that came from {file} before, "
                "so the study has both the old and the new. To keep only the new, run `newstide "
                f"remove --file {shlex.quote(file)}`, then import the file again."
            )


def _warn_of_unsplit_downloads(files: dict[str, Incoming], known: pl.DataFrame) -> None:
    """Version 0.1 took a download in a folder for one article, whose id is its path."""
    paths = [path for file in files.values() for path in file.downloads]
    if whole := known.filter(pl.col("id").is_in(paths))["id"].to_list():
        log.warning(
            f"The study also holds {counted(len(whole), 'whole download')} as one article each. "
            f"Take them out with `newstide remove {shlex.join(whole)}`."
        )


def _record(key: str, file: Incoming, rows: pl.DataFrame) -> ImportRecord:
    left_out = rows.drop_nulls("cause").select("where", "cause", "detail").iter_rows()
    rejected = file.rejected + [(where, Reason(cause, detail)) for where, cause, detail in left_out]
    ids = rows.select(pl.when(~pl.col("lost")).then("id")).to_series().to_list()
    left_out_ids = [*file.rejected_ids, *rows.filter("lost")["id"]]
    return ImportRecord(record_key(key, ids), key, rejected, ids, left_out_ids, file.digest)


def _returned(
    rows: pl.DataFrame,
    made: list[ImportRecord],
    earlier: list[ImportRecord],
    afresh: Collection[str],
    store: ArticleStore,
) -> list[str]:
    """Returns the removed articles that are back: by id, by URL, or as rows of the same file.

    `afresh` went with a file that is now imported again. One of them whose URL the file no longer
    has stays removed, so that no crawl brings it back.
    """
    if not (removed := read_removals(store)):
        return []
    files = {record.file_digest for record in made if record.file_digest}
    ids = set(rows["id"]).union(*(old.articles for old in earlier if old.file_digest in files))
    addresses = set(map(canonical_url, rows.filter(~pl.col("stored"))["url"].drop_nulls()))
    return [
        id_
        for id_, url in removed.items()
        if id_ in ids or (canonical_url(url) in addresses if url else id_ in afresh)
    ]


def _updated(rows: pl.DataFrame, store: ArticleStore, replaces: bool) -> pl.DataFrame:
    """The stored articles with their blanks filled, or if it `replaces`, with the rows' values.

    An empty cell erases nothing, but for a value that is stored as it was written, such as "NA".
    """
    stored = store.read(rows["id"].to_list(), with_text=True)
    pairs = stored.join(rows.select(*ARTICLE, *WRITTEN), "id", suffix="_new")
    follows = {"precision": "date", "words": "digest", "text": "digest"}

    def takes_new(name: str) -> pl.Expr:
        old, new = pl.col(name), pl.col(f"{name}_new")
        if not replaces:
            return old.is_null()
        return new.is_not_null() | (
            (old == pl.col(f"written_{name}")) if name in COMPARED else False
        )

    return pairs.with_columns(
        *(
            pl.when(takes_new(follows.get(name, name)))
            .then(f"{name}_new")
            .otherwise(name)
            .alias(name)
            for name in ["text", *CATALOGUE]
            if name not in ("id", "origin", "extra")
        ),
        extra=extra.merge(pairs["extra"], pairs["extra_new"]),
    ).select(ARTICLE.names())
