"""Keep topics.csv and the current model in step, without losing a word that a person wrote."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from newstide.errors import NewstideError
from newstide.stores.files import write_atomically
from newstide.topics.curation import Entry, merge_targets, reconcile
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.sheet import as_bytes, read_entries

log = logging.getLogger(__name__)

TOPICS_FILE, UNMATCHED_FILE = "topics.csv", "unmatched-names.csv"


def curated(workspace: Workspace, model: Model) -> list[Entry]:
    """An entry for each of the model's topics, in its order. Nothing is written."""
    return _reconciled(workspace, model)[0]


def anyone_has_edited(workspace: Workspace, model: Model) -> bool:
    return any(entry.edited for entry in curated(workspace, model))


def update_sheets(workspace: Workspace, model: Model) -> list[Entry]:
    """Rewrite topics.csv only if its rows are not this model's topics."""
    entries, unmatched = _reconciled(workspace, model)
    topics, spare = workspace.folder / TOPICS_FILE, workspace.folder / UNMATCHED_FILE
    written, waiting = read_entries(topics), read_entries(spare)
    if not _is_current(written, entries) or any(entry not in unmatched for entry in waiting):
        # At every moment each edit is in one file or both, so a crash here loses none.
        _write(spare, waiting + [entry for entry in unmatched if entry not in waiting])
        _write(topics, sorted(entries, key=lambda entry: entry.topic or 0))
        _write(spare, unmatched)
        if unmatched:
            log.warning(f"{len(unmatched)} named topics match none here; see {UNMATCHED_FILE}.")
    return entries


def _reconciled(workspace: Workspace, model: Model) -> tuple[list[Entry], list[Entry]]:
    path = workspace.folder / TOPICS_FILE
    written = read_entries(path)
    issued = max(workspace.state.next_topic, *(topic + 1 for topic in model.topics["topic"]))
    for topic, rows in Counter(entry.topic for entry in written).items():
        if rows > 1 and topic is not None:
            raise NewstideError(f"{path} has {rows} rows for topic {topic}. Keep one of them.")
    for entry in written:
        if (entry.merge_into or 0) >= issued:
            raise NewstideError(
                f"{path} merges topic {entry.topic} into {entry.merge_into}, which does not exist. "
                "Correct its `merge_into`."
            )
    entries, unmatched = reconcile(
        model.entries, written, read_entries(workspace.folder / UNMATCHED_FILE)
    )
    merge_targets(entries)
    return entries, unmatched


def numbered_rows(workspace: Workspace) -> list[Entry]:
    """The rows of both files that have a topic's id, whichever model that came from."""
    return [
        entry
        for name in (TOPICS_FILE, UNMATCHED_FILE)
        for entry in read_entries(workspace.folder / name)
        if entry.topic is not None
    ]


def _is_current(written: Sequence[Entry], entries: Sequence[Entry]) -> bool:
    terms = {entry.topic: entry.terms for entry in entries}
    return {entry.topic for entry in written} == terms.keys() and all(
        entry.terms in ("", terms[entry.topic]) for entry in written
    )


def _write(path: Path, entries: Sequence[Entry]) -> None:
    if entries:
        write_atomically(path, as_bytes(entries))
    else:
        path.unlink(missing_ok=True)
