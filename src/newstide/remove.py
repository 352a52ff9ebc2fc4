"""`newstide remove`: take articles out of a study, and put them back."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newstide.analysis.filters import ArticleFilter, Where
from newstide.dates import Day
from newstide.errors import NewstideError
from newstide.files.articles import read_articles
from newstide.files.ids import compared_with_stored, second_id, with_stored_ids
from newstide.files.options import ImportOptions
from newstide.files.plurals import counted
from newstide.reports.current import rescore
from newstide.stages import stages_from
from newstide.stores.articles import text_kind
from newstide.stores.imports import ImportRecord, read_imports
from newstide.stores.removals import forget_removals, note_removals, read_removals
from newstide.workspace.deleting import backups, delete_articles, read_backup
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

_LISTED = ("id", "date", "source", "title", "url")


@dataclass(frozen=True)
class Criteria:
    """The articles that `ids` and `files` name, or else all, are narrowed by the other fields."""

    ids: Sequence[str]
    files: Sequence[Path]
    where: Where
    first: Day | None
    last: Day | None

    def __bool__(self) -> bool:
        return bool(self.ids or self.files or self.where or self.first or self.last)


def remove(
    workspace: Workspace,
    criteria: Criteria,
    options: ImportOptions,
    dry_run: bool,
    undo: bool,
    missing: bool,
) -> pl.DataFrame:
    """Return the articles that went or, with `undo`, those that came back.

    `options` say how to read a file whose import was not recorded.
    """
    if bool(criteria) + undo + missing > 1:
        raise NewstideError("--undo and --missing each stand alone. Leave the rest out.")
    if undo:
        return _undo(workspace, dry_run)
    if missing:
        return _forget_missing(workspace, dry_run)
    if not criteria:
        raise NewstideError(
            "Nothing was removed. Name the articles by their ids, or with --file, --where, --from "
            "or --to."
        )
    with workspace.lock():
        chosen, files = _chosen(workspace, criteria, options)
        if chosen.is_empty():
            log.info("No article matches, so nothing was removed.")
        elif dry_run:
            log.info(f"This was a dry run: {counted(len(chosen), 'article')} would be removed.")
        else:
            backup = delete_articles(workspace, chosen["id"].to_list(), "removed")
            note_removals(workspace.articles, dict(chosen["id", "url"].iter_rows()), files)
            log.info(
                f"Removed {counted(len(chosen), 'article')}. `newstide remove --undo` reverses "
                f"this, as long as you keep {backup}."
            )
            _score_again(workspace)
    return chosen.select(_LISTED)


def _undo(workspace: Workspace, dry_run: bool) -> pl.DataFrame:
    """Put back the last removal's articles, except any that have been stored again since."""
    with workspace.lock():
        store = workspace.articles
        if not (saved := backups(workspace, "removed")):
            raise NewstideError("There is no removal to undo.")
        articles = read_backup(saved[-1]).join(store.read(), "id", "anti", maintain_order="left")
        if dry_run:
            log.info(f"This was a dry run: {counted(len(articles), 'article')} would be put back.")
        else:
            forget_removals(store, articles["id"])
            store.write(articles)
            workspace.record_store()
            saved[-1].unlink()
            log.info(f"Put back {counted(len(articles), 'article')}.")
            _score_again(workspace)
    return articles.select(_LISTED)


def _forget_missing(workspace: Workspace, dry_run: bool) -> pl.DataFrame:
    """Go on without the articles that the store has lost. They cannot be listed."""
    with workspace.lock():
        if not (lost := workspace.missing_articles()):
            log.info("No article is missing.")
        elif dry_run:
            log.info(
                f"This was a dry run: the study would go on without {counted(lost, 'article')}."
            )
        else:
            workspace.record_store()
            log.info(f"The study goes on without {counted(lost, 'missing article')}.")
            _score_again(workspace)
    return workspace.unchecked_articles.read([]).select(_LISTED)


def _chosen(
    workspace: Workspace, criteria: Criteria, options: ImportOptions
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Return the articles to remove and, where whole files go, each article's file."""
    only = ArticleFilter.of(criteria.where, criteria.first, criteria.last)
    known = workspace.articles.read()
    passing = known.filter(only.matches(known.with_columns(text_kind()), strict=False))
    ids = set(criteria.ids)
    if unknown := sorted(ids.difference(known["id"], read_removals(workspace.articles))):
        raise NewstideError(
            f"No article has the id {unknown[0]!r}, so nothing was removed. "
            "`newstide export articles` lists the ids. For a file's articles, use --file."
        )
    files: dict[str, str] = {}
    if criteria.files:
        files = _from_files(criteria.files, read_imports(workspace.articles), known, options)
    if criteria.ids or criteria.files:
        known = known.filter(pl.col("id").is_in([*ids, *files]))
    chosen = known.join(passing, "id", "semi").sort("date", "id", nulls_last=True)
    return chosen, files if len(chosen) == len(known) else {}


def _from_files(
    files: Sequence[Path], records: list[ImportRecord], known: pl.DataFrame, options: ImportOptions
) -> dict[str, str]:
    """Return the file of each article that came from these files and from nowhere else."""
    paths = {str(file.resolve()) for file in files}
    imported = set(known.filter(origin="import")["id"])
    found: dict[str, str] = {}
    for path in sorted(paths):
        own = [record for record in records if record.file == path and record.ids]
        if own:
            found |= {id_: path for record in own for id_ in record.articles}
        elif Path(path).exists():
            found |= dict.fromkeys(_stored_rows(Path(path), known, options), path)
        else:
            listed = ", ".join(sorted({record.file for record in records if record.ids})[:10])
            raise NewstideError(
                f"{path} does not exist, and no import of it is recorded, so nothing was removed. "
                + (f"The recorded files include {listed}." if listed else "Check the name.")
            )
    ids = found.keys() & imported
    staying: set[str] = set()
    for record in records:
        theirs = record.articles & imported
        # A file with exactly these articles is the same file, moved or copied.
        if record.file not in paths and theirs != ids and (shared := ids & theirs):
            staying |= shared
            log.warning(
                f"{counted(len(shared), 'article')} also came from {record.file}, and will stay. "
                "To change that, name that file too."
            )
    return {id_: found[id_] for id_ in ids - staying}


def _stored_rows(path: Path, known: pl.DataFrame, options: ImportOptions) -> set[str]:
    """Read a file, and return the ids of the stored articles that equal its rows.

    An id alone proves nothing, as two files may both number their rows from 1.
    """
    rows = with_stored_ids(read_articles(path, options).articles, known)
    rows = pl.concat([rows, rows.with_columns(id=second_id())])
    return set(compared_with_stored(rows, known).filter("stored", ~pl.col("differs"))["id"])


def _score_again(workspace: Workspace) -> None:
    """Score what is left, so that no export has a removed article."""
    state = workspace.state
    if not state.model:
        return
    try:
        rescore(workspace)
    except NewstideError as error:
        later = {"select", *stages_from("score")}
        workspace.record(latest={s: key for s, key in state.latest.items() if s not in later})
        log.warning(f"{error} Until then, the site stays as it was.")
    else:
        log.info("`newstide build` brings the site up to date, and `newstide fit` the topics.")
