"""Queries, totals and gaps for the sources that cannot search, such as feeds and sitemaps.

All that such a source lists is stored, and its texts and dates may come only from the fetch stage.
So these are worked out from the store, and a query that is added later still finds its articles.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from newstide.crawl.days import DAY, FIRST_DAY, Days, Span
from newstide.crawl.matching import mentions
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.extraction.outcomes import Outcome
from newstide.stores.articles import ArticleStore, digest
from newstide.workspace.folder import Workspace

FORMAT = 1
_MATCHED, _UNDATED = "crawl-matched", "crawl-undated"
_ARTICLES_A_STEP = 2000
_FEW = 0.1  # of a sitemap's first pages, which are fetched in no order of time
# Pages that may be articles. One that robots.txt disallows is absent from every period alike.
_WITHHELD = (None, Outcome.FAILED, Outcome.POSTPONED, Outcome.BLOCKED)


@dataclass(frozen=True)
class ListedCoverage:
    missing: list[Span]
    totals: list[tuple[date, date, float]]


def settle_listed(workspace: Workspace, outcomes: Callable[[], pl.DataFrame]) -> None:
    """Call this after a fetch, with the `id` and `outcome` of each page that has been tried."""
    if streams := _listing(CrawlPlan(workspace)):
        store = workspace.articles
        for stream in streams:
            _adopt_orphans(workspace, stream)
        catalogue = store.read().join(outcomes().select("id", "outcome"), "id", "left")
        for stream in streams:
            own = catalogue.filter(pl.col("queries").list.contains(stream.label))
            _match_queries(store, stream, own)
            _note_undated(store, stream, own)


def listed_coverage(workspace: Workspace) -> ListedCoverage:
    """The totals leave out the outlets that another source counts."""
    plan = CrawlPlan(workspace)
    if not (streams := _listing(plan)):
        return ListedCoverage([], [])
    store = workspace.articles
    undated, catalogue = store.notes(_UNDATED), store.read().drop_nulls("date")
    counted = {stream.source.host for stream in plan.streams if stream.period}
    missing, covered, labels = Days(), Days(), []
    for stream in streams:
        days = catalogue.filter(pl.col("queries").list.contains(stream.label))["date"].unique()
        found = Days.of((day, day) for day in days)
        # Nobody knows what else was published at the time of a pinned entry, or of the first page.
        begins = stream.job.begins or min(days, default=date.today())
        missing |= found & Days.between(FIRST_DAY, begins - DAY)
        asked_from = min(query.first or FIRST_DAY for query in stream.queries)
        if stream.job.begins or asked_from < begins - 7 * DAY:
            missing |= Days.between(begins, begins)  # its earlier articles may have been dropped
        spans = undated.get(stream.label, {}).get("missing", [])
        missing |= Days.of((date.fromisoformat(a), date.fromisoformat(b)) for a, b in spans)
        if stream.source.host not in counted:
            first = min(days, default=begins)
            covered |= (stream.wanted | Days.between(first, stream.until)) & stream.within_dates
            labels.append(stream.label)
    totals = _totals(catalogue, labels, covered) if plan.counts_output else []
    return ListedCoverage(missing.spans(), totals)


def _listing(plan: CrawlPlan) -> list[QueryStream]:
    return [stream for stream in plan.streams if not stream.api.searches]


def _totals(
    catalogue: pl.DataFrame, labels: Collection[str], covered: Days
) -> list[tuple[date, date, float]]:
    is_listed = pl.col("queries").list.eval(pl.element().is_in(list(labels))).list.any()
    daily = dict(catalogue.filter(is_listed)["date"].value_counts().rows())
    return [(day, day, daily.get(day, 0)) for day, _ in covered.pieces("day")]


def _adopt_orphans(workspace: Workspace, stream: QueryStream) -> None:
    """When a `url` is changed within its site, what the old one gave cannot be collected again."""
    store = workspace.articles
    if stream.label in (known := store.notes(_UNDATED)):
        return
    site, current = f"all of {stream.source.host}/", {s.label for s in workspace.settings.sources}
    for old in (label for label in known.keys() - current if f"{label}/".startswith(site)):
        ids = store.read().filter(pl.col("queries").list.contains(old))["id"].to_list()
        labels = pl.col("queries").list.eval(
            pl.element().replace(old, stream.label).unique().sort()
        )
        for start in range(0, len(ids), _ARTICLES_A_STEP):
            articles = store.read(ids[start : start + _ARTICLES_A_STEP], with_text=True)
            store.write(articles.with_columns(labels))
        store.write_notes(_UNDATED, {old: None})


def _match_queries(store: ArticleStore, stream: QueryStream, own: pl.DataFrame) -> None:
    """Add to each article's `queries` those that its words match. A note spares the unchanged."""
    if not (queries := {query.label: query.any for query in stream.queries if query.any}):
        return
    kind, asked = f"{_MATCHED} {stream.label}", (FORMAT, sorted(queries))
    rows = own.select("id", "title", "summary", "digest").iter_rows()
    stamps, matched = {row[0]: digest(repr((asked, row))) for row in rows}, store.notes(kind)
    due = [id_ for id_, stamp in stamps.items() if matched.get(id_) != stamp]
    found = [pl.when(mentions(phrases)).then(pl.lit(label)) for label, phrases in queries.items()]
    labels = pl.concat_list("queries", *found).list.drop_nulls().list.unique().list.sort()
    for start in range(0, len(due), _ARTICLES_A_STEP):
        ids = due[start : start + _ARTICLES_A_STEP]
        articles = store.read(ids, with_text=True).with_columns(labels=labels)
        changed = articles.filter(pl.col("labels").list.len() > pl.col("queries").list.len())
        if len(changed):
            store.write(changed.with_columns(queries="labels").drop("labels"))
        store.write_notes(kind, {id_: stamps[id_] for id_ in ids})


def _note_undated(store: ArticleStore, stream: QueryStream, own: pl.DataFrame) -> None:
    """A page that was withheld has no date, so the days in which it was first listed lack it."""
    before = store.notes(_UNDATED).get(stream.label, {})
    today, earlier = str(date.today()), before.get("listed", {})
    is_withheld = pl.col("outcome").is_in(_strings(_WITHHELD), nulls_equal=True)
    withheld = own.filter(pl.col("date").is_null(), pl.col("digest").is_null(), is_withheld)
    since = before.get("day")  # None until the first poll is whole
    listed = {id_: earlier.get(id_, since and [since, today]) for id_ in withheld["id"]}
    missing = sorted({(span[0], span[1]) for span in listed.values() if span})
    if sum(span is None for span in listed.values()) > _FEW * len(own):
        missing.append((str(FIRST_DAY), today))
    day = stream.job.polled and today
    note = {"format": FORMAT, "day": day, "listed": listed, "missing": missing}
    store.write_notes(_UNDATED, {stream.label: note})


def _strings(outcomes: Sequence[Outcome | None]) -> list[str | None]:
    return [outcome and outcome.value for outcome in outcomes]
