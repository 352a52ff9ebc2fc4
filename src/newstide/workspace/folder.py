"""A study's folder: its settings, its stores, and what has been done so far."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from newstide.errors import NewstideError, StudyInUseError, refuse_newer
from newstide.files.plurals import counted
from newstide.settings import schema
from newstide.settings.reading import read_toml
from newstide.settings.schema import Period
from newstide.stores.article_urls import open_articles
from newstide.stores.artifact_urls import open_artifacts
from newstide.stores.artifacts import Artifacts, kind_of
from newstide.stores.files import claim, refuse_foreign, remove_drafts, write_atomically

if TYPE_CHECKING:
    from newstide.stores.articles import ArticleStore

SETTINGS_FILE, CHECKS_FILE = "study.toml", "checks.csv"
STATE_FORMAT = 1
_STORE_NOTES, _LOCK_HOLDER = "store", "lock-holder"
_FINISHING = Lock()  # `build` finishes artifacts on several threads


class State(BaseModel):
    format: int = STATE_FORMAT
    model: str | None = None
    previous_model: str | None = None
    fitted_settings: str | None = None  # a change from this [text] and [model] causes a refit
    fitted_articles: int = 0
    next_topic: int = 0  # an id is never given to a second topic
    default_topics: int | None = None
    default_period: Period | None = None
    stored_articles: int | None = None  # the store holds at least this many, unless some are lost
    store_id: str | None = None  # also noted in the article store; version 0.1 had none
    # The articles' checksum, under the revision of the store that `select` last read.
    checksums: dict[str, int] = Field(default_factory=dict)
    latest: dict[str, str] = Field(default_factory=dict)  # each stage's newest artifact


class Workspace:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not (self.folder / SETTINGS_FILE).is_file():
            raise NewstideError(
                f"{self.folder} has no {SETTINGS_FILE}. Name a study with --study DIR, or start "
                "one with `newstide init DIR` or `newstide run FILE...`."
            )
        self.settings = read_toml(self.folder / SETTINGS_FILE, schema.Settings, schema.FORMAT)
        self.site = self.folder / "site"
        self.page = self.site / "index.html"
        refuse_foreign(self.site)
        self.data = claim(self.folder / "data")

    @cached_property
    def articles(self) -> "ArticleStore":
        """The article store, unless it has lost articles."""
        if self.missing_articles():  # look again, as another process may just have removed some
            self.require_articles()
        return self.unchecked_articles

    @cached_property
    def unchecked_articles(self) -> "ArticleStore":
        from newstide.stores.upgrades import upgrade  # Polars is slow to import

        upgrade(self._article_store, self.data)
        return self._article_store

    @cached_property
    def _article_store(self) -> "ArticleStore":
        return open_articles(self.settings.store.articles, self.data)

    @property
    def _expected_articles(self) -> int:
        state = self.state
        if state.stored_articles is not None or not (key := state.latest.get("select")):
            return state.stored_articles or 0
        # Version 0.1 recorded the number only in the selection, which is never empty.
        return int(self.artifacts.facts(key)["stored"]) if self.artifacts.exists(key) else 1

    def missing_articles(self, arriving: Sequence[str] = ()) -> int:
        """How many of the study's articles the store would lack, with these new ids added."""
        store, state = self._article_store, self.state
        if (shortfall := self._expected_articles - store.count() - len(arriving)) > 0:
            return shortfall
        if not (key := state.latest.get("select")):
            return 0
        if state.store_id and state.store_id == store.notes(_STORE_NOTES).get("id"):
            return 0
        # This may be another store, whose size proves nothing.
        if not self.artifacts.exists(key):
            return 0
        import polars as pl  # which is slow to import

        selected = pl.read_parquet(
            self.artifacts.path(key) / "articles.parquet", columns=["id"], glob=False
        )
        return len(set(selected["id"]).difference(store.read_columns(["id"])["id"], arriving))

    def record_store(self, leaving: int = 0) -> None:
        """Accept the store as it is, but for the articles about to leave. Hold `lock` for this."""
        store = self._article_store
        if not (id_ := store.notes(_STORE_NOTES).get("id")):
            store.write_notes(_STORE_NOTES, {"id": (id_ := uuid4().hex)})
        self.record(store_id=id_, stored_articles=store.count() - leaving)

    def require_articles(self, arriving: Sequence[str] = ()) -> None:
        """Stop if the store, with these new ids added, lacks articles that the study had."""
        if missing := self.missing_articles(arriving):
            had = counted(max(self._expected_articles, missing), "article")
            store = "MongoDB" if self.settings.store.articles else self.data / "articles.sqlite"
            raise NewstideError(
                f"The study had {had}, but {store} lacks {missing:,} of "
                "them, so nothing was changed. Restore it from a backup, put `articles` under "
                "[store] back as it was, or import all the files again in one command. To go on "
                "without them, run `newstide remove --missing --study "
                f"{shlex.quote(str(self.folder))}`."
            )

    @cached_property
    def artifacts(self) -> Artifacts:
        return open_artifacts(self.settings.store.artifacts, self.data)

    @property
    def state(self) -> State:
        path = self.data / "state.json"
        try:
            stored = json.loads(path.read_bytes()) if path.exists() else {}
            refuse_newer(path, stored.get("format", STATE_FORMAT), STATE_FORMAT)
            return State.model_validate(stored)
        except ValueError:
            raise NewstideError(
                f"{path} is damaged. Restore it, or delete it and run `newstide run`, which fits "
                "again and matches your topic names by their terms."
            ) from None

    @property
    def known_checksum(self) -> int | None:
        """The articles' checksum, unless they have changed since `select` last read them."""
        return self.state.checksums.get(self.articles.revision())

    @property
    def period(self) -> Period | None:
        """The timeline's period, or None if its default has yet to be resolved."""
        return self.settings.timeline.period or self.state.default_period

    def record(self, **changes: Any) -> None:
        """Change the state. Hold `lock` to call this."""
        before = self.state
        if (after := before.model_copy(update=changes)) != before:
            write_atomically(self.data / "state.json", after.model_dump_json(indent=2).encode())

    def finish(self, stage: str, key: str) -> str:
        with _FINISHING:
            self.record(latest=self.state.latest | {stage: key})
        return key

    def latest(self, stage: str) -> str:
        if key := self.state.latest.get(stage):
            return key
        raise NewstideError(f"The study has not reached `{stage}` yet. Run `newstide run`.")

    def prune(self) -> None:
        from newstide.embeddings.cache import worth_keeping  # Polars is slow to import

        state, artifacts = self.state, self.artifacts
        kept = [*state.latest.values(), *filter(None, [state.model, state.previous_model])]
        shards = {key for key in artifacts.with_parts(kept) if kind_of(key) == "texts"}
        artifacts.prune([*kept, *worth_keeping(artifacts, shards)])
        for folder in (self.folder, self.data, self.site):
            remove_drafts(folder)

    @property
    def lock_holder(self) -> str:
        """Who last took the lock."""
        note = self.data / _LOCK_HOLDER
        return (note.exists() and note.read_text("utf-8", "replace")) or "another process"

    @contextmanager
    def lock(self, holder: str | None = None) -> Iterator[None]:
        """Admit one writer at a time. A thread may nest the lock, and a crash releases it.

        Others are told of the `holder`, which by default is this process's command.
        """
        lock = FileLock(self.data / "lock", timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            raise StudyInUseError(
                f"The study is in use by {self.lock_holder}. Try again when that has finished."
            ) from None
        try:
            if lock.lock_counter == 1:
                who = f"process {os.getpid()} ({holder or ' '.join(_command())})"
                (self.data / _LOCK_HOLDER).write_text(who, "utf-8", "replace")
            yield
        finally:
            lock.release()


def _command() -> list[str]:
    return [Path(sys.argv[0]).name, *sys.argv[1:2]]
