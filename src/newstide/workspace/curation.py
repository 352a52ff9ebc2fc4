"""Keep topics.csv, its history and the current model in step, without losing anyone's edit."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from newstide.errors import NewstideError
from newstide.stores.files import write_atomically
from newstide.topics.curation import Entry, Value, merge_targets, reconcile
from newstide.topics.three_way import Cell, Conflict, Merge, three_way_merge
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.sheet import INSIST, REVISION, Sheet, as_bytes, read_entries, read_sheet
from newstide.workspace.topics_history import HISTORY_FILE, Cause, TopicsHistory

log = logging.getLogger(__name__)

TOPICS_FILE, UNMATCHED_FILE = "topics.csv", "unmatched-names.csv"
_CONFLICTS_SHOWN = 10


@dataclass(frozen=True)
class Curation:
    entries: list[Entry]  # one for each of the model's topics, in its order
    unmatched: list[Entry]  # the edits that fit none of them
    conflicts: Sequence[Conflict] = ()


@dataclass(frozen=True)
class _Files:
    """What is on disk, and the result of merging it."""

    sheet: Sheet
    history: TopicsHistory
    base: list[Entry]  # the version that the sheet was edited from
    saved: list[Entry]  # the sheet, with any missing rows and columns taken from `base`
    merge: Merge


def read_curation(workspace: Workspace, model: Model) -> Curation:
    """Merge topics.csv with its history, and list any conflicts. Nothing is written."""
    return _on_model(workspace, model, _read(workspace, {}).merge)


def curated(workspace: Workspace, model: Model) -> list[Entry]:
    """Return an entry for each of the model's topics, in its order. Nothing is written."""
    curation = read_curation(workspace, model)
    _refuse_conflicts(workspace, curation.conflicts)
    return curation.entries


def anyone_has_edited(workspace: Workspace, model: Model) -> bool:
    return any(entry.edited for entry in curated(workspace, model))


def numbered_rows(workspace: Workspace) -> list[Entry]:
    """Return the rows of both files that have a topic's id, whichever model that came from."""
    merge = _read(workspace, {}).merge
    _refuse_conflicts(workspace, merge.conflicts)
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
) -> list[Entry]:
    """Add a saved topics.csv to the history, and rewrite the file only if it lacks something.

    `file_wins` settles conflicts. Hold the study's lock to call this.
    """
    files = _read(workspace, file_wins or {})
    _refuse_conflicts(workspace, files.merge.conflicts)
    curation = _on_model(workspace, model, files.merge)
    sheet, history = files.sheet, files.history
    same_model = _has_topics_of(sheet.rows, curation.entries)
    shown, strays = reconcile(model.entries, sheet.rows, [])
    if same_model and not (strays or sheet.insisting) and _alike(shown, curation.entries):
        if not _is_last_version(history, sheet.revision, curation):
            history.add("file", sheet.revision, curation.entries, curation.unmatched)
            history.write(workspace.data / HISTORY_FILE)
        _write_unmatched(workspace, curation.unmatched)
        return curation.entries

    _report_merge(workspace, files)
    is_known = any(version.revision == sheet.revision for version in history.versions)
    refitted = not _has_topics_of(files.merge.rows, curation.entries)
    if sheet.rows and not (is_known and _alike(files.saved, files.base)):
        history.add("file", sheet.revision, files.saved, files.merge.unmatched)
    _write(workspace, history, curation, "model" if refitted else "merge", sheet.rows)
    if curation.unmatched and refitted:
        log.warning(
            f"{len(curation.unmatched)} edited topics match none of this model's, and wait in "
            f"{UNMATCHED_FILE}. `newstide curate` offers the likeliest topics for each."
        )
    return curation.entries


def save_curation(workspace: Workspace, curation: Curation, cause: Cause) -> None:
    """Make this the next version. Call `update_sheets` first, under the same lock."""
    merge_targets(curation.entries)
    order = read_entries(workspace.folder / TOPICS_FILE)
    _write(workspace, read_history(workspace), curation, cause, order)


def _read(workspace: Workspace, file_wins: Mapping[Cell, bool]) -> _Files:
    # A writer replaces the history first, so a history read after the sheet knows its stamp.
    path = workspace.folder / TOPICS_FILE
    unmatched = read_entries(workspace.folder / UNMATCHED_FILE)
    sheet, history = read_sheet(path), read_history(workspace)
    if not history.versions:
        if path.exists() and not sheet.rows and "timeseries" in workspace.state.latest:
            raise NewstideError(
                f"{path} has no rows, and the study has no earlier version of it. Restore it from "
                "a backup, or delete it to start again from the automatic names."
            )
        return _Files(sheet, history, [], sheet.rows, Merge(sheet.rows, unmatched, []))
    last = history.versions[-1]
    base = history.rows(history.base_of(sheet.revisions, sheet.rows) if sheet.rows else last)
    saved = sheet.completed(base)
    insisted = {(topic, column): True for topic in sheet.insisting for column in sheet.columns}
    merge = three_way_merge(base, saved, history.rows(last), unmatched, {**insisted, **file_wins})
    return _Files(sheet, history, base, saved, merge)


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


def _refuse_conflicts(workspace: Workspace, conflicts: Sequence[Conflict]) -> None:
    if not conflicts:
        return
    lines = [
        f"  topic {conflict.topic}, `{conflict.column}`: {_quoted(conflict.in_file)} in the file, "
        f"but {_quoted(conflict.elsewhere)} elsewhere"
        for conflict in conflicts[:_CONFLICTS_SHOWN]
    ]
    if len(conflicts) > _CONFLICTS_SHOWN:
        lines.append(f"  and {len(conflicts) - _CONFLICTS_SHOWN} more")
    opening = (
        f"{workspace.folder / TOPICS_FILE} was saved from an older version, and changes a cell "
        "that was also changed elsewhere, such as on the curate page:"
    )
    advice = (
        "Choose with `newstide curate`. Or, in the file, type the other value to take it, or "
        f"write {INSIST} in the row's `{REVISION}` column to keep the file's."
    )
    raise NewstideError("\n".join([opening, *lines, advice]))


def _quoted(value: Value) -> str:
    if isinstance(value, str) and value:
        return f'"{value}"'
    return "empty" if value in ("", None) else str(value).lower()


def _report_merge(workspace: Workspace, files: _Files) -> None:
    """Say which edits the file on disk lacked, since the person may have meant to remove them."""
    if not files.history.versions:
        if not files.sheet.rows and "timeseries" in workspace.state.latest:
            log.warning(f"{TOPICS_FILE} is missing, so the topics have their automatic names.")
        return
    on_disk = {row.topic for row in files.sheet.rows}
    saved = {row.topic: row.cells for row in files.sheet.rows}
    saved |= {row.topic: row.cells for row in files.saved if row.topic in on_disk}
    lacking = [
        str(row.topic)
        for row in files.merge.rows
        if row.cells != saved.get(row.topic, row.unedited.cells)
    ]
    if lacking:
        log.warning(
            f"{TOPICS_FILE} lacked the last edits to {len(lacking)} of its topics "
            f"({', '.join(lacking[:10])}{', …' if lacking[10:] else ''}), so they were put back. "
            "To undo an edit, open the file again and change its cell. To return to an earlier "
            "version or start again, press h in `newstide curate`."
        )


def _has_topics_of(rows: Sequence[Entry], entries: Sequence[Entry]) -> bool:
    terms = {entry.topic: entry.terms for entry in entries}
    return {row.topic for row in rows} == terms.keys() and all(
        row.terms in ("", terms[row.topic]) for row in rows
    )


def _alike(left: Sequence[Entry], right: Sequence[Entry]) -> bool:
    """Say whether two lists hold the same edits to the same topics, in any order."""
    first, second = (
        {(entry.topic, entry.terms, frozenset(entry.cells.items())) for entry in side}
        for side in (left, right)
    )
    return first == second


def _is_last_version(history: TopicsHistory, revision: str, curation: Curation) -> bool:
    return any(
        last.revision == revision
        and _alike(history.rows(last), curation.entries)
        and _alike(history.unmatched(last), curation.unmatched)
        for last in history.versions[-1:]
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
        topics = sorted(entries, key=lambda topic: topic or 0)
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
