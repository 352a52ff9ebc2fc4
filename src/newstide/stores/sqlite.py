"""Articles in one SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from newstide.errors import NewstideError, refuse_newer
from newstide.stores.articles import ARTICLE, CATALOGUE, FORMAT, REVISION

# The catalogue is one JSON object a row, which Polars decodes far faster than Python builds
# tuples. Texts stand apart, so that listing articles reads none of them. They travel as bytes,
# since both sides hold UTF-8.
_TABLES = f"""
PRAGMA page_size = 16384;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS articles (id TEXT PRIMARY KEY, fields TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS texts (id TEXT PRIMARY KEY, text TEXT);
CREATE TABLE IF NOT EXISTS notes (kind TEXT, key TEXT, value TEXT, PRIMARY KEY (kind, key));
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_AMONG = "WHERE id IN (SELECT value FROM json_each(?))"


class SqliteArticles:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, ids: Sequence[str] | None = None, with_text: bool = False) -> pl.DataFrame:
        query = (
            "SELECT CAST(fields AS BLOB), CAST(text AS BLOB) FROM articles JOIN texts USING (id)"
        )
        if not with_text:
            query = "SELECT CAST(fields AS BLOB) FROM articles"
        if ids is not None:
            query += f" {_AMONG}"
        with self._transaction() as database:
            rows = database.execute(
                query, [] if ids is None else [json.dumps(list(ids))]
            ).fetchall()
        frame = pl.read_ndjson(b"\n".join([row[0] for row in rows]), schema=CATALOGUE).rechunk()
        if not with_text:
            return frame
        texts = pl.Series([row[1] for row in rows], dtype=pl.Binary).cast(pl.String)
        return frame.with_columns(text=texts).select(ARTICLE.names())

    def write(self, articles: pl.DataFrame) -> None:
        fields = articles.select("id", fields=pl.struct(CATALOGUE.names()).struct.json_encode())
        texts = articles.select("id", pl.col("text").cast(pl.Binary))
        with self._transaction() as database:
            database.executemany("REPLACE INTO articles VALUES (?, ?)", fields.iter_rows())
            if len(articles):
                _revise(database)
            database.executemany(
                "REPLACE INTO texts VALUES (?, CAST(? AS TEXT))", texts.iter_rows()
            )

    def delete(self, ids: Sequence[str]) -> None:
        with self._transaction() as database:
            database.execute("PRAGMA secure_delete = ON")  # or the texts stay in the file
            for table in ("articles", "texts"):
                database.execute(f"DELETE FROM {table} {_AMONG}", [json.dumps(list(ids))])
            _revise(database)

    def revision(self) -> str:
        if not self.notes(REVISION):
            with self._transaction() as database:
                _revise(database)
        return str(self.notes(REVISION)[REVISION])

    def count(self) -> int:
        if not self.path.exists():
            return 0
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM articles").fetchone()[0])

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
                (version,) = database.execute("PRAGMA user_version").fetchone()
                refuse_newer(self.path, version, FORMAT)
                if version == 0:
                    database.executescript(_TABLES)
                with database:
                    yield database
        except sqlite3.DatabaseError as error:
            raise NewstideError(
                f"The article store {self.path} failed: {error}. Free some disk space or restore "
                "the file from a backup, as that says, then run the command again."
            ) from error


def _revise(database: sqlite3.Connection) -> None:
    row = [REVISION, REVISION, json.dumps(uuid4().hex)]
    database.execute("REPLACE INTO notes VALUES (?, ?, ?)", row)
    database.execute(f"PRAGMA user_version = {FORMAT}")
