"""Put crawled articles in the store, without doubling one or bringing a removed one back."""

from datetime import date
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import polars as pl

from newstide.crawl.protocol import Authority
from newstide.crawl.sources import find_api
from newstide.files.urls import page_key, page_keys, without_tracking
from newstide.stores.articles import GIVEN, ArticleStore, complete, digest
from newstide.stores.imports import read_imports
from newstide.stores.removals import read_removals

Row = dict[str, Any]

HOST = pl.col("url").str.to_lowercase().str.extract(r"^https?://(?:www\.)?([^/?#]+)")

# The id under which an article is stored, by the id that a source has for it.
_ALIASES = "crawl-aliases"
_METADATA = [name for name in GIVEN if name not in ("id", "origin", "precision", "queries", "text")]


class _PageIndex(NamedTuple):
    """The ids of the stored articles, by `page_key`."""

    ids: dict[str, str]
    unclaimed: dict[str, str]  # only of those for which no publisher has given its own record


class Intake:
    def __init__(self, store: ArticleStore) -> None:
        self._store = store
        self.added = 0

    def take(self, found: pl.DataFrame, kind: str, query: str) -> None:
        """Store what is new, or better than the stored version."""
        rows = _completed(found, kind).to_dicts()
        aliases = len(self._aliases)
        for row in rows:
            row["id"] = self._stored_id(row, kind)
        if len(self._aliases) > aliases:
            self._store.write_notes(_ALIASES, dict([*self._aliases.items()][aliases:]))
        stored = self._store.read([row["id"] for row in rows]).with_columns(text=None)
        held = {row["id"]: row for row in stored.to_dicts()}
        merged: dict[str, Row] = {}
        for row in rows:
            if old := merged.get(row["id"]) or held.get(row["id"]):
                merged[row["id"]] = self._merged(old, row, query)
            elif not self._was_removed(row):
                merged[row["id"]] = row | {"queries": [query], "tags": row["tags"] or None}
        self._write({id_: row for id_, row in merged.items() if row != held.get(id_)})
        self.added += len(merged.keys() - held.keys())

    def _write(self, rows: dict[str, Row]) -> None:
        """Articles are written whole, so one whose text is unchanged needs that read first."""
        kept = [id_ for id_, row in rows.items() if row["digest"] and row["text"] is None]
        if kept:
            for id_, text in self._store.read(kept, with_text=True).select("id", "text").rows():
                rows[id_]["text"] = text
        if rows:
            self._store.write(complete(pl.DataFrame(list(rows.values()), GIVEN)))

    def _merged(self, old: Row, row: Row, query: str) -> Row:
        """A source with more authority corrects an article, and any other only fills its blanks."""
        ours, theirs = _authority(row["origin"]), _authority(old["origin"])
        corrects = ours is Authority.PUBLISHER or ours > theirs or row["origin"] == old["origin"]
        new = old | {
            name: row[name] or None  # an empty list of tags clears them
            for name in _METADATA
            if row[name] is not None and (corrects or old[name] is None)
        }
        new["queries"] = sorted({query, *(old["queries"] or [])})
        if row["date"] and (corrects or not old["date"]):
            new["precision"] = None
        if ours is Authority.LISTING and row["origin"] == old["origin"] and old["date"]:
            new["date"] = min(old["date"], row["date"] or date.max)  # an edit may date it anew
        if corrects and (ours > theirs or old["origin"] == "import"):
            new["origin"] = row["origin"]
        if row["text"] and row["digest"] != old["digest"] and self._takes_text(old, row):
            new |= {name: row[name] for name in ("text", "words", "digest")}
        return new

    def _takes_text(self, old: Row, row: Row) -> bool:
        """Imported text stands. Then comes the publisher's latest, and else the longest."""
        if not old["digest"]:
            return True
        if old["origin"] == "import" or old["id"] in self._imported:
            return False
        if _authority(row["origin"]) is Authority.PUBLISHER:
            return True
        return _authority(old["origin"]) < Authority.PUBLISHER and row["words"] > old["words"]

    def _stored_id(self, row: Row, kind: str) -> str:
        """Give the id of the stored article at this row's page, or else the row's own.

        Two of a publisher's own records are two articles, even at one address.
        """
        own: str = row["id"]
        id_ = self._aliases.get(own, own)
        if not (key := page_key(row["url"])):
            return id_
        pages = self._pages
        if _authority(kind) < Authority.PUBLISHER:
            if key not in pages.ids:
                pages.unclaimed[key] = id_
            return pages.ids.setdefault(key, id_)
        if id_ == own:
            id_ = pages.unclaimed.pop(key, own)
            if id_ != own and self._store.read([own]).height:
                id_ = own  # it has moved to an address that another source saw first
            elif id_ != own:
                self._aliases[own] = id_
        pages.ids.setdefault(key, id_)
        return id_

    @cached_property
    def _pages(self) -> _PageIndex:
        stored = self._store.read_columns(["id", "url", "origin"]).sort("id")
        stored = stored.with_columns(key=page_keys(stored["url"])).drop_nulls("key")
        origins = [
            origin
            for origin in stored["origin"].unique()
            if origin == "import" or _authority(origin) < Authority.PUBLISHER
        ]
        pairs = stored.select("key", "id").rows()
        is_unclaimed = stored["origin"].is_in(origins)
        return _PageIndex(dict(pairs), dict(compress(pairs, is_unclaimed)))

    def _was_removed(self, row: Row) -> bool:
        """The URL counts too, because another source or an import gives the article another id."""
        if row["id"] in self._removed:
            return True
        return bool(self._removed) and page_key(row["url"]) in self._removed_pages

    @cached_property
    def _removed(self) -> dict[str, str | None]:
        return read_removals(self._store)

    @cached_property
    def _removed_pages(self) -> set[str]:
        return set(filter(None, map(page_key, self._removed.values())))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return self._store.notes(_ALIASES)

    @cached_property
    def _imported(self) -> set[str]:
        return {id_ for record in read_imports(self._store) for id_ in record.articles}


def _authority(origin: str) -> Authority:
    """What a person imported yields only to the publisher's own record."""
    return Authority.PUBLISHER if origin == "import" else find_api(origin).authority


def _completed(found: pl.DataFrame, kind: str) -> pl.DataFrame:
    """Set `origin`, and derive a missing `id` or `source` from the address."""
    rows = complete(found)
    if _authority(kind) < Authority.PUBLISHER:
        urls = [url and without_tracking(url) for url in rows["url"]]
        rows = rows.with_columns(url=pl.Series(urls, dtype=pl.String))
    ids = [
        id_ or (url and digest(page_key(url) or url)) for id_, url in rows["id", "url"].iter_rows()
    ]
    return rows.with_columns(
        id=pl.Series(ids, dtype=pl.String), origin=pl.lit(kind), source=pl.coalesce("source", HOST)
    ).drop_nulls("id")
