"""Queries and gaps for the sources that cannot search, such as feeds and sitemaps.

All that such a source lists is stored, and its texts and dates may come only from the fetch stage.
So these are worked out from the store, and a query that is added later still finds its articles.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date

import polars as pl

from newstide.crawl.days import DAY, FIRST_DAY, Days, Span, end_of
from newstide.crawl.matching import mentions
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.protocol import MOST_WITHHELD
from newstide.crawl.streams import QueryStream
from newstide.extraction.outcomes import Outcome
from newstide.files.urls import page_key, page_keys
from newstide.stores.articles import ArticleStore, digest
from newstide.workspace.folder import Workspace

FORMAT = 1
_MATCHED, _UNDATED, _LIKELY = "crawl-matched", "crawl-undated", "crawl-likely-days"
_ARTICLES_A_STEP = 2000
_SEARCHED = ("title", "summary", "digest")  # the digest stands for the text
# Pages that may be articles. One that robots.txt disallows is absent from every period alike.
_MAY_BE_ARTICLES = (
    *(Outcome.FETCHED, Outcome.TEASER),
    *(Outcome.FAILED, Outcome.POSTPONED, Outcome.BLOCKED),
)
_NEARLY_ALL, _FEWEST_TO_TELL = 0.9, 5  # of one source's articles, for another to stand in for it


def listing_streams(plan: CrawlPlan) -> list[QueryStream]:
    return [stream for stream in plan.streams if not stream.api.searches]


def found_by(labels: Iterable[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col("queries").list.contains(label) for label in labels)


def note_likely_days(store: ArticleStore, likely: Mapping[str, Span]) -> None:
    if likely:
        notes = {page_key(url) or url: [*map(str, days)] for url, days in likely.items()}
        store.write_notes(_LIKELY, notes)


def update_listed(workspace: Workspace, outcomes: Callable[[], pl.DataFrame]) -> None:
    """Match the listed articles to the queries, and note those that still have no date.

    Call this after a fetch. `outcomes` gives the `id` and `outcome` of each page that was tried.
    """
    if streams := listing_streams(CrawlPlan(workspace)):
        store = workspace.articles
        for stream in streams:
            _follow_changed_url(workspace, stream)
        catalogue = store.read_columns(["id", "date", "url", "queries", *_SEARCHED])
        catalogue = catalogue.join(outcomes().select("id", "outcome"), "id", "left")
        for stream in streams:
            own = catalogue.filter(found_by([stream.label]))
            _match_queries(store, stream, own)
            _note_undated(store, stream, own)


def listed_gaps(plan: CrawlPlan) -> Days:
    """Give the days that a feed or sitemap has not given in full, nor any source in its place."""
    if not (listing := listing_streams(plan)):
        return Days()
    store, period = plan.workspace.articles, plan.workspace.period or "month"
    articles = store.read_columns(["date", "queries"]).drop_nulls("date")
    undated = store.notes(_UNDATED)
    gaps, whole = {}, []
    for stream in (stream for stream in plan.streams if not stream.period):
        lacking, begins = stream.gap_days, FIRST_DAY
        if not stream.api.searches:
            daily = dict(articles.filter(found_by([stream.label]))["date"].value_counts().rows())
            begins = stream.job.begins or min(daily, default=date.today())
            unplaced = undated.get(stream.label, {}).get("unplaced", [])
            lacking |= _partial_first_days(stream, begins, daily)
            lacking |= _days_of_undated(unplaced, daily, period)
        gaps[stream.key] = lacking
        until = stream.until if stream.api.searches else stream.job.polled or FIRST_DAY
        read = stream.wanted if stream.api.searches else stream.within_dates
        whole.append((stream, read & Days.between(begins, until) - stream.unread - lacking))
    for stream in listing:
        for other, days in whole:
            if gaps[stream.key] & days and _finds_as_much(other, stream, days, articles):
                gaps[stream.key] -= days
    return Days.union(gaps[stream.key] for stream in listing)


def _partial_first_days(stream: QueryStream, begins: date, days: Iterable[date]) -> Days:
    """Give the source's first day and those of older, pinned entries, which it lists in part."""
    cut = Days.of((day, day) for day in days if day < begins)
    asked_from = min(query.first or FIRST_DAY for query in stream.queries)
    if stream.job.begins or asked_from < begins - 7 * DAY:
        cut |= Days.between(begins, begins)
    return cut


def _days_of_undated(
    unplaced: Iterable[tuple[str, str, int]], daily: Mapping[date, int], period: str
) -> Days:
    """Give the likely days of undated pages, in the periods of which they are more than a few."""
    first, found = min(daily, default=date.today()), Counter[date]()
    for day, articles in daily.items():
        found[end_of(period, day)] += articles
    lost: dict[date, tuple[float, Days]] = {}
    for start, end, pages in unplaced:
        last = date.fromisoformat(end)
        days = Days.between(date.fromisoformat(start) if start else min(first, last), last)
        for piece in days.pieces(period):
            part, key = Days.between(*piece), end_of(period, piece[0])
            count, marked = lost.get(key, (0, Days()))
            lost[key] = count + pages * len(part) / len(days), marked | part
    return Days.union(
        days for key, (count, days) in lost.items() if count > MOST_WITHHELD * (count + found[key])
    )


def _finds_as_much(
    other: QueryStream, stream: QueryStream, days: Days, articles: pl.DataFrame
) -> bool:
    """Whether, on these days, the other has nearly every article that the stream's queries have."""
    ours, theirs = (found_by(map(one.source.label_of, one.queries)) for one in (stream, other))
    within = pl.any_horizontal(pl.col("date").is_between(*span) for span in days.spans())
    shared = articles.filter(ours, within).select(theirs).to_series()
    return len(shared) >= _FEWEST_TO_TELL and shared.sum() >= _NEARLY_ALL * len(shared)


def _follow_changed_url(workspace: Workspace, stream: QueryStream) -> None:
    """Give the stream the articles of its site's earlier `url`, which cannot be collected again."""
    store = workspace.articles
    if stream.label in (known := store.notes(_UNDATED)):
        return
    site, current = f"all of {stream.source.host}/", {s.label for s in workspace.settings.sources}
    for old in (label for label in known.keys() - current if f"{label}/".startswith(site)):
        ids = store.read_columns(["id", "queries"]).filter(found_by([old]))["id"].to_list()
        labels = pl.col("queries").list.eval(
            pl.element().replace(old, stream.label).unique().sort()
        )
        for start in range(0, len(ids), _ARTICLES_A_STEP):
            articles = store.read(ids[start : start + _ARTICLES_A_STEP], with_text=True)
            store.write(articles.with_columns(labels))
        store.write_notes(_UNDATED, {old: None})


def _match_queries(store: ArticleStore, stream: QueryStream, own: pl.DataFrame) -> None:
    """Add to each article's `queries` those that its words match.

    A note holds a hash of each day's articles, so only the days that have changed are read.
    """
    if not (queries := {stream.source.label_of(q): q.any for q in stream.queries if q.any}):
        return
    kind, asked = f"{_MATCHED} {stream.label}", digest(repr((FORMAT, sorted(queries))))
    own = own.select(
        "id",
        day=pl.col("date").cast(pl.String).fill_null("undated"),
        hash=pl.struct("id", *_SEARCHED).hash(),
    )
    hashes, matched = own.group_by("day").agg(pl.col("hash").bitwise_xor()), store.notes(kind)
    stamps = {day: f"{asked} {hash_}" for day, hash_ in hashes.rows()}
    stamps = {day: stamp for day, stamp in stamps.items() if matched.get(day) != stamp}
    due = own.filter(pl.col("day").is_in(list(stamps)))["id"].to_list()
    found = [pl.when(mentions(phrases)).then(pl.lit(label)) for label, phrases in queries.items()]
    labels = pl.concat_list("queries", *found).list.drop_nulls().list.unique().list.sort()
    for start in range(0, len(due), _ARTICLES_A_STEP):
        ids = due[start : start + _ARTICLES_A_STEP]
        articles = store.read(ids, with_text=True).with_columns(labels=labels)
        changed = articles.filter(pl.col("labels").list.len() > pl.col("queries").list.len())
        if len(changed):
            store.write(changed.with_columns(queries="labels").drop("labels"))
    store.write_notes(kind, stamps)


def _note_undated(store: ArticleStore, stream: QueryStream, own: pl.DataFrame) -> None:
    """A page that was withheld, or names no date, is missing from its period. Guess which that is.

    It lies in its likely days, or else between the poll that first listed it and the one before.
    """
    before = store.notes(_UNDATED).get(stream.label, {})
    today, earlier = str(date.today()), before.get("listed", {})
    may_be_article = pl.col("outcome").is_in([outcome.value for outcome in _MAY_BE_ARTICLES])
    undated = own.filter(pl.col("date").is_null(), may_be_article.fill_null(True))
    # `day` is None until the first poll is whole, and pages listed until then may be of any age.
    listed = {id_: earlier.get(id_, [before.get("day"), today]) for id_ in undated["id"]}
    likely = _trusted_days(store, own) if listed else {}
    spans = Counter(tuple(likely.get(id_, span)) for id_, span in listed.items())
    note = {"format": FORMAT, "day": stream.job.polled and today, "listed": listed}
    unplaced = [[*span, pages] for span, pages in spans.items()]
    store.write_notes(_UNDATED, {stream.label: note | {"unplaced": unplaced}})


def _trusted_days(store: ArticleStore, own: pl.DataFrame) -> dict[str, list[str]]:
    """Give each undated page's likely days, by id.

    They are ignored if most of the dated pages lie outside theirs, as after a site's move.
    """
    notes = store.notes(_LIKELY)
    spans = pl.DataFrame(
        [(key, *span) for key, span in notes.items()],
        dict.fromkeys(["key", "first", "last"], pl.String),
        orient="row",
    )
    pages = own.select("id", "date", key=page_keys(own["url"])).join(spans, "key")
    first, last = (pl.col(name).str.to_date("%Y-%m-%d") for name in ("first", "last"))
    agrees = pages.drop_nulls("date").select(pl.col("date").is_between(first - 2 * DAY, last + DAY))
    if 2 * agrees["date"].sum() < len(agrees):
        return {}
    undated = pages.filter(pl.col("date").is_null())
    return {id_: span for id_, *span in undated["id", "first", "last"].rows()}
