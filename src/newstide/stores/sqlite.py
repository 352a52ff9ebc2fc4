"""Articles in one SQLite file."""

import io
import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl
import zstandard

from newstide.errors import NewstideError, refuse_newer
from newstide.numeric.threads import streamed_map
from newstide.stores.articles import ARTICLE, CATALOGUE, REVISION

log = logging.getLogger(__name__)

FORMAT = 3  # 1 had no `extra`, which reads as null; 1 and 2 had plain texts and no snapshots

# An article's fields are one JSON object. Its text stands apart, as a Zstandard frame, so that
# listing articles reads none. A snapshot repeats the fields of a run of articles as Parquet, which
# loads ten times as fast. A replaced article gets a new number, and so comes after its old
# version; any other change to a row drops the snapshots.
_CHANGED = f"BEGIN DELETE FROM snapshots; DELETE FROM notes WHERE kind = '{REVISION}'; END"
_TABLES = (
    "CREATE TABLE articles "
    "(number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, fields TEXT NOT NULL)",
    "CREATE TABLE texts (id TEXT PRIMARY KEY, text BLOB)",
    "CREATE TABLE snapshots (last_number INTEGER PRIMARY KEY, articles INTEGER, parquet BLOB)",
    "CREATE TABLE IF NOT EXISTS notes (kind TEXT, key TEXT, value TEXT, PRIMARY KEY (kind, key))",
    f"CREATE TRIGGER deleted AFTER DELETE ON articles {_CHANGED}",
    f"CREATE TRIGGER updated AFTER UPDATE ON articles {_CHANGED}",
    f"PRAGMA user_version = {FORMAT}",
)
_AMONG = "WHERE id IN (SELECT value FROM json_each(?))"
_NEWEST = "FROM articles WHERE number > (SELECT coalesce(max(last_number), 0) FROM snapshots)"
_FIELDS = "CAST(fields AS BLOB)"  # both sides hold UTF-8
_VACUUM_DUE = "vacuum"  # the kind of a note
_SNAPSHOT_ARTICLES = 8192
_WRITTEN_AT_ONCE = 499  # an old SQLite takes 999 values in a statement


class SqliteArticles:
    def __init__(self, path: Path) -> None:
        self.path, self._is_opened = path, False

    def read(self, ids: Sequence[str] | None = None, with_text: bool = False) -> pl.DataFrame:
        if ids is None and not with_text:
            return self.read_columns(CATALOGUE.names())
        query = f"SELECT {_FIELDS} FROM articles"
        if with_text:
            query = f"SELECT {_FIELDS}, text FROM articles JOIN texts USING (id)"
        among, values = ("", []) if ids is None else (_AMONG, [json.dumps(list(ids))])
        with self._transaction() as database:
            rows = database.execute(f"{query} {among}", values).fetchall()
            if not with_text:
                return _catalogue(rows)
            texts = _decompressed(row[1] for row in rows)
        return _catalogue(rows).with_columns(text=texts).select(ARTICLE.names())

    def read_columns(self, names: Sequence[str]) -> pl.DataFrame:
        with self._transaction() as database:
            database.execute("BEGIN")
            count = _count(database)
            read = list(names if _held(database) == count else dict.fromkeys([*names, "id"]))
            snapshots = database.execute("SELECT parquet FROM snapshots ORDER BY last_number")
            parts = list(streamed_map(lambda row: pl.read_parquet(row[0], columns=read), snapshots))
            newest = database.execute(f"SELECT {_FIELDS} {_NEWEST} ORDER BY number").fetchall()
        frame = pl.concat([*parts, _catalogue(newest).select(read)])
        if len(frame) > count:
            frame = frame.filter(pl.col("id").is_last_distinct())
        return frame.select(names).rechunk()

    def write(self, articles: pl.DataFrame) -> None:
        def encoded(part: pl.DataFrame) -> tuple[list[str], list[str], list[bytes | None]]:
            fields = part.select(pl.struct(CATALOGUE.names()).struct.json_encode()).to_series()
            texts = map(_compressor(), part["text"].cast(pl.Binary).to_list())
            return part["id"].to_list(), fields.to_list(), list(texts)

        with self._transaction() as database:
            for ids, fields, texts in streamed_map(encoded, articles.iter_slices(_WRITTEN_AT_ONCE)):
                _replace(database, "articles (id, fields)", ids, fields)
                _replace(database, "texts", ids, texts)
            if len(articles):
                _revise(database)
                _take_snapshots(database)

    def delete(self, ids: Sequence[str]) -> None:
        with self._transaction() as database:
            for table in ("articles", "texts"):
                database.execute(f"DELETE FROM {table} {_AMONG}", [json.dumps(list(ids))])
            _revise(database)
            _take_snapshots(database)

    def revision(self) -> str:
        if not self.notes(REVISION):
            with self._transaction() as database:
                _revise(database)
        return str(self.notes(REVISION)[REVISION])

    def count(self) -> int:
        if not self.path.exists():
            return 0
        with self._transaction() as database:
            return _count(database)

    def notes(self, kind: str) -> dict[str, Any]:
        with self._transaction() as database:
            rows = database.execute("SELECT key, value FROM notes WHERE kind = ?", [kind])
            return {key: json.loads(value) for key, value in rows}

    def write_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        with self._transaction() as database:
            for key, value in notes.items():
                database.execute("DELETE FROM notes WHERE kind = ? AND key = ?", [kind, key])
                if value is not None:
                    row = [kind, key, json.dumps(value)]
                    database.execute("INSERT INTO notes VALUES (?, ?, ?)", row)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database:
                refuse_newer(self.path, version := _version(database), FORMAT)
                if version < FORMAT:
                    _set_up(database)
                if not self._is_opened:
                    self._is_opened = True
                    _vacuum_if_due(database, self.path)
                # Or a page that any write has left behind keeps a text that is removed later.
                database.execute("PRAGMA secure_delete = ON")
                with database:
                    yield database
        except (sqlite3.DatabaseError, zstandard.ZstdError) as error:
            raise NewstideError(
                f"The article store {self.path} failed: {error}. Free some disk space or restore "
                "the file from a backup, as that says, then run the command again."
            ) from error


def _replace(database: sqlite3.Connection, table: str, ids: list[str], values: list[Any]) -> None:
    """One statement, since `executemany` would wait for the GIL after every row."""
    pairs = list(chain.from_iterable(zip(ids, values, strict=True)))
    database.execute(f"REPLACE INTO {table} VALUES {', '.join(['(?, ?)'] * len(ids))}", pairs)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM articles").fetchone()[0])


def _held(database: sqlite3.Connection) -> int:
    """How many rows the snapshots and the newest articles have. Some may have been replaced."""
    query = f"SELECT (SELECT total(articles) FROM snapshots) + (SELECT count(*) {_NEWEST})"
    return int(database.execute(query).fetchone()[0])


def _set_up(database: sqlite3.Connection) -> None:
    """Make the tables, and move an older format's articles into them, in one transaction."""
    database.execute("PRAGMA page_size = 16384")
    with database:
        database.execute("BEGIN IMMEDIATE")
        if (version := _version(database)) == FORMAT:  # another process was first
            return
        for table in ("articles", "texts") if version else ():
            database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        for statement in _TABLES:
            database.execute(statement)
        if not version:
            return
        if database.execute("SELECT count(*) FROM old_articles").fetchone()[0] > _SNAPSHOT_ARTICLES:
            log.info("Compressing the stored articles. This happens once.")
        database.create_function("compressed", 1, _compressor())
        database.execute("INSERT INTO articles (id, fields) SELECT id, fields FROM old_articles")
        database.execute(
            "INSERT INTO texts SELECT id, compressed(CAST(text AS BLOB)) FROM old_texts"
        )
        database.execute("PRAGMA secure_delete = OFF")  # VACUUM leaves no free page
        for table in ("articles", "texts"):
            database.execute(f"DROP TABLE old_{table}")
        _take_snapshots(database)
        database.execute("INSERT INTO notes VALUES (?, ?, 'true')", [_VACUUM_DUE, _VACUUM_DUE])


def _vacuum_if_due(database: sqlite3.Connection, path: Path) -> None:
    """Rid the file of the older format's pages. If this is cut short, the next command does it."""
    if not database.execute("SELECT 1 FROM notes WHERE kind = ?", [_VACUUM_DUE]).fetchall():
        return
    try:
        database.execute("VACUUM")
        with database:
            database.execute("DELETE FROM notes WHERE kind = ?", [_VACUUM_DUE])
    except sqlite3.OperationalError as error:
        log.warning(
            f"{path} is whole, but could not be made smaller: {error}. The next command tries "
            "again, and needs room for a copy of it, there and in the temporary folder."
        )


def _compressor() -> Callable[[bytes | None], bytes | None]:
    compress = zstandard.ZstdCompressor(1, write_checksum=True).compress
    return lambda text: None if text is None else compress(text)


def _decompressed(frames: Iterable[bytes | None]) -> pl.Series:
    decompress = zstandard.ZstdDecompressor().decompress
    return pl.Series([frame and decompress(frame) for frame in frames], dtype=pl.Binary).cast(
        pl.String
    )


def _catalogue(rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    """The first value of each row is an article's fields."""
    return pl.read_ndjson(b"\n".join([row[0] for row in rows]), schema=CATALOGUE).rechunk()


def _take_snapshots(database: sqlite3.Connection) -> None:
    """Leave less than a snapshot's worth of the newest articles outside them."""
    query = f"SELECT count(*) {_NEWEST}"
    if database.execute(query).fetchone()[0] < _SNAPSHOT_ARTICLES:
        return
    if _held(database) > 1.5 * _count(database):
        database.execute("DELETE FROM snapshots")
    newest = database.execute(f"SELECT {_FIELDS}, number {_NEWEST} ORDER BY number")
    runs = iter(lambda: newest.fetchmany(_SNAPSHOT_ARTICLES), [])
    made = list(streamed_map(_snapshot, (rows for rows in runs if len(rows) == _SNAPSHOT_ARTICLES)))
    database.executemany("INSERT INTO snapshots VALUES (?, ?, ?)", made)


def _snapshot(rows: list[tuple[bytes, int]]) -> tuple[int, int, bytes]:
    _catalogue(rows).write_parquet(parquet := io.BytesIO(), compression="lz4", statistics=False)
    return rows[-1][1], len(rows), parquet.getvalue()


def _revise(database: sqlite3.Connection) -> None:
    row = [REVISION, REVISION, json.dumps(uuid4().hex)]
    database.execute("REPLACE INTO notes VALUES (?, ?, ?)", row)
