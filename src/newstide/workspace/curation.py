"""Keep topics.csv, its history and the current model in step, without losing anyone's edit."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from newstide.errors import NewstideError
from newstide.stores.files import write_atomically
from newstide.topics.curation import Entry, merge_targets, reconcile, same_edits
from newstide.topics.three_way import Cell, Conflict, Merge
from newstide.workspace.curation_messages import refuse_conflicts, report_merge, report_unmatched
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.saved_sheet import SavedSheet, merge_sheet, without_foreign_ids
from newstide.workspace.sheet import (
    TOPICS_FILE,
    UNMATCHED_FILE,
    Sheet,
    as_bytes,
    read_entries,
    read_sheet,
)
from newstide.workspace.topics_history import HISTORY_FILE, Cause, TopicsHistory

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Curation:
    entries: list[Entry]  # one for each of the model's topics, in its order
    unmatched: list[Entry]  # the edits that fit none of them
    conflicts: Sequence[Conflict] = ()


@dataclass(frozen=True)
class _Files:
    history: TopicsHistory
    saved: SavedSheet  # topics.csv, merged with the history
    unmatched: list[Entry]  # as in unmatched-names.csv


def read_curation(workspace: Workspace, model: Model) -> Curation:
    """Merge topics.csv with its history, and list any conflicts. Nothing is written."""
    return _on_model(workspace, model, _read(workspace, {}).saved.merge)


def curated(workspace: Workspace, model: Model) -> list[Entry]:
    """Return an entry for each of the model's topics, in its order. Nothing is written."""
    curation = read_curation(workspace, model)
    refuse_conflicts(workspace.folder, curation.conflicts)
    return curation.entries


def anyone_has_edited(workspace: Workspace, model: Model) -> bool:
    return any(entry.edited for entry in curated(workspace, model))


def numbered_rows(workspace: Workspace) -> list[Entry]:
    """Return the rows of both files that have a topic's id, whichever model that came from."""
    merge = _read(workspace, {}).saved.merge
    refuse_conflicts(workspace.folder, merge.conflicts)
    return [entry for entry in (*merge.rows, *merge.unmatched) if entry.topic is not None]


def read_history(workspace: Workspace) -> TopicsHistory:
    return TopicsHistory.read(workspace.data / HISTORY_FILE)


def curation_digest(workspace: Workspace) -> str:
    """Return a value that changes whenever one of the files behind `curated` does."""
    digest = hashlib.sha256()
    for path in (workspace.folder / TOPICS_FILE, workspace.folder / UNMATCHED_FILE):
        digest.update(hashlib.sha256(path.read_bytes() if path.exists() else b"").digest())
    if (history := workspace.data / HISTORY_FILE).exists():
        status = history.stat()
        digest.update(repr((status.st_ino, status.st_mtime_ns, status.st_size)).encode())
    return digest.hexdigest()


def update_sheets(
    workspace: Workspace, model: Model, file_wins: Mapping[Cell, bool] | None = None
) -> Curation:
    """Add a saved topics.csv to the history, and rewrite the file only if it lacks something.

    `file_wins` settles conflicts. Hold the study's lock to call this.
    """
    files = _read(workspace, file_wins or {})
    history, saved, sheet = files.history, files.saved, files.saved.sheet
    refuse_conflicts(workspace.folder, saved.merge.conflicts)
    curation = _on_model(workspace, model, saved.merge)
    if not (history.versions or sheet.rows) and _was_built(workspace):
        log.warning(f"{TOPICS_FILE} is missing, so the topics have their automatic names.")
    report_merge(saved, history.last_rows)
    report_unmatched(history.last_unmatched, files.unmatched, curation.unmatched)

    history.stamp_was_removed |= saved.removed_stamp
    if _is_up_to_date(sheet, model, curation):
        if history.add_file(sheet.revision, curation.entries, curation.unmatched):
            history.write(workspace.data / HISTORY_FILE)
        _write_unmatched(workspace, curation.unmatched)
    else:
        if sheet.rows:  # its spreadsheet may still be open, and its next save is compared with this
            history.add_file(sheet.revision, saved.rows, saved.merge.unmatched)
        cause: Cause = "merge" if _has_topics_of(saved.merge.rows, model) else "model"
        _write(workspace, history, curation, cause, sheet.rows)
    return curation


def save_curation(workspace: Workspace, curation: Curation, cause: Cause) -> int:
    """Make this the next version, and return the number of the one that it follows.

    Call `update_sheets` first, under the same lock.
    """
    merge_targets(curation.entries)
    history = read_history(workspace)
    before = history.versions[-1].number
    _write(workspace, history, curation, cause, read_entries(workspace.folder / TOPICS_FILE))
    return before


def _read(workspace: Workspace, file_wins: Mapping[Cell, bool]) -> _Files:
    # A writer replaces the history first, so a history read after the sheet knows its stamp.
    path = workspace.folder / TOPICS_FILE
    unmatched = read_entries(workspace.folder / UNMATCHED_FILE)
    sheet, history = read_sheet(path), read_history(workspace)
    if history.versions:
        if not history.has_issued(sheet.revision):
            sheet = without_foreign_ids(sheet, history.entries)
    elif _was_built(workspace):  # otherwise the first fit takes its ids from the file
        if path.exists() and not sheet.rows:
            raise NewstideError(
                f"{path} has no rows, and the study has no earlier version of it. Restore it from "
                "a backup, or delete it to start again from the automatic names."
            )
        keys = filter(None, (workspace.state.model, workspace.state.previous_model))
        models = [Model(workspace.artifacts, k) for k in keys if workspace.artifacts.exists(k)]
        if models:
            sheet = without_foreign_ids(sheet, [row for model in models for row in model.entries])
    return _Files(history, merge_sheet(sheet, history, unmatched, file_wins), unmatched)


def _was_built(workspace: Workspace) -> bool:
    return "timeseries" in workspace.state.latest


def _on_model(workspace: Workspace, model: Model, merge: Merge) -> Curation:
    issued = max(workspace.state.next_topic, *(topic + 1 for topic in model.topics["topic"]))
    for entry in merge.rows:
        if (entry.merge_into or 0) >= issued:
            raise NewstideError(
                f"{workspace.folder / TOPICS_FILE} merges topic {entry.topic} into "
                f"{entry.merge_into}, which does not exist. Correct its `merge_into`."
            )
    entries, unmatched = reconcile(model.entries, merge.rows, merge.unmatched)
    merge_targets(entries)
    return Curation(entries, unmatched, merge.conflicts)


def _is_up_to_date(sheet: Sheet, model: Model, curation: Curation) -> bool:
    """Say whether the file, read by itself, gives just this curation."""
    if sheet.forced_topics or not _has_topics_of(sheet.rows, model):
        return False
    shown, _ = reconcile(model.entries, sheet.rows, [])
    return same_edits(shown, curation.entries)


def _has_topics_of(rows: Sequence[Entry], model: Model) -> bool:
    terms = {entry.topic: entry.terms for entry in model.entries}
    return {row.topic for row in rows} == terms.keys() and all(
        row.terms in ("", terms[row.topic]) for row in rows
    )


def _write(
    workspace: Workspace,
    history: TopicsHistory,
    curation: Curation,
    cause: Cause,
    order: Sequence[Entry],
) -> None:
    """Write the three files in an order that loses no edit if the process dies between two."""
    entries = {entry.topic: entry for entry in curation.entries}
    topics = [row.topic for row in order]
    if set(topics) != entries.keys():
        topics = sorted(entries, key=lambda topic: (entries[topic].is_junk, topic or 0))
    revision = history.new_revision(curation.entries)
    history.add(cause, revision, curation.entries, curation.unmatched)

    waiting = read_entries(workspace.folder / UNMATCHED_FILE)
    _write_unmatched(workspace, waiting + [e for e in curation.unmatched if e not in waiting])
    history.write(workspace.data / HISTORY_FILE)
    rows = [entries[topic] for topic in topics]
    write_atomically(workspace.folder / TOPICS_FILE, as_bytes(rows, revision))
    _write_unmatched(workspace, curation.unmatched)


def _write_unmatched(workspace: Workspace, entries: Sequence[Entry]) -> None:
    path = workspace.folder / UNMATCHED_FILE
    if list(entries) == read_entries(path):
        return
    if entries:
        write_atomically(path, as_bytes(entries))
    else:
        path.unlink()
