"""Read and write topics.csv in a form that survives a spreadsheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.spreadsheet import to_csv
from newstide.files.tables import name_columns, read_table
from newstide.topics.curation import KINDS, Entry, same_subject

TOPICS_FILE, UNMATCHED_FILE = "topics.csv", "unmatched-names.csv"
SCHEMA = pl.Schema(
    {
        "topic": pl.Int64(),
        "name": pl.String(),
        "keep": pl.Boolean(),
        "kind": pl.String(),
        "merge_into": pl.Int64(),
        "terms": pl.String(),
        "suggestion": pl.String(),
        "auto_name": pl.String(),
        "auto_kind": pl.String(),
    }
)
# Each row names the version that it was written from, so sorting or deleting rows loses nothing.
REVISION = "auto_revision"
FORCE = "mine"  # in that column, it makes the row stand as it is in the file
_HEADERS = {name: [name] for name in (*SCHEMA, REVISION)}
_KEEP = dict.fromkeys(["", "true", "yes", "y", "1", "keep", "wahr", "vrai", "verdadero"], True)
_KEEP |= dict.fromkeys(["false", "no", "n", "0", "drop", "falsch", "faux", "falso"], False)
# A spreadsheet would save "9/11" as a date and "007" as 7, so they are marked as a formula is.
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\w*"
_VALUE = rf"(?i:'*(?:true|false|(?:[($€£.]|{_MONTH}\W+)?\d(?:[\d\W]|e|[ap]m|{_MONTH})*))$"
_TEXT_COLUMNS = ("name", "auto_name", "terms")


@dataclass(frozen=True)
class Sheet:
    """A topics.csv as it was saved."""

    rows: list[Entry]
    columns: list[str]
    stamps: list[str]  # each row's revision
    is_foreign: bool = False  # it came from another study, so its ids have been removed

    @property
    def revision(self) -> str:
        """The commonest stamp. It is empty if there is none, and `FORCE` if every row says so."""
        counts = Counter(self.stamps)
        stamps = [stamp for stamp, _ in counts.most_common() if stamp not in ("", FORCE)]
        return next(iter(stamps), FORCE if counts.keys() == {FORCE} else "")

    @property
    def forced_topics(self) -> list[int]:
        """The topics whose rows stand as they are, whatever has changed elsewhere."""
        rows = zip(self.rows, self.stamps, strict=True)
        return [row.topic for row, stamp in rows if stamp == FORCE and row.topic is not None]

    def completed(self, base: Sequence[Entry]) -> list[Entry]:
        """Return the rows, with those rows and built-in columns of `base` that were deleted."""
        missing = {row.topic: row for row in base if row.topic is not None}
        rows = []
        for row in self.rows:
            if row.topic in missing and same_subject(row, missing[row.topic]):
                was = missing.pop(row.topic)
                absent = [name for name in SCHEMA if name not in self.columns]
                blank = [n for n in ("terms", "auto_name", "auto_kind") if not getattr(row, n)]
                row = replace(row, **{name: getattr(was, name) for name in (*absent, *blank)})
            rows.append(row)
        return [*rows, *missing.values()]


def as_table(entries: Sequence[Entry]) -> pl.DataFrame:
    own = {name: pl.String for entry in entries for name in entry.own_columns}
    rows = [{**asdict(entry), **entry.own_columns} for entry in entries]
    return pl.DataFrame(rows, {**SCHEMA, **own})


def as_bytes(entries: Sequence[Entry], revision: str | None = None) -> bytes:
    table = as_table(entries).with_columns(pl.col(pl.String).replace("", None))
    table = table.with_columns(pl.col(_TEXT_COLUMNS).str.replace(f"^{_VALUE}", "'$0"))
    if revision:
        table.insert_column(len(SCHEMA), pl.lit(revision).alias(REVISION))
    text = to_csv(table)
    # Without the byte-order mark, Excel garbles accents.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def read_entries(path: Path) -> list[Entry]:
    return _parse(path).rows


def read_sheet(path: Path) -> Sheet:
    """Read topics.csv, in which a topic has at most one row."""
    sheet = _parse(path)
    for topic, rows in Counter(row.topic for row in sheet.rows).items():
        if rows > 1 and topic is not None:
            raise NewstideError(f"{path} has {rows} rows for topic {topic}. Keep one of them.")
    return sheet


def _parse(path: Path) -> Sheet:
    if not path.exists():
        return Sheet([], [], [])
    table = read_table(path, SCHEMA.names(), options=False)
    for place, reason in table.rejected:
        raise NewstideError(
            f"{path}, {place}: {reason}. Put quotes around text that has a comma, or delete the "
            "line if it was cut short."
        )
    ours = {column: name for name, column in name_columns(table.rows.columns, _HEADERS, {}).items()}
    rows = [
        {
            ours.get(column, column): cell.replace("\u00a0", " ").strip()
            for column, cell in row.items()
        }
        for row in table.rows.iter_rows(named=True)
    ]
    for row in rows:
        row |= {name: row[name][1:] for name in _TEXT_COLUMNS if _is_marked(row.get(name, ""))}
    if rows and "topic" not in rows[0]:
        raise NewstideError(f"{path} has no `topic` column. Its header is: {', '.join(SCHEMA)}.")
    entries = []
    for place, row in zip(table.places, rows, strict=True):
        try:
            entries.append(_entry(row, rows))
        except ValueError as error:
            raise NewstideError(f"{path}, {place}: {error}.") from None
    columns = [ours.get(column, column) for column in table.rows.columns]
    return Sheet(entries, columns, [row.get(REVISION, "").casefold() for row in rows])


def _is_marked(cell: str) -> bool:
    # Polars matches in linear time, where `re` could try each way to split a long cell.
    return cell.startswith("'") and pl.Series([cell]).str.contains(f"^'{_VALUE}").item()


def _entry(row: Mapping[str, str], rows: Sequence[Mapping[str, str]]) -> Entry:
    keep, kind, target = (row.get(name, "").casefold() for name in ("keep", "kind", "merge_into"))
    if keep not in _KEEP:
        raise ValueError(f"`keep` is {keep!r}; write true or false")
    if kind not in ("", *KINDS):
        raise ValueError(f"`kind` is {kind!r}; write {' or '.join(KINDS)}")
    if target and not target.isdecimal():
        named = [
            other
            for other in rows
            if other is not row and other.get("name", "").casefold() == target
        ]
        # Of rows that share a name, the one that is merged nowhere is meant.
        named = [other for other in named if not other["merge_into"]] or named
        target = named[0]["topic"] if len(named) == 1 else target
    return Entry(
        _topic_id(row["topic"], "topic"),
        row.get("name", ""),
        _KEEP[keep],
        kind,
        _topic_id(target, "merge_into"),
        row.get("terms", ""),
        row.get("suggestion", ""),
        row.get("auto_name", ""),
        row.get("auto_kind", ""),
        {name: cell for name, cell in row.items() if name not in _HEADERS},
    )


def _topic_id(cell: str, column: str) -> int | None:
    whole, _, fraction = cell.replace(",", ".").partition(".")
    if cell and not (whole.isdecimal() and len(whole) < 10 and not fraction.strip("0")):
        raise ValueError(f"`{column}` is {cell!r}; write a topic's number")
    return int(whole) if cell else None
