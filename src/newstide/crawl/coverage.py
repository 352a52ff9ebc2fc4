"""What is known of how the corpus was collected, as crawls note it in the article store."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Any

import polars as pl

from newstide.crawl.days import DAY, FIRST_DAY, Days, Span
from newstide.crawl.listed import listed_coverage
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.files.totals import SCHEMA, read_totals
from newstide.workspace.folder import Workspace

# A note for each query: {"label": str, "from": day, "to": day, "missing": [[day, day]]}.
# Either day may be None.
COVERAGE = "coverage"
# A note for each span of an outlet's output: {"start": day, "end": day, "total": int, "of": str}.
TOTALS = "totals"


Total = tuple[date, date, float]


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
    listed = listed_coverage(workspace)
    if file := workspace.settings.timeline.totals:
        totals = read_totals(workspace.folder / file).rows()
    else:
        by_outlet = defaultdict(list)
        for note in workspace.articles.notes(TOTALS).values():
            by_outlet[note.get("of")].append((day(note["start"]), day(note["end"]), note["total"]))
        totals = _summed(list(filter(None, [*by_outlet.values(), listed.totals])))
    firsts = {} if all(query["from"] for query in queries) else _first_days(workspace)
    asked = [
        (query["label"], first, query["to"] and day(query["to"]))
        for query in queries
        if (first := day(query["from"]) if query["from"] else firsts.get(query["label"]))
    ]
    missing = ((day(first), day(last)) for query in queries for first, last in query["missing"])
    return Coverage(
        list(dict.fromkeys(asked)),  # two sources may share a query
        sorted({*missing, *listed.missing}),
        totals,
    )


def _summed(outlets: Sequence[Sequence[Total]]) -> list[Total]:
    """Add up several outlets' totals, day by day."""
    if len(outlets) == 1:
        return sorted(outlets[0])
    by_day: dict[date, float] = defaultdict(float)
    for start, end, total in chain.from_iterable(outlets):
        for later in range(days := (end - start).days + 1):
            by_day[start + later * DAY] += total / days
    return [(day, day, total) for day, total in sorted(by_day.items())]


def _first_days(workspace: Workspace) -> dict[str, date]:
    """Give the date of each query's earliest article."""
    found = workspace.articles.read_columns(["queries", "date"]).explode("queries").drop_nulls()
    return dict(found.group_by("queries").agg(pl.min("date")).rows())


def write_coverage(plan: CrawlPlan) -> None:
    outside, queries = _outside(plan), {}
    for stream in plan.streams:
        for query in [] if stream.period else stream.queries:
            first, label = stream.first_day(query), query.label or stream.label
            queries[f"{first} {label} {query.last} {stream.source.name}"] = {
                "label": label,
                "from": first and str(first),
                "to": query.last and str(query.last),
                "missing": [[str(start), str(end)] for start, end in _missing(stream) + outside],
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


def _missing(stream: QueryStream) -> list[Span]:
    short = Days.of((first, last) for first, last, _ in stream.gaps)
    known_until = stream.until if stream.api.searches else stream.job.polled
    to_come = [
        (max(FIRST_DAY if stream.is_unopened else known_until or FIRST_DAY, first), last)
        for first, last in ((q.first or FIRST_DAY, q.last or date.max) for q in stream.queries)
    ]
    lacking = stream.unread | (short & stream.within_dates)
    return lacking.spans() + [(first, last) for first, last in to_come if first <= last]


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
    covered = Days.union(stream.wanted for stream in plan.streams)
    around = Days.of((first - DAY, last + DAY) for first, last in covered.spans())
    return (uncounted | (around - covered)).spans()


def _replace(plan: CrawlPlan, kind: str, notes: dict[str, Any]) -> None:
    store = plan.workspace.articles
    held = store.notes(kind)
    changed = {key: notes.get(key) for key in held | notes if held.get(key) != notes.get(key)}
    if changed:
        store.write_notes(kind, changed)
