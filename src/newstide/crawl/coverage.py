"""What is known of how the corpus was collected, as crawls note it in the article store."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from newstide.crawl.days import DAY, Days, Span
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.files.totals import SCHEMA, read_totals
from newstide.workspace.folder import Workspace

# A note for each query: {"label": str, "from": day, "to": day or None, "missing": [[day, day]]}.
COVERAGE = "coverage"
# A note for each span of the outlet's whole output: {"start": day, "end": day, "total": int}.
TOTALS = "totals"


@dataclass(frozen=True)
class Coverage:
    queries: list[tuple[str, date, date | None]]  # label, first day, last day
    missing: list[Span]
    totals: list[tuple[date, date, float]]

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
    if file := workspace.settings.timeline.totals:
        totals = read_totals(workspace.folder / file).rows()
    else:
        notes = workspace.articles.notes(TOTALS).values()
        totals = sorted((day(note["start"]), day(note["end"]), note["total"]) for note in notes)
    asked = [(q["label"], day(q["from"]), q["to"] and day(q["to"])) for q in queries]
    return Coverage(
        list(dict.fromkeys(asked)),  # two sources may share a query
        sorted({(day(first), day(last)) for query in queries for first, last in query["missing"]}),
        totals,
    )


def write_coverage(plan: CrawlPlan) -> None:
    outside = _outside(plan)
    queries = {
        f"{query.first} {query.label} {query.last} {stream.source.kind}": {
            "label": query.label,
            "from": str(query.first),
            "to": query.last and str(query.last),
            "missing": [[str(first), str(last)] for first, last in _missing(stream) + outside],
        }
        for stream in plan.streams
        if not stream.period
        for query in stream.queries
    }
    _replace(plan, COVERAGE, queries)
    totals = {
        str(first): {"start": str(first), "end": str(last), "total": total}
        for stream in plan.streams
        if stream.period
        for first, last, total in stream.checkpoint.counts
    }
    _replace(plan, TOTALS, totals)


def _missing(stream: QueryStream) -> list[Span]:
    short = Days.of((first, last) for first, last, _ in stream.checkpoint.gaps)
    to_come = [
        (max(stream.until, query.first), query.last or date.max)
        for query in stream.queries
        if (query.last or date.max) >= stream.until
    ]
    return (stream.unread | (short & stream.wanted)).spans() + to_come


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
