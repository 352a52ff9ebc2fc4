"""One contract for every article store, and what is particular to MongoDB."""

import asyncio
import json
import shutil
import signal
import sqlite3
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import polars as pl
import pymongo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from newstide import Study
from newstide.errors import NewstideError, OutageError
from newstide.stores.article_urls import open_articles
from newstide.stores.articles import ARTICLE, CATALOGUE, complete
from newstide.stores.extra import pack
from newstide.stores.files import claim
from support.corpus import news
from support.mongo import mongod
from support.processes import NEWSTIDE, free_port, newstide, running, wait_until
from support.studies import SETTINGS, build_study, new_study

PASSWORD = "hunter2xyz"


def made(ids, **columns):
    given = pl.DataFrame({"id": pl.Series(ids, dtype=pl.String), **columns})
    return complete(given.with_columns(origin=pl.lit("import")))


def opened(url, folder):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    return open_articles(url, folder / "data")


def ids_of(store):
    return sorted(store.read()["id"])


@pytest.fixture(params=["sqlite", "mongodb"])
def url(request):
    return request.getfixturevalue("mongo_url") if request.param == "mongodb" else None


@pytest.fixture
def store(url, tmp_path):
    return opened(url, tmp_path / "study")


def test_an_empty_store_has_the_columns(store):
    store.write(made([]))
    assert store.read().schema == CATALOGUE
    assert store.read(["a"], with_text=True).schema == ARTICLE
    assert store.read().is_empty()
    assert store.notes("any") == {}


def test_some_columns_are_read_alone(store):
    store.write(made(["a", "b"], date=[date(2001, 9, 11), None], title=["One", "Two"]))
    assert set(store.read_columns(["date", "id"]).rows()) == {(date(2001, 9, 11), "a"), (None, "b")}


def test_every_value_comes_back_unchanged(store, url, tmp_path):
    articles = made(
        ["", "$where", "007", "a.b", "日本 '\"\\"],
        date=[date(1789, 4, 30), None, date(2001, 9, 11), date(1000, 1, 1), None],
        title=["=1+1", None, "", "nul\0byte", "😀"],
        tags=[["a", "$b"], [], None, ["é"], None],
        extra=pack(pl.DataFrame({"$a.b": ["1", None, None, "é", None], "_id": list("vw yz")}), 5),
        text=["one two", None, "", "one two", "line\r\nbreak\0 😀"],
    )
    store.write(articles)
    again = opened(url, tmp_path / "study")
    assert_frame_equal(again.read(with_text=True).sort("id"), articles)
    assert_frame_equal(again.read().sort("id"), articles.drop("text"))


def test_reads_only_the_ids_asked_for_once_each(store):
    store.write(made(["a", "b", "c"], text=["A", "B", "C"]))
    found = store.read(["c", "missing", "a", "a"], with_text=True).sort("id")
    assert found.select("id", "text").rows() == [("a", "A"), ("c", "C")]
    assert store.read([]).is_empty()


def test_a_write_replaces_the_whole_article_and_no_other(store):
    store.write(made(["a", "b"], title=["old", "old"], text=["same", "same"]))
    store.write(made(["a", "a", "c"], section=["first", "last", None]))
    found = store.read(with_text=True).sort("id").select("title", "section", "text")
    assert found.rows() == [(None, "last", None), ("old", None, "same"), (None, None, None)]


def test_deleting_leaves_every_other_article_whole(store):
    assert store.count() == 0
    store.write(made(["a", "b", "c", "d"], text=["shared", "shared", "secret", None]))
    store.delete(["a", "c", "d", "missing"])
    store.delete([])
    assert store.read(with_text=True).select("id", "text").rows() == [("b", "shared")]
    assert store.count() == 1


def test_a_deleted_text_is_gone_from_the_store(store, url):
    store.write(made(["a", "b"], text=["secret", "public"]))
    store.delete(["a"])
    if url:
        with pymongo.MongoClient(url) as client:
            database = client.get_database()
            texts = database[database.studies.find_one()["_id"] + ".texts"]
            assert texts.distinct("text") == ["public"]
    else:
        assert b"secret" not in store.path.read_bytes()


def test_words_that_the_release_stored_are_counted_again(url, tmp_path):
    study = new_study(tmp_path, f'[store]\narticles = "{url}"\n' if url else "")
    articles = made(["en", "zh"], text=["two words", "港口今天关闭。"])
    open_articles(url, claim(tmp_path / "data")).write(
        articles.with_columns(words=pl.Series([2, 1]))
    )
    assert study.export("articles", with_text=True).select("words", "text").rows() == [
        (2, "two words"),
        (6, "港口今天关闭。"),
    ]


def test_many_articles_and_a_very_long_one(store):
    ids = [f"{number:05}" for number in range(21_000)]
    articles = made(ids, text=["😀" * 5_000_000, *ids[1:]])
    store.write(articles)
    assert_frame_equal(store.read(ids, with_text=True).sort("id"), articles)


def test_notes_are_kept_by_kind_replaced_and_deleted(store):
    odd = {"$set": {"a.b": [1, 2.5, None, "é"]}, "big": 2**70}
    store.write_notes("one", {"b": odd, "a": 1, "gone": 1, "zero": 0})
    store.write_notes("two", {"a": "other"})
    store.write_notes("one", {"a": [], "gone": None, "never there": None})
    store.write_notes("one", {})
    assert list(store.notes("one").items()) == [("a", []), ("b", odd), ("zero", 0)]
    assert store.notes("two") == {"a": "other"}


def test_two_studies_with_one_url_do_not_mix(url, tmp_path):
    first, second = opened(url, tmp_path / "a" / "study"), opened(url, tmp_path / "b" / "study")
    first.write(made(["x"]))
    first.write_notes("kind", {"key": 1})
    second.write(made(["y"]))
    assert (ids_of(first), ids_of(second), second.notes("kind")) == (["x"], ["y"], {})


def test_a_moved_study_keeps_its_articles_and_a_copy_goes_its_own_way(store, url, tmp_path):
    store.write(made(["x"], text=["kept"]))
    store.write_notes("kind", {"key": 1})
    (tmp_path / "study").rename(tmp_path / "moved")
    moved = opened(url, tmp_path / "moved")
    assert ids_of(moved) == ["x"]
    copy = opened(url, shutil.copytree(tmp_path / "moved", tmp_path / "copy"))
    copy.write(made(["y"]))
    assert (ids_of(moved), ids_of(copy)) == (["x"], ["x", "y"])
    assert copy.read(["x"], with_text=True)["text"][0] == "kept"
    assert copy.notes("kind") == {"key": 1}


def test_works_inside_a_running_event_loop(store):
    async def use(id_):
        store.write(made([id_]))
        return ids_of(store)

    assert [asyncio.run(use("a")), asyncio.run(use("b"))] == [["a"], ["a", "b"]]


def test_works_from_many_threads(store, url, tmp_path):
    def use(number):
        mine = store if number % 2 else opened(url, tmp_path / "study")
        mine.write(made([f"{number:02}"], text=["shared by all"]))
        mine.write_notes("kind", {str(number): number})
        return mine.read([f"{number:02}"], with_text=True)["text"][0]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(use, range(24))) == {"shared by all"}
    assert (len(ids_of(store)), len(store.notes("kind"))) == (24, 24)


def test_the_revision_changes_with_the_articles_alone(store):
    seen = [store.revision()]
    store.write(made([]))
    store.write_notes("any", {"key": 1})
    assert store.revision() == seen[0]
    store.write(made(["a"]))
    seen.append(store.revision())
    store.delete(["a"])
    assert len({*seen, store.revision()}) == 3


def test_a_mongodb_of_format_1_opens_whole_and_is_stamped_when_written_to(mongo_url, tmp_path):
    opened(mongo_url, tmp_path).write(old := made(["a"], text=["one"]))
    with pymongo.MongoClient(mongo_url) as client:
        studies = client.get_database()["studies"]
        studies.update_many({}, {"$set": {"format": 1}})
        again = opened(mongo_url, tmp_path)
        assert_frame_equal(again.read(with_text=True), old)
        assert studies.find_one()["format"] == 1
        again.write(new := made(["b"], extra=pack(pl.DataFrame({"country": ["Peru"]}), 1)))
        assert_frame_equal(again.read(with_text=True).sort("id"), pl.concat([old, new]))
        # A release that would drop the user's columns must refuse the store.
        assert studies.find_one()["format"] == 2


def test_a_newer_format_is_refused(store, url, tmp_path):
    store.write(made(["a"]))
    if url:
        with pymongo.MongoClient(url) as client:
            client.get_database()["studies"].update_many({}, {"$set": {"format": 99}})
    else:
        with closing(sqlite3.connect(store.path)) as database:
            database.execute("PRAGMA user_version = 99")
    with pytest.raises(NewstideError, match="format version 99"):
        opened(url, tmp_path / "study").read()


def test_two_databases_do_not_mix(mongo_url, tmp_path):
    opened(mongo_url, tmp_path).write(made(["x"]))
    opened(f"{mongo_url}_other", tmp_path).write(made(["y"]))
    assert ids_of(opened(mongo_url, tmp_path)) == ["x"]
    assert ids_of(opened(f"{mongo_url}_other", tmp_path)) == ["y"]


def test_a_study_that_lost_its_data_folder_is_told_how_to_take_over(mongo_url, tmp_path, caplog):
    opened(mongo_url, tmp_path).write(made(["x"]))
    record = tmp_path / "data" / "mongodb.json"
    name = json.loads(record.read_text())["name"]
    shutil.rmtree(tmp_path / "data")
    assert ids_of(opened(mongo_url, tmp_path)) == []
    assert name in caplog.text
    record.write_text(json.dumps(json.loads(record.read_text()) | {"name": name}))
    assert ids_of(opened(mongo_url, tmp_path)) == ["x"]


def test_a_study_on_mongodb_equals_one_on_sqlite(mongo_url, built, tmp_path):
    settings = f'{SETTINGS}[store]\narticles = "{mongo_url}"\n'
    study = build_study(tmp_path / "on mongo", news(), settings)
    assert not (study.folder / "data" / "articles.sqlite").exists()
    for table in ("articles", "timeline"):
        assert_frame_equal(study.export(table), built.export(table))


@pytest.mark.parametrize(
    "written",
    [
        "mongodb://me:{password}@{host}/db",
        "mongodb://me:{password}@x@{host}/db",
        "mongodb://me:{password}%zz@{host}/db",
        "mongodb://127.0.0.1:{port}/{password}@{host}/db",
        "mongodb://me:{password}@{host}/db?nonsense={password}",
        "mongodb://me:{password}@{host}/db?authMechanism={password}",
        "mongodb://me:{password}",
        "mongo://me:{password}@{host}/db",
    ],
)
def test_no_error_shows_the_password(written, mongo_server, tmp_path, recwarn, caplog):
    host = mongo_server.removeprefix("mongodb://")
    url = written.format(password=PASSWORD, host=host, port=host.partition(":")[2])
    with pytest.raises(NewstideError, match=r"\[store\]") as failure:
        opened(url, tmp_path).read()
    said = [*traceback.format_exception(failure.value), *(str(w.message) for w in recwarn)]
    assert PASSWORD not in "".join([*said, caplog.text])


def test_the_password_may_come_from_the_environment(mongo_url, tmp_path, monkeypatch):
    with pymongo.MongoClient(mongo_url) as client:
        client.get_database().command("createUser", "me", pwd=PASSWORD, roles=["readWrite"])
    url = mongo_url.replace("://", "://me@")
    monkeypatch.setenv("NEWSTIDE_MONGODB_PASSWORD", "wrong")
    with pytest.raises(NewstideError, match="refused the user or the password") as refusal:
        opened(url, tmp_path).read()
    assert not isinstance(refusal.value, OutageError)
    monkeypatch.setenv("NEWSTIDE_MONGODB_PASSWORD", PASSWORD)
    opened(url, tmp_path).write(made(["x"]))
    assert ids_of(opened(url, tmp_path)) == ["x"]


@pytest.mark.server
def test_a_server_that_is_away_or_drops_the_connection_is_an_outage(tmp_path):
    url = f"mongodb://127.0.0.1:{(port := free_port())}/news"
    with pytest.raises(OutageError, match="cannot be reached"):
        opened(f"{url}?serverSelectionTimeoutMS=50", tmp_path).read()
    with (
        mongod(tmp_path, port, "--setParameter", "enableTestCommands=1"),
        pymongo.MongoClient(url) as client,
    ):
        store = opened(url, tmp_path)
        store.write(made(["x"]))
        drop = {"failCommands": ["find"], "closeConnection": True}
        client.admin.command("configureFailPoint", "failCommand", mode="alwaysOn", data=drop)
        with pytest.raises(OutageError):
            store.read()
        client.admin.command("configureFailPoint", "failCommand", mode="off")
        assert ids_of(store) == ["x"]


@pytest.mark.server
def test_a_server_killed_in_mid_write_loses_nothing(tmp_path):
    server_url = f"mongodb://127.0.0.1:{(port := free_port())}/news"
    url = server_url.replace("://", f"://me:{PASSWORD}@") + "?serverSelectionTimeoutMS=3000"
    study = new_study(tmp_path / "study", f'[store]\narticles = "{url}"\n')
    ids = [f"{number:05}" for number in range(12_000)]
    everything = pl.DataFrame({"id": ids, "text": [f"Text {id_}." for id_ in ids]})
    everything[:100].write_csv(tmp_path / "first.csv")
    everything[100:].write_csv(tmp_path / "second.csv")
    second = ["import", tmp_path / "second.csv", "--study", study.folder]

    def stored():
        return (
            Study(study.folder).export("articles", with_text=True).select("id", "text").sort("id")
        )

    with (
        mongod(tmp_path, port, "--setParameter", "enableTestCommands=1") as server,
        pymongo.MongoClient(server_url) as client,
    ):
        client.news.command("createUser", "me", pwd=PASSWORD, roles=["readWrite"])
        newstide("import", tmp_path / "first.csv", "--study", study.folder)
        # The first batch's texts and articles and the second's texts get through; then it hangs.
        hang = {"failCommands": ["insert"], "blockConnection": True, "blockTimeMS": 600_000}
        client.admin.command("configureFailPoint", "failCommand", mode={"skip": 3}, data=hang)
        with running([*NEWSTIDE, *second], log := tmp_path / "import.log") as importing:
            texts = client.news[client.news.studies.find_one()["_id"] + ".texts"]
            wait_until(lambda: texts.count_documents({}) == len(ids), "the last texts")
            server.send_signal(signal.SIGKILL)
            assert importing.wait(180) == 1
    said = log.read_text()
    assert f"127.0.0.1:{port} cannot be reached" in said
    assert "Traceback" not in said
    assert PASSWORD not in said

    with (
        mongod(tmp_path, port),
        pymongo.MongoClient(server_url, serverSelectionTimeoutMS=180_000) as client,
    ):
        client.admin.command("ping")
        assert_frame_equal(stored(), everything[:10_100])
        newstide(*second)
        assert_frame_equal(stored(), everything)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text("aéж \t\n\u2003\u3000\x85"), min_size=1))
def test_words_are_counted_as_python_splits_them(texts):
    counted = complete(pl.DataFrame({"text": texts}))["words"]
    assert counted.to_list() == [len(text.split()) for text in texts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("他说：“港口，今天关闭。”", 8),
        ("iPhone 15发布", 4),
        ("サーバーが停止", 5),
        ("ท่าเรือปิดวันนี้", 4),
        ("བོད་སྐད་ཡིག།", 3),
        ("항구가 오늘 문을 닫았다", 4),
    ],
)
def test_words_are_counted_in_scripts_without_spaces(text, words):
    assert complete(pl.DataFrame({"text": ["a b", text, None]}))["words"].to_list() == [2, words, 0]
