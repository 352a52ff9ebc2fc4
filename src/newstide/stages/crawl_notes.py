"""Tell the timeline what a crawl has covered, in the notes that `stages.coverage` reads."""

from datetime import date
from typing import Any

from newstide.sources.days import DAY, Days, Span
from newstide.stages.coverage import COVERAGE, TOTALS
from newstide.stages.crawl_scope import Scope, Strand


def write_coverage(scope: Scope) -> None:
    outside = _outside(scope)
    queries = {
        f"{query.first} {query.label} {query.last}": {
            "label": query.label,
            "from": str(query.first),
            "to": query.last and str(query.last),
            "missing": [
                [str(first), str(last)] for first, last in _missing(scope, strand) + outside
            ],
        }
        for strand in scope.strands
        if not strand.period
        for query in strand.queries
    }
    _replace(scope, COVERAGE, queries)
    totals = {
        str(first): {"start": str(first), "end": str(last), "total": total}
        for strand in scope.strands
        if strand.period
        for first, last, total in strand.ledger.counts
    }
    _replace(scope, TOTALS, totals)


def _missing(scope: Scope, strand: Strand) -> list[Span]:
    short = Days.of((first, last) for first, last, _ in strand.ledger.gaps)
    to_come = [
        (max(scope.until, query.first), query.last or date.max)
        for query in strand.queries
        if (query.last or date.max) >= scope.until
    ]
    return (scope.unread(strand) | (short & strand.wanted(scope.until))).spans() + to_come


def _outside(scope: Scope) -> list[Span]:
    """Days not yet counted, and those just beyond the queries, which mark a period they cut."""
    uncounted = Days.union(scope.unread(strand) for strand in scope.strands if strand.period)
    sought = Days.union(strand.wanted(scope.until) for strand in scope.strands)
    around = Days.of((first - DAY, last + DAY) for first, last in sought.spans())
    return (uncounted | (around - sought)).spans()


def _replace(scope: Scope, kind: str, notes: dict[str, Any]) -> None:
    store = scope.workspace.articles
    held = store.notes(kind)
    changed = {key: notes.get(key) for key in held | notes if held.get(key) != notes.get(key)}
    if changed:
        store.write_notes(kind, changed)
