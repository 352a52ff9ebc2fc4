"""What is particular to the SQLite store: its snapshots, compressed texts and older formats."""

import random
import sqlite3
from contextlib import closing

import polars as pl
import pytest
import zstandard
from polars.testing import assert_frame_equal

from newstide.errors import NewstideError
from newstide.stores import sqlite
from newstide.stores.articles import CATALOGUE, complete
from newstide.stores.extra import pack
from newstide.stores.sqlite import SqliteArticles

OLD_TABLES = """
CREATE TABLE articles (id TEXT PRIMARY KEY, fields TEXT NOT NULL);
CREATE TABLE texts (id TEXT PRIMARY KEY, text TEXT);
CREATE TABLE notes (kind TEXT, key TEXT, value TEXT, PRIMARY KEY (kind, key));
INSERT INTO notes VALUES ('checkpoint', 'harbour', '7');
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_SNAPSHOT_ARTICLES", 4)
    return SqliteArticles(tmp_path / "articles.sqlite")


def made(ids, **columns):
    return complete(pl.DataFrame({"id": list(ids), "origin": "import", **columns}))


def execute(store, statement):
    with closing(sqlite3.connect(store.path)) as database, database:
        return database.execute(statement).fetchall()


def stored_as(store, version, articles):
    names = [name for name in CATALOGUE if version > 1 or name != "extra"]
    fields = articles.select("id", fields=pl.struct(names).struct.json_encode())
    with closing(sqlite3.connect(store.path)) as database, database:
        database.executescript(f"{OLD_TABLES} PRAGMA user_version = {version};")
        database.executemany("INSERT INTO articles VALUES (?, ?)", fields.rows())
        database.executemany("INSERT INTO texts VALUES (?, ?)", articles["id", "text"].rows())


def test_the_catalogue_agrees_with_a_dict_through_any_writes_and_deletions(store):
    rng, expected = random.Random(0), {}
    for step in range(60):
        ids = rng.choices("abcdefghijklmnop", k=rng.randint(1, 6))
        if step % 10 == 9:
            store.delete(ids)
            expected = {id_: title for id_, title in expected.items() if id_ not in ids}
        else:
            titles = [f"{step}.{at}" for at in range(len(ids))]
            store.write(made(ids, title=titles))
            expected |= zip(ids, titles, strict=True)
        assert sorted(store.read()["id", "title"].rows()) == sorted(expected.items())
        assert sorted(store.read_columns(["title"])["title"]) == sorted(expected.values())
    ((held,),) = execute(store, "SELECT sum(articles) FROM snapshots")
    assert len(expected) - 4 < held <= 1.5 * len(expected)


def test_a_deleted_article_leaves_no_trace_in_a_snapshot(store):
    store.write(made("abcd", title=["Xyzzy quince", "b", "c", "d"]))
    assert store.path.read_bytes().count(b"Xyzzy quince") == 2
    store.delete(["a"])
    assert b"Xyzzy" not in store.path.read_bytes()


def connecting(monkeypatch, prepare):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *to, **how: prepare(connect(*to, **how)))


def test_nor_in_the_pages_that_earlier_writes_left(store, monkeypatch):
    """Some systems' SQLite blanks such pages by default, and others' does not."""
    connecting(monkeypatch, lambda opened: opened.execute("PRAGMA secure_delete = 0").connection)
    text = random.Random(0).randbytes(50_000).hex()
    for replacing in (text, "Withdrawn"):
        store.write(made("a", text=[replacing]))
    store.delete(["a"])
    assert zstandard.compress(text.encode(), 1)[30_000:30_020] not in store.path.read_bytes()


def test_an_edit_made_with_another_program_is_seen(store):
    store.write(made("abcd", title=list("abcd")))
    revision = store.revision()
    execute(store, "UPDATE articles SET fields = json_set(fields, '$.title', 'new')")
    assert set(store.read()["title"]) == {"new"}
    assert store.revision() != revision


def test_a_damaged_text_is_an_error(store):
    store.write(made("a", text=["The harbour froze."]))
    store.path.write_bytes(store.path.read_bytes().replace(b"froze", b"thaws"))
    with pytest.raises(NewstideError, match="restore the file from a backup"):
        store.read(with_text=True)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_store_opens_whole_and_shrinks(store, version):
    texts = ["Zürich’s lake. " * 50_000, None, "", "a\0b", "short"]
    countries = pack(pl.DataFrame({"country": ["Peru" if version > 1 else None] * 5}), 5)
    stored_as(store, version, articles := made("abcde", text=texts, extra=countries))
    before = store.path.stat().st_size
    assert_frame_equal(store.read(with_text=True).sort("id"), articles)
    assert_frame_equal(store.read().sort("id"), articles.drop("text"))
    assert store.notes("checkpoint") == {"harbour": 7}
    assert execute(store, "PRAGMA user_version") == [(sqlite.FORMAT,)]
    assert store.path.stat().st_size < before / 4


def test_a_migration_that_fails_leaves_the_older_store_as_it_was(store, monkeypatch):
    def no_room(database):
        raise sqlite3.OperationalError("database or disk is full")

    stored_as(store, 2, articles := made("ab", text=["one", "two"]))
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "_take_snapshots", no_room)
        with pytest.raises(NewstideError, match="disk is full"):
            store.count()
    assert execute(store, "SELECT text FROM texts ORDER BY id") == [("one",), ("two",)]
    assert_frame_equal(store.read(with_text=True).sort("id"), articles)


def test_a_store_that_could_not_shrink_works_and_shrinks_later(store, monkeypatch, caplog):
    def without_vacuum(opened):
        statements = []
        opened.set_trace_callback(statements.append)
        opened.set_progress_handler(lambda: "VACUUM" in statements and not statements.clear(), 1)
        return opened

    stored_as(store, 1, articles := made("ab", text=["The harbour froze. " * 9000, "two"]))
    with monkeypatch.context() as patch:
        connecting(patch, without_vacuum)
        assert_frame_equal(store.read(with_text=True).sort("id"), articles)
    assert caplog.text.count("could not be made smaller") == 1
    assert b"froze. The harbour" in store.path.read_bytes()
    assert SqliteArticles(store.path).count() == 2
    assert b"froze. The harbour" not in store.path.read_bytes()
