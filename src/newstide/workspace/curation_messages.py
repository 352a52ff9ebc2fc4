"""Tell the person about every edit that a saved file conflicts with, removes, lacks or loses."""

import logging
from collections.abc import Sequence
from pathlib import Path

from newstide.errors import NewstideError
from newstide.topics.curation import Entry, Value
from newstide.topics.three_way import Conflict
from newstide.workspace.saved_sheet import SavedSheet
from newstide.workspace.sheet import FORCE, REVISION, TOPICS_FILE, UNMATCHED_FILE

log = logging.getLogger(__name__)

_CONFLICTS_SHOWN = 10
_GO_BACK = "press h in `newstide curate` and choose an earlier version"


class ConflictError(NewstideError):
    """A cell has one value in topics.csv and another in the history."""


def refuse_conflicts(folder: Path, conflicts: Sequence[Conflict]) -> None:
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
        f"{folder / TOPICS_FILE} changes a cell that was also changed elsewhere, such as on the "
        "curate page:"
    )
    advice = (
        "Choose with `newstide curate`. Or, in the file, type the other value to take it, or "
        f"write {FORCE} in the row's `{REVISION}` column to keep the file's."
    )
    raise ConflictError("\n".join([opening, *lines, advice]))


def report_merge(saved: SavedSheet, last: Sequence[Entry]) -> None:
    """Name the edits that a saved file removed from the last version, and those that it lacked."""
    if removed := _edits_missing(last, saved.merge.rows):
        log.warning(
            f"Saving {TOPICS_FILE} removed or replaced these edits: {removed}. If you did not "
            f"mean that, type them again, or {_GO_BACK}."
        )
    if saved.sheet.is_foreign:
        log.warning(
            f"{TOPICS_FILE} has the terms of another study's topics, so its rows were paired with "
            "this study's by their terms, not by their ids, and its merges were left out."
        )
        return
    on_disk = {row.topic for row in saved.sheet.rows}
    in_file = [row for row in saved.rows if row.topic in on_disk]
    if lacked := _edits_missing(saved.merge.rows, in_file):
        log.warning(
            f"{TOPICS_FILE} lacked these edits, so they were put back: {lacked}. To undo one, "
            f"open the file again and change its cell, or write {FORCE} in the `{REVISION}` "
            "column of the rows that must stand as you saved them."
        )


def report_unmatched(last: Sequence[Entry], on_disk: Sequence[Entry], now: Sequence[Entry]) -> None:
    """Name the lost names that were deleted from their file, and those that are added to it."""
    if deleted := _names_missing(last, on_disk):
        log.warning(
            f"These lost names are no longer in {UNMATCHED_FILE}, so they were discarded: "
            f"{deleted}. To get them back, {_GO_BACK}."
        )
    if added := _names_missing(now, on_disk):
        log.warning(
            f"These edited topics match none of this model's, and wait in {UNMATCHED_FILE}: "
            f"{added}. `newstide curate` offers the likeliest topics for each."
        )


def _edits_missing(rows: Sequence[Entry], others: Sequence[Entry]) -> str:
    cells = {other.topic: other.cells for other in others}
    return "; ".join(
        f"topic {row.topic}, `{column}`: {_quoted(cell)}"
        for row in rows
        for column, cell in row.edits.items()
        if row.topic is not None and cells.get(row.topic, {}).get(column) != cell
    )


def _names_missing(rows: Sequence[Entry], others: Sequence[Entry]) -> str:
    present = {(other.name, other.terms) for other in others}
    return ", ".join(_quoted(row.name) for row in rows if (row.name, row.terms) not in present)


def _quoted(value: Value) -> str:
    if isinstance(value, str) and value:
        return f'"{value}"'
    return "empty" if value in ("", None) else str(value).lower()
