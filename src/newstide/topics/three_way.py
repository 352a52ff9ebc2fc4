"""Merge a saved topics.csv, cell by cell, with what has changed since it was opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from newstide.topics.curation import Entry, Value, same_subject

Cell = tuple[int, str]  # a topic's id and a column


@dataclass(frozen=True)
class Conflict:
    """A cell that was given one value in the file, and another elsewhere."""

    topic: int
    column: str
    in_file: Value
    elsewhere: Value


@dataclass(frozen=True)
class Merge:
    rows: list[Entry]
    unmatched: list[Entry]
    conflicts: list[Conflict]  # `rows` has the value from elsewhere for each


def three_way_merge(
    base: Sequence[Entry],
    saved: Sequence[Entry],
    current: Sequence[Entry],
    unmatched: Sequence[Entry],
    file_wins: Mapping[Cell, bool],
) -> Merge:
    """Apply the differences between `base` and `saved` to `current` and `unmatched`.

    A row that `saved` lacks stays as it is. `file_wins` settles conflicts.
    """
    rows, lost, conflicts = list(current), list(unmatched), []
    opened: dict[int | None, Entry] = {row.topic: row for row in base if row.topic is not None}
    for row in saved:
        before = opened.get(row.topic)
        if row == before or row in base:
            continue
        holder, at = _find(row, rows, lost)
        if before and not same_subject(row, before):
            before = None
        if (topic := row.topic) is None or at is None:
            # Its topic is gone, or it comes from another study. Only a new edit is worth keeping.
            if row.cells != (before or row.unedited).cells:
                lost.append(row)
            continue
        was, now = (before or holder[at].unedited), holder[at]
        row = replace(
            row, auto_name=row.auto_name or now.auto_name, auto_kind=row.auto_kind or now.auto_kind
        )
        changes = {}
        for column in dict.fromkeys([*row.cells, *was.cells]):
            old, mine, theirs = (entry.cells.get(column, "") for entry in (was, row, now))
            if mine in (old, theirs):
                continue
            if theirs == old or file_wins.get((topic, column)):
                changes[column] = mine
            elif (topic, column) not in file_wins:
                conflicts.append(Conflict(topic, column, mine, theirs))
        holder[at] = _with_columns_of(row, was, now.with_cells(changes))
    return Merge(rows, lost, conflicts)


def _find(row: Entry, *lists: list[Entry]) -> tuple[list[Entry], int | None]:
    """Return the list that holds an entry for the row's topic, and the entry's position."""
    for entries in lists:
        for at, entry in enumerate(entries):
            if entry.topic == row.topic and same_subject(row, entry):
                return entries, at
    return [], None


def _with_columns_of(row: Entry, was: Entry, merged: Entry) -> Entry:
    """Add the empty columns that the person added, and remove those that they deleted."""
    kept = {
        column: text
        for column, text in merged.own_columns.items()
        if text or column in row.own_columns or column not in was.own_columns
    }
    return replace(merged, own_columns=dict.fromkeys(row.own_columns, "") | kept)
