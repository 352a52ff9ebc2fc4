"""Articles in MongoDB. Only calls that Motor shares with PyMongo's async client are used.

A lone server has no transactions. A text is therefore stored first, under its digest, and then
the one document that points to it, so a write that is cut short leaves every article whole.
"""

import json
import logging
import os
import re
import warnings
import zlib
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import polars as pl
from motor.motor_asyncio import AsyncIOMotorClient, AsyncIOMotorCollection, AsyncIOMotorDatabase
from pymongo import ReplaceOne, errors

from newstide.background import wait_for
from newstide.errors import NewstideError, OutageError, refuse_newer
from newstide.stores.articles import ARTICLE, CATALOGUE, FORMAT, REVISION
from newstide.stores.mongo_names import FILE, study_name

log = logging.getLogger(__name__)

Document = dict[str, Any]
Database = AsyncIOMotorDatabase[Document]
Collection = AsyncIOMotorCollection[Document]
Result = TypeVar("Result")

PASSWORD_VARIABLE = "NEWSTIDE_MONGODB_PASSWORD"
_DEFAULTS = {"serverSelectionTimeoutMS": 10_000, "socketTimeoutMS": 300_000, "journal": True}
_BATCH = 10_000
_PLAIN_CHARACTERS = 1_000_000  # longer strings are compressed, to fit a 16 MiB document
_DUPLICATE_KEY, _NOT_ALLOWED = 11000, (13, 18)
_SHUTTING_DOWN = (91, 11600)
_STORED = pl.Schema({**CATALOGUE, "date": pl.String()})
_PARTS = ("articles", "texts", "notes")


class MongoArticles:
    def __init__(self, url: str, data: Path) -> None:
        self._url, self._data = url, data

    def read(self, ids: Sequence[str] | None = None, with_text: bool = False) -> pl.DataFrame:
        frames = self._run(_find, self._part("articles"), ids, _catalogue)
        frame = pl.concat([_catalogue([]), *frames], rechunk=True)
        if not with_text:
            return frame
        digests = frame["digest"].drop_nulls().to_list()
        texts = pl.concat([_texts([]), *self._run(_find, self._part("texts"), digests, _texts)])
        frame = frame.join(texts, "digest", "left")
        if frame["text"].null_count() > frame["digest"].null_count():
            raise NewstideError(f"{self._place} has lost texts. Restore it from a backup.")
        return frame.select(ARTICLE.names())

    def read_columns(self, names: Sequence[str]) -> pl.DataFrame:
        frames = self._run(_find, self._part("articles"), None, _catalogue, names)
        return pl.concat([_catalogue([]), *frames]).select(names).rechunk()

    def write(self, articles: pl.DataFrame) -> None:
        for batch in articles.iter_slices(_BATCH):
            self._revise()
            pairs = batch.select("digest", "text").drop_nulls().unique("digest").iter_rows()
            texts = [{"_id": digest, "text": _packed(text)} for digest, text in pairs]
            self._run(partial(_put, replace=False), self._part("texts"), texts)
            fields = batch.select(CATALOGUE.names()).cast({"date": pl.String}).rename({"id": "_id"})
            documents = [
                {name: value for name, value in row.items() if value is not None}
                for row in fields.unique("_id", keep="last").iter_rows(named=True)
            ]
            self._run(_put, self._part("articles"), documents)
            self._revise()

    def delete(self, ids: Sequence[str]) -> None:
        digests = set(self.read(ids)["digest"].drop_nulls())
        self._revise()
        self._run(_delete, self._part("articles"), ids)
        self._revise()
        if digests:  # a text stays while another article has the same
            self._run(_delete, self._part("texts"), list(digests.difference(self.read()["digest"])))

    def revision(self) -> str:
        if not self.notes(REVISION):
            self._revise()
        return str(self.notes(REVISION)[REVISION])

    def count(self) -> int:
        async def count(articles: Collection) -> int:
            return await articles.count_documents({}, hint="_id_")

        return self._run(count, self._part("articles"))

    def notes(self, kind: str) -> dict[str, Any]:
        async def find(notes: Collection) -> list[Document]:
            return await notes.find({"kind": kind}).to_list(None)

        found = sorted(self._run(find, self._part("notes")), key=lambda note: note["key"])
        return {note["key"]: json.loads(_unpacked(note["value"])) for note in found}

    def write_notes(self, kind: str, notes: Mapping[str, Any]) -> None:
        ids = {key: json.dumps([kind, key]) for key in notes}
        kept = [
            {"_id": ids[key], "kind": kind, "key": key, "value": _packed(json.dumps(value))}
            for key, value in notes.items()
            if value is not None
        ]
        self._run(_put, self._part("notes"), kept)
        self._run(_delete, self._part("notes"), [ids[key] for key in notes if notes[key] is None])

    def _revise(self) -> None:
        """Call this before a change, which may be cut short, and after it, for other readers."""
        self._run(_stamp, self._database, self._name)
        self.write_notes(REVISION, {REVISION: uuid4().hex})

    def _part(self, part: str) -> Collection:
        return self._database[f"{self._name}.{part}"]

    @cached_property
    def _database(self) -> Database:
        return _connect(self._url, os.environ.get(PASSWORD_VARIABLE), os.getpid())

    @cached_property
    def _name(self) -> str:
        name = study_name(self._data, self._start)
        refuse_newer(self._place, self._run(_format, self._database, name), FORMAT)
        return name

    @property
    def _place(self) -> str:
        hosts = re.split("[/?]", self._url.partition("://")[2].rpartition("@")[2])[0]
        return f"The MongoDB database {self._database.name} at {hosts}"

    def _start(self, name: str, original: str | None) -> None:
        if original:
            log.info("This study is a copy of another, so it gets its own copy of the articles.")
            self._run(_copy, self._database, original, name)
        elif others := self._run(_studies, self._database):
            log.warning(
                f"{self._place} also holds {', '.join(others[:10])}. This study's articles are "
                f"kept apart. To take over one of those, put it as `name` in {self._data / FILE}."
            )
        if not original and (self._data / "articles.sqlite").exists():
            log.warning(
                "Articles stored so far stay in data/articles.sqlite, and are not in MongoDB. "
                "Import or crawl them again, or take `articles` out of [store] to go back."
            )

    def _run(self, work: Callable[..., Coroutine[Any, Any, Result]], *arguments: Any) -> Result:
        try:
            return wait_for(work(*arguments))
        except (errors.PyMongoError, errors.DocumentTooLarge) as error:
            failure, cause = OutageError if _is_outage(error) else NewstideError, _cause(error)
        # Raised out here, so that no traceback carries the driver's own words.
        raise failure(f"{self._place} {cause}")


@cache
def _connect(url: str, password: str | None, _process: int) -> Database:
    """Each process has one pool. The driver's errors quote the URL, so none is passed on."""
    options: dict[str, Any] = {
        name: value for name, value in _DEFAULTS.items() if f"{name.lower()}=" not in url.lower()
    }
    if password:
        options["password"] = password

    async def connect() -> Database:
        client: AsyncIOMotorClient[Document] = AsyncIOMotorClient(url, **options)
        return client.get_default_database("newstide")

    # With a raw / or ? in it, the start of a password would be taken for the host and port.
    if not re.search("[/?].*@", url.partition("://")[2]):
        try:
            with warnings.catch_warnings(action="error", category=UserWarning):
                return wait_for(connect())
        except (errors.PyMongoError, ValueError, OSError, UserWarning):
            pass
    raise NewstideError(
        "`articles` under [store] is not a MongoDB URL that can be used. Check its host and "
        "options against mongodb://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, and "
        "percent-encode any of : / ? # @ % in the password and the options."
    )


def _is_outage(error: Exception) -> bool:
    """Whether the server is out of reach, dropped the connection or is shutting down."""
    if isinstance(error, errors.OperationFailure):
        return error.code in _SHUTTING_DOWN or error.has_error_label("RetryableWriteError")
    return isinstance(error, errors.ConnectionFailure)


def _cause(error: Exception) -> str:
    if isinstance(error, errors.DocumentTooLarge):
        return "takes documents of up to 16 MiB. Shorten the longest title or summary."
    if isinstance(error, errors.OperationFailure) and error.code in _NOT_ALLOWED:
        return (
            "refused the user or the password. Check them and `authSource` in `articles` under "
            "[store]; the user needs the readWrite role."
        )
    what = "cannot be reached"
    if isinstance(error, errors.OperationFailure):
        details = error.details or {}
        first = (details.get("writeErrors") or [details])[0]
        what = f"failed: {first.get('errmsg', type(error).__name__)[:200]}"
    elif not isinstance(error, errors.ConnectionFailure):
        what = f"failed ({type(error).__name__})"
    return (
        f"{what}. What was stored is safe. Check the server and `articles` under [store], then "
        "run the command again."
    )


async def _format(database: Database, name: str) -> int:
    if not (study := await database["studies"].find_one({"_id": name})):
        await database[f"{name}.notes"].create_index("kind")
        await _put(database["studies"], [study := {"_id": name, "format": FORMAT}])
    return int(study["format"])


async def _stamp(database: Database, name: str) -> None:
    await database["studies"].update_one({"_id": name}, {"$max": {"format": FORMAT}})


async def _studies(database: Database) -> list[str]:
    return sorted(await database["studies"].distinct("_id"))


async def _copy(database: Database, original: str, name: str) -> None:
    refuse_newer(f"The study {original} in MongoDB", await _format(database, original), FORMAT)
    for part in _PARTS:
        steps = [{"$out": f"{name}.{part}"}]
        await database.command("aggregate", f"{original}.{part}", pipeline=steps, cursor={})


async def _find(
    collection: Collection,
    ids: Sequence[str] | None,
    convert: Callable[[list[Document]], pl.DataFrame],
    fields: Sequence[str] | None = None,
) -> list[pl.DataFrame]:
    """Convert each batch as it comes, because documents take several times a frame's memory."""
    frames = []
    for query in [{}] if ids is None else _among(ids):
        cursor = collection.find(query, fields, batch_size=_BATCH)
        while documents := await cursor.to_list(_BATCH):
            frames.append(convert(documents))
    return frames


async def _put(collection: Collection, documents: list[Document], replace: bool = True) -> None:
    """Inserting is several times faster than upserting, so only those that exist are replaced."""
    held = set()
    for query in _among([document["_id"] for document in documents]):
        held.update(await collection.distinct("_id", query))
    try:
        if new := [document for document in documents if document["_id"] not in held]:
            await collection.insert_many(new, ordered=False)
    except errors.BulkWriteError as error:  # another writer may have come first
        faults = error.details["writeErrors"]
        if not faults or any(fault["code"] != _DUPLICATE_KEY for fault in faults):
            raise
        held.update(new[fault["index"]]["_id"] for fault in faults)
    if held and replace:
        await collection.bulk_write(
            [ReplaceOne({"_id": one["_id"]}, one, True) for one in documents if one["_id"] in held]
        )


async def _delete(collection: Collection, ids: Sequence[str]) -> None:
    for query in _among(ids):
        await collection.delete_many(query)


def _among(ids: Sequence[str]) -> list[Document]:
    distinct = sorted(set(ids))
    return [{"_id": {"$in": distinct[at : at + _BATCH]}} for at in range(0, len(distinct), _BATCH)]


def _catalogue(documents: list[Document]) -> pl.DataFrame:
    columns = {
        name: [document.get("_id" if name == "id" else name) for document in documents]
        for name in _STORED
    }
    return pl.DataFrame(columns, _STORED).with_columns(pl.col("date").str.to_date("%Y-%m-%d"))


def _texts(documents: list[Document]) -> pl.DataFrame:
    rows = [(document["_id"], _unpacked(document["text"])) for document in documents]
    return pl.DataFrame(rows, {"digest": pl.String, "text": pl.String}, orient="row")


def _packed(text: str) -> str | bytes:
    return text if len(text) <= _PLAIN_CHARACTERS else zlib.compress(text.encode())


def _unpacked(stored: str | bytes) -> str:
    return stored if isinstance(stored, str) else zlib.decompress(stored).decode()
