"""The fetch stage: the full text of articles that have only an address.

Pages are saved in shards, and a note lists the shards whose texts are not stored yet, so a run
that is killed loses a few seconds of downloads at most.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from newstide import progress
from newstide.crawl.listed import update_listed
from newstide.extraction.notices import closing_of, repeated_closings, without_closing
from newstide.extraction.outcomes import Outcome
from newstide.fetch.hosts import COOLDOWN_SECONDS, Cooldown
from newstide.fetch.pages import extract_shard, extracted_key, read_extracted, save_pages
from newstide.settings.schema import FetchSettings
from newstide.stores.articles import complete, digest
from newstide.workspace.folder import Workspace

if TYPE_CHECKING:
    from newstide.fetch.visits import Visit

log = logging.getLogger(__name__)

ShardExtractor = Callable[[Sequence[str]], object]
Note = dict[str, Any]

OUTCOMES, _COOLDOWNS, _SHARDS = "fetch-outcomes", "fetch-rests", "fetch-shards"
_SHARD_CHARACTERS, _SHARD_VISITS, _SHARD_SECONDS = 32_000_000, 5_000, 5
_RUNS_BEFORE_COOLDOWN = 3


def fetch(
    workspace: Workspace, extract_shards: ShardExtractor | None = None, retry: bool = False
) -> dict[str, int]:
    """Returns how many of the articles tried in this run ended in each outcome.

    `retry` also asks for those that failed for good, and of hosts that kept refusing.
    """
    changed: dict[str, Note] = {}
    with workspace.lock():
        if workspace.settings.fetch.enabled and len(lacking := without_text(workspace)):
            run = _FetchRun(workspace, extract_shards, retry)
            run.store_shards()
            run.download(lacking)
            run.store_shards()
            run.find_teasers()
            changed = run.changed
        update_listed(workspace, partial(fetch_outcomes, workspace))
    _summarise(changed)
    return dict(Counter(note["outcome"] for note in changed.values()))


def without_text(workspace: Workspace) -> pl.DataFrame:
    """List `id`, `url` and `date` of the articles that fetching could complete."""
    known = workspace.articles.read_columns(["id", "url", "date", "digest"])
    lacking = known.filter(pl.col("digest").is_null()).drop_nulls("url")
    return lacking.select("id", "url", "date").sort("date", "id", nulls_last=True)


def fetch_outcomes(workspace: Workspace) -> pl.DataFrame:
    """List `id`, `outcome` and `reason` of each article that has been tried.

    A "fetched" article has a reason only if its text came from the Wayback Machine.
    """
    notes = workspace.articles.notes(OUTCOMES)
    rows = [(id_, note["outcome"], note["reason"]) for id_, note in notes.items()]
    return pl.DataFrame(rows, dict.fromkeys(["id", "outcome", "reason"], pl.String), orient="row")


def unfetched(workspace: Workspace) -> pl.DataFrame:
    """List `id`, `url`, `outcome` and `reason` of each article that still has no text."""
    lacking = without_text(workspace).drop("date")
    found = lacking.join(fetch_outcomes(workspace), "id", "left", maintain_order="left")
    return found.with_columns(pl.col("outcome").fill_null("not tried"))


class _FetchRun:
    def __init__(
        self, workspace: Workspace, extract_shards: ShardExtractor | None, retry: bool
    ) -> None:
        self.store, self.artifacts = workspace.articles, workspace.artifacts
        self.settings = workspace.settings.fetch
        self.extract_shards, self.retry = extract_shards, retry
        self.notes = self.store.notes(OUTCOMES)
        self.changed: dict[str, Note] = {}
        self.endings: list[pl.DataFrame] = []  # of the texts that this run stored

    def download(self, lacking: pl.DataFrame) -> None:
        cooldowns = {host: Cooldown(**note) for host, note in self.store.notes(_COOLDOWNS).items()}
        active = {
            host: cooldown
            for host, cooldown in cooldowns.items()
            if cooldown.until > time.time() and (cooldown.asked_for or not self.retry)
        }
        self.store.write_notes(_COOLDOWNS, dict.fromkeys(cooldowns.keys() - active.keys()))
        if not (due := [row for row in lacking.rows() if self._is_due(row[0], row[1], active)]):
            return
        from newstide.fetch.visits import ArticleLink, Visitor

        _warn_of_proxy(self.settings)
        _say_how_long([url for _, url, _ in due], self.settings.delay)
        visitor = Visitor(self.settings, active)
        held: list[Visit] = []

        def save() -> None:
            self._save(held)
            self.store.write_notes(
                _COOLDOWNS,
                {host: asdict(cooldown) for host, cooldown in visitor.cooldowns().items()},
            )
            held.clear()

        with closing(visitor.visit(ArticleLink(*row) for row in due)) as arrivals:
            try:
                for _ in _fill(held, arrivals, len(due)):
                    save()
                    if not self.extract_shards:
                        self.store_shards()
            except KeyboardInterrupt:
                save()
                raise

    def store_shards(self) -> None:
        """A shard that has been pruned or damaged is dropped, and its pages are fetched again."""
        listed = list(self.store.notes(_SHARDS))
        whole = [key for key in listed if self.artifacts.exists(key)]
        undone = [key for key in whole if not self.artifacts.exists(extracted_key(key))]
        if undone and self.extract_shards:
            self.extract_shards(undone)
        for key in listed:
            if key in whole:
                extracted = extract_shard(self.artifacts, key)
                self._store_texts(read_extracted(self.artifacts, extracted))
                self.artifacts.delete(extracted)
            self.store.write_notes(_SHARDS, {key: None})
            self.artifacts.delete(key)

    def _is_due(self, id_: str, url: str, cooldowns: dict[str, Cooldown]) -> bool:
        if id_ in self.changed:
            return False
        if self.retry or not (note := self.notes.get(id_)):
            return True
        if note["stamp"] != self._stamp(url):
            return True
        if note["outcome"] == Outcome.FAILED:
            return bool(
                note["runs"] < _RUNS_BEFORE_COOLDOWN or time.time() - note["at"] > COOLDOWN_SECONDS
            )
        if note["outcome"] == Outcome.POSTPONED:
            return self.settings.wayback or _postponing_host(note, url) not in cooldowns
        # A fetched article that has no text has been written over since.
        return note["outcome"] in (Outcome.FETCHED, Outcome.PRIVATE)

    def _stamp(self, url: str) -> str:
        """Digest the address and settings that an outcome depends on, to notice a change."""
        return digest(f"{url} {self.settings.wayback}")

    def _save(self, visits: Sequence["Visit"]) -> None:
        if with_pages := [visit for visit in visits if visit.pages]:
            self.store.write_notes(_SHARDS, {save_pages(self.artifacts, with_pages): True})
        missed = [visit for visit in visits if not visit.pages]
        self._note([(v.wanted.id, v.wanted.url, v.outcome.value, v.reason, v.host) for v in missed])

    def _store_texts(self, found: pl.DataFrame) -> None:
        """Only blanks are filled. Notes go first: a crash in between then costs one more visit."""
        source = pl.when("archived").then(pl.lit("from the Wayback Machine"))
        self._note(
            found.select("id", "asked", "outcome", pl.coalesce("reason", source), host=None).rows()
        )
        is_whole = pl.col("outcome") == Outcome.FETCHED.value
        self.endings.append(
            found.filter(is_whole).select(
                "id",
                "asked",
                outlet=pl.col("asked").str.extract("//([^/]+)"),
                size=pl.col("text").str.len_chars(),
                closing=closing_of(pl.col("text")),
            )
        )
        found = found.with_columns(
            text=pl.when(is_whole).then("text"), summary=pl.when(~is_whole).then("text")
        )
        filling = ("text", "summary", "title", "date")
        offered = found.select("id", pl.col(filling).name.suffix("_found"))
        stored = self.store.read(found["id"].to_list(), with_text=True)
        filled = stored.join(offered, "id").with_columns(
            pl.coalesce(name, f"{name}_found") for name in filling
        )
        self.store.write(complete(filled))

    def find_teasers(self) -> None:
        """Some notices show only across a site's pages. Such a text becomes the abstract."""
        if not self.endings:
            return
        endings = pl.concat(self.endings)
        if (cut := endings.filter(repeated_closings(endings))).is_empty():
            return
        reason = "the site's short pages all end in one notice"
        self._note(
            [(*row, Outcome.TEASER.value, reason, None) for row in cut["id", "asked"].rows()]
        )
        stored = self.store.read(cut["id"].to_list(), with_text=True)
        stored = stored.join(cut.select("id", "size"), "id")
        is_fetched = pl.col("text").str.len_chars() == pl.col("size")
        opening = without_closing(pl.col("text"))
        abstracts = stored.filter(is_fetched).with_columns(
            summary=pl.coalesce("summary", opening), text=None
        )
        self.store.write(complete(abstracts))

    def _note(self, outcomes: Sequence[tuple[Any, ...]]) -> None:
        notes = {}
        for id_, url, outcome, reason, host in outcomes:
            before = self.notes.get(id_, {})
            notes[id_] = {
                "outcome": outcome,
                "reason": reason,
                "stamp": self._stamp(url),
                "at": int(time.time()),
                "runs": before["runs"] + 1 if before.get("outcome") == outcome else 1,
            }
            if outcome == Outcome.POSTPONED:
                notes[id_]["host"] = host
        self.store.write_notes(OUTCOMES, notes)
        amounts = Counter(f"Pages: {note['outcome']}" for note in notes.values())
        amounts.subtract(f"Pages: {self.changed[i]['outcome']}" for i in notes if i in self.changed)
        progress.count(amounts)
        self.changed |= notes


def _postponing_host(note: Note, url: str) -> str:
    """Give the host whose cooldown put a page off. The notes of version 0.1 do not name it."""
    if host := note.get("host"):
        return str(host)
    from newstide.fetch.addresses import host_name, web_address

    return host_name(web_address(url))


def _fill(held: list["Visit"], arrivals: Iterator[list["Visit"]], total: int) -> Iterator[None]:
    """Add arrivals to `held`, and yield whenever it holds enough to save as a shard."""
    done, size, started = 0, 0, time.monotonic()
    for visits in arrivals:
        held += visits
        size += sum(len(page.html) for visit in visits for page in visit.pages)
        progress.report("fetch", done := done + len(visits), total)
        is_old = time.monotonic() - started > _SHARD_SECONDS
        if held and (is_old or size > _SHARD_CHARACTERS or len(held) >= _SHARD_VISITS):
            yield
            size, started = 0, time.monotonic()
    yield


def _say_how_long(urls: Sequence[str], delay: float) -> None:
    """The host with the most pages sets the time, since each is asked for one page at a time."""
    hosts = Counter(url.split("//", 1)[-1].partition("/")[0] for url in urls)
    if (minutes := max(hosts.values()) * delay / 60) >= 2:
        length = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        log.info(f"Fetching {len(urls):,} pages, which takes at least {length}.")


def _warn_of_proxy(settings: FetchSettings) -> None:
    from urllib.request import getproxies

    if not settings.use_proxy and getproxies().keys() & {"http", "https", "all"}:
        log.warning(
            "Pages are fetched directly, not through this system's proxy, which could reach "
            "private addresses. To use it, set use_proxy = true under [fetch]."
        )


def _summarise(notes: dict[str, Note]) -> None:
    if not notes:
        return
    missed = [note for note in notes.values() if note["outcome"] != Outcome.FETCHED]
    log.info(f"Fetched the text of {len(notes) - len(missed):,} of {len(notes):,} articles.")
    for outcome, count in Counter(note["outcome"] for note in missed).most_common():
        reasons = Counter(note["reason"] for note in missed if note["outcome"] == outcome)
        example = ("such as: " if len(reasons) > 1 else "") + reasons.most_common(1)[0][0]
        level = logging.WARNING if outcome == Outcome.PRIVATE else logging.INFO
        log.log(level, f"{count:,} {outcome} ({example}).")
    if missed:
        log.info("`newstide fetch --list` gives each article's reason.")
