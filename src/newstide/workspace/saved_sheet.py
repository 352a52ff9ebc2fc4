"""Work out which version a saved topics.csv was edited from, and merge it with the last one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from newstide.topics.curation import Entry, Value
from newstide.topics.terms import split_terms
from newstide.topics.three_way import Cell, Merge, three_way_merge
from newstide.workspace.sheet import Sheet
from newstide.workspace.topics_history import TopicsHistory


@dataclass(frozen=True)
class SavedSheet:
    sheet: Sheet
    rows: list[Entry]  # the sheet's, with any deleted rows and columns filled in
    merge: Merge
    removed_stamp: bool = False  # it was made from a stamped file, but has no stamp


def merge_sheet(
    sheet: Sheet, history: TopicsHistory, unmatched: list[Entry], file_wins: Mapping[Cell, bool]
) -> SavedSheet:
    """Apply the edits in a saved file to the last version."""
    if not history.versions:
        return SavedSheet(sheet, sheet.rows, Merge(sheet.rows, unmatched, []))
    last = history.last_rows
    copies = [history.rows(v) for v in history.versions if v.revision == sheet.revision]
    removed_stamp = False
    if not sheet.rows:
        base = last
    elif sheet.revision:
        # With an unknown stamp the file can add edits, or conflict with them, but remove none.
        base = _base_among(copies, sheet) if copies else [row.unedited for row in last]
    elif copies and not history.stamp_was_removed and _can_predate_stamps(sheet, copies[-1], last):
        base = copies[-1]
    else:
        base, removed_stamp = last, True
    # Against the last version, every cell of a row counts as an edit, and none as a conflict.
    forced = {row.topic: row for row in last if row.topic in sheet.forced_topics}
    base = [row for row in base if row.topic not in forced] + list(forced.values())
    rows = sheet.completed(base)
    merge = three_way_merge(base, rows, last, unmatched, file_wins)
    return SavedSheet(sheet, rows, merge, removed_stamp)


def without_foreign_ids(sheet: Sheet, known: Sequence[Entry]) -> Sheet:
    """Remove the ids from another study's file, so that its rows are paired by their terms.

    A file is another study's if most of its rows have terms that their ids never had in `known`.
    """
    terms: dict[int | None, set[frozenset[str]]] = defaultdict(set)
    for entry in known:
        terms[entry.topic].add(frozenset(split_terms(entry.terms)))
    numbered = [row for row in sheet.rows if row.topic is not None]
    foreign = sum(
        len(own := set(split_terms(row.terms))) >= 3
        and not any(own <= earlier for earlier in terms[row.topic])
        for row in numbered
    )
    if 2 * foreign <= len(numbered):
        return sheet
    rows = [replace(row, topic=None, merge_into=None) for row in sheet.rows]
    return replace(sheet, rows=rows, is_foreign=True)


def _base_among(copies: Sequence[list[Entry]], sheet: Sheet) -> list[Entry]:
    """Return the rows to compare a file with, given the versions that have its stamp.

    That is the last of them, since a spreadsheet that stays open saves one stamp many times. But
    a second copy of the file has that stamp too, and seems to undo the first copy's edits. So when
    a save both undoes edits and makes new ones, only the new ones count.
    """
    *earlier, base = copies
    rows = sheet.completed(base)
    if not earlier or _has_new_names(rows, earlier[-1], base):
        return base
    versions = [{row.topic: row.cells for row in copy} for copy in earlier]
    saved = {row.topic: row for row in rows}
    undone: dict[int | None, dict[str, Value]] = defaultdict(dict)
    has_new_edit = False
    for was in (row for row in base if row.topic is not None):
        cells = saved[was.topic].cells
        for column in cells | was.cells:
            if (cell := cells.get(column, "")) == was.cells.get(column, ""):
                continue
            if any(old.get(was.topic, {}).get(column, "") == cell for old in versions):
                undone[was.topic][column] = cell
            else:
                has_new_edit = True
    return [row.with_cells(undone[row.topic]) for row in base] if has_new_edit else base


def _can_predate_stamps(sheet: Sheet, unstamped: list[Entry], last: list[Entry]) -> bool:
    """Say whether a file can be that of release 0.1.0, left open since before it was stamped.

    Otherwise a script has read the current file, and written it without the stamp.
    """
    terms = {row.topic: row.terms for row in unstamped}
    return (
        "auto_name" in sheet.columns
        and any(row.terms in ("", terms.get(row.topic)) for row in sheet.rows)
        and not _has_new_names(sheet.rows, unstamped, last)
    )


def _has_new_names(rows: Sequence[Entry], before: list[Entry], after: list[Entry]) -> bool:
    """Say whether `rows` have more than they lack of the names given from `before` to `after`.

    That shows that they were copied from `after`. Equal drops or merges can be chance.
    """
    own, old, new = ({row.topic: row.own_name for row in side} for side in (rows, before, after))
    given = [topic for topic, name in new.items() if name and name != old.get(topic)]
    has, lacks = (sum(own.get(t) == names.get(t) for t in given) for names in (new, old))
    return has > lacks
