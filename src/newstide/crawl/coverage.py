"""What is known of how the corpus was collected, as crawls note it in the article store."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from newstide.crawl.days import DAY, Days, Span
from newstide.crawl.listed import listed_gaps
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.totals import TOTALS, Total, crawled_totals
from newstide.files.totals import SCHEMA, read_totals
from newstide.workspace.folder import Workspace

# A note for each query: {"label": str, "from": day, "to": day, "missing": [[day, day]]}.
# Either day may be None.
COVERAGE = "coverage"


@dataclass(frozen=True)
class Coverage:
    queries: list[tuple[str, date, date | None]]  # label, first day, last day
    missing: list[Span]
    totals: list[Total]

    @property
    def totals_table(self) -> pl.DataFrame:
        return pl.DataFrame(self.totals, SCHEMA, orient="row")

    @property
    def changes(self) -> list[tuple[date, str]]:
        """List each day on which a query begins or ends, with a description of the change."""
        first = min((start for _, start, _ in self.queries), default=None)
        last = max((end or date.max for _, _, end in self.queries), default=None)
        events: dict[date, list[str]] = {}
        for label, start, end in self.queries:
            if start != first:
                events.setdefault(start, []).append(f"added {label}")
            if end and end != last:
                events.setdefault(end, []).append(f"ended {label}")
        return [(day, "; ".join(events[day])) for day in sorted(events)]


def coverage(workspace: Workspace) -> Coverage:
    day = date.fromisoformat
    queries = [note for _, note in sorted(workspace.articles.notes(COVERAGE).items())]
    plan = CrawlPlan(workspace)
    if file := workspace.settings.timeline.totals:
        totals = read_totals(workspace.folder / file).rows()
    else:
        totals = crawled_totals(plan)
    firsts = {} if all(query["from"] for query in queries) else _first_days(workspace)
    asked = [
        (query["label"], first, query["to"] and day(query["to"]))
        for query in queries
        if (first := day(query["from"]) if query["from"] else firsts.get(query["label"]))
    ]
    missing = ((day(first), day(last)) for query in queries for first, last in query["missing"])
    return Coverage(
        list(dict.fromkeys(asked)),  # two sources may share a query
        sorted({*missing, *listed_gaps(plan).spans()}),
        totals,
    )


def _first_days(workspace: Workspace) -> dict[str, date]:
    """Give the date of each query's earliest article."""
    found = workspace.articles.read_columns(["queries", "date"]).explode("queries").drop_nulls()
    return dict(found.group_by("queries").agg(pl.min("date")).rows())


def write_coverage(plan: CrawlPlan) -> None:
    outside, queries = _outside(plan), {}
    for stream in plan.streams:
        # Another source may make up for what a feed or sitemap missed, so `listed_gaps` has that.
        missing = (
            stream.pending + (stream.gap_days.spans() if stream.api.searches else []) + outside
        )
        for query in [] if stream.period else stream.queries:
            first, label = stream.first_day(query), stream.source.label_of(query)
            queries[f"{first} {label} {query.last} {stream.source.name}"] = {
                "label": label,
                "from": first and str(first),
                "to": query.last and str(query.last),
                "missing": [[str(start), str(end)] for start, end in missing],
            }
    _replace(plan, COVERAGE, queries)
    totals = {
        f"{first} {name}": {"start": str(first), "end": str(last), "total": total, "of": name}
        for name in plan.names
        for stream in plan.streams_of(name)
        if stream.period
        for first, last, total in stream.checkpoint.counts
    }
    _replace(plan, TOTALS, totals)


def _outside(plan: CrawlPlan) -> list[Span]:
    """List the days whose output is not counted yet, and the day on each side of the queries.

    Marking those two days as missing makes a period partial when the queries cover only some of it.
    """
    latest = max((stream.until for stream in plan.streams), default=date.min)
    uncounted = Days.union(
        stream.days_until(latest) - stream.checkpoint.read
        for stream in plan.streams
        if stream.period
    )
    covered = Days.union(
        stream.wanted if stream.api.searches else stream.within_dates for stream in plan.streams
    )
    around = Days.of((first - DAY, last + DAY) for first, last in covered.spans())
    return (uncounted | (around - covered)).spans()


def _replace(plan: CrawlPlan, kind: str, notes: dict[str, Any]) -> None:
    store = plan.workspace.articles
    held = store.notes(kind)
    changed = {key: notes.get(key) for key in held | notes if held.get(key) != notes.get(key)}
    if changed:
        store.write_notes(kind, changed)
