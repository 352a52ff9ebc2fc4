"""Put crawled articles in the store, without doubling one or bringing a removed one back."""

from functools import cached_property
from typing import Any

import polars as pl

from newstide.files.urls import canonical_url
from newstide.stores.articles import GIVEN, ArticleStore, complete
from newstide.stores.removals import read_removals

# The id that an imported article keeps, by the id that a source has for it.
_ALIASES = "crawl-aliases"


class Intake:
    def __init__(self, store: ArticleStore) -> None:
        self._store = store
        self.added = 0

    def take(self, found: pl.DataFrame, kind: str, query: str) -> None:
        rows = {self._id(row): row for row in found.to_dicts()}
        stored = self._store.read(list(rows), with_text=True).select(GIVEN.names())
        held = {row["id"]: row for row in stored.to_dicts()}
        rows = {
            id_: row for id_, row in rows.items() if id_ in held or not self._was_removed(id_, row)
        }
        changed = []
        for id_, row in rows.items():
            old = held.get(id_, {})
            new = old | {name: value for name, value in row.items() if value is not None}
            new |= {
                "id": id_,
                "origin": kind if old.get("origin", "import") == "import" else old["origin"],
                "precision": None if row["date"] else old.get("precision"),
                "queries": sorted({query, *(old.get("queries") or [])}),
                "text": old.get("text") or row["text"],
            }
            if new != old:
                changed.append(new)
        if changed:
            self._store.write(complete(pl.DataFrame(changed, GIVEN)))
        self.added += len(rows) - len(held)

    def _id(self, row: dict[str, Any]) -> str:
        given: str = row["id"]
        imported = self._imported and row["url"] and given not in self._aliases
        if imported and (id_ := self._imported.pop(canonical_url(row["url"]), given)) != given:
            self._aliases[given] = id_
            self._store.write_notes(_ALIASES, {given: id_})
        return self._aliases.get(given, given)

    def _was_removed(self, id_: str, row: dict[str, Any]) -> bool:
        """The URL counts too, because an imported article has another id than its source gives."""
        if id_ in self._removed:
            return True
        return bool(
            self._removed and row["url"] and canonical_url(row["url"]) in self._removed_urls
        )

    @cached_property
    def _removed(self) -> dict[str, str | None]:
        return read_removals(self._store)

    @cached_property
    def _removed_urls(self) -> set[str]:
        return {canonical_url(url) for url in self._removed.values() if url}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return self._store.notes(_ALIASES)

    @cached_property
    def _imported(self) -> dict[str, str]:
        imported = self._store.read().filter(origin="import").drop_nulls("url").sort("id")
        return {canonical_url(url): id_ for id_, url in imported.select("id", "url").iter_rows()}
