"""What each import brought and left out, kept as notes in the article store."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from newstide.errors import refuse_newer
from newstide.stores.articles import ArticleStore, digest
from newstide.stores.exclusions import Reason, Rejection

FORMAT = 2
_RECORDS, _IDS = "import-exclusions", "import-ids"
_IDS_PER_NOTE = 20_000


@dataclass(frozen=True)
class ImportRecord:
    """One import of one file. A name under which several batches were saved has several."""

    key: str
    file: str
    rejected: list[Rejection]
    # Each usable row's article, or None if the row lost a conflict. Format 1 did not list them.
    ids: list[str | None] | None = None
    left_out_ids: list[str] = field(default_factory=list)
    file_digest: str | None = None

    @property
    def articles(self) -> set[str]:
        return {id_ for id_ in self.ids or () if id_ is not None}


def record_key(file: str, ids: Sequence[str | None]) -> str:
    return f"{file} {digest(repr(ids))}"


def read_imports(store: ArticleStore, with_ids: bool = True) -> list[ImportRecord]:
    """Returns the records in the order of their files' paths."""
    parts = store.notes(_IDS) if with_ids else {}
    records = []
    for key, note in sorted(store.notes(_RECORDS).items()):
        if isinstance(note, list):  # format 1 joined each cause and its detail in one string
            rejected = [(where, Reason(*joined.split(": ", 1))) for where, joined in note]
            records.append(ImportRecord(key, key, rejected))
            continue
        refuse_newer("The record of an import", note["format"], FORMAT)
        rejected = [(where, Reason(*reason)) for where, reason in note["rejected"]]
        ids = [id_ for name in _part_names(key, note["rows"]) for id_ in parts.get(name, ())]
        records.append(
            ImportRecord(key, note["file"], rejected, ids, note["left_out_ids"], note["digest"])
        )
    return records


def import_exclusions(store: ArticleStore) -> list[Rejection]:
    return [row for record in read_imports(store, with_ids=False) for row in record.rejected]


def record_imports(
    store: ArticleStore,
    earlier: Sequence[ImportRecord],
    new: Sequence[ImportRecord],
    corrected: Mapping[str, str],
    unrecorded: Collection[str],
    afresh: Collection[str],
) -> None:
    """Add the `new` records, and drop from the `earlier` ones what these repeat.

    `corrected` maps replaced ids to their successors. `unrecorded` are the stored articles that no
    record lists. `afresh` are the files whose earlier articles had all been removed.
    """
    after: dict[str, ImportRecord | None] = {}
    for old in earlier:
        rejected = [] if old.file in afresh else old.rejected
        after[old.key] = replace(_with_successors(old, corrected), rejected=rejected)
    for record in new:
        ids = record.articles | set(record.left_out_ids)
        seen_before = not ids.isdisjoint(unrecorded)
        for key, kept in after.items():
            if kept is not None:
                after[key] = _what_remains(kept, record, ids, seen_before)
    after |= {record.key: record for record in new}
    before = {old.key: old for old in earlier}
    changed = {key: record for key, record in after.items() if record != before.get(key)}
    # A record is written after its ids, and deleted before them.
    store.write_notes(_IDS, {n: ids for r in changed.values() if r for n, ids in _parts(r).items()})
    store.write_notes(_RECORDS, {key: record and _note(record) for key, record in changed.items()})
    dropped = [before[key] for key, record in changed.items() if record is None]
    store.write_notes(_IDS, {name: None for record in dropped for name in _parts(record)})


def _with_successors(record: ImportRecord, corrected: Mapping[str, str]) -> ImportRecord:
    if record.ids is None:
        return record
    ids = [None if id_ is None else corrected.get(id_, id_) for id_ in record.ids]
    return replace(record, ids=ids)


def _what_remains(
    old: ImportRecord, new: ImportRecord, new_ids: set[str], seen_before: bool
) -> ImportRecord | None:
    """A newer copy of a file, under any name, takes over its exclusions. Another batch does not."""
    same_name, articles = old.file == new.file, old.articles
    if same_name and articles <= new.articles:
        return None
    shared = len(new_ids & {*articles, *old.left_out_ids})
    # Under the same name, a file that was cut down is a newer copy too.
    if shared > len(articles) / 2 or (same_name and shared > len(new_ids) / 2):
        return replace(old, rejected=[])
    if shared or (not old.ids and seen_before):
        repeated = {_place_and_cause(new, row) for row in new.rejected}
        return replace(
            old,
            rejected=[row for row in old.rejected if _place_and_cause(old, row) not in repeated],
        )
    return old


def _place_and_cause(record: ImportRecord, row: Rejection) -> tuple[str, str]:
    where, reason = row
    return where.removeprefix(Path(record.file).name), reason.cause


def _note(record: ImportRecord) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "file": record.file,
        "digest": record.file_digest,
        "rows": len(record.ids or ()),
        "left_out_ids": record.left_out_ids,
        "rejected": record.rejected,
    }


def _parts(record: ImportRecord) -> dict[str, list[str | None]]:
    """The ids are split over several notes, because MongoDB limits a document's size."""
    ids = record.ids or []
    return {
        name: ids[at : at + _IDS_PER_NOTE] for name, at in _part_names(record.key, len(ids)).items()
    }


def _part_names(key: str, rows: int) -> dict[str, int]:
    return {f"{key} {at}": at for at in range(0, rows, _IDS_PER_NOTE)}
