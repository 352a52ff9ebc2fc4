"""What is known of how the corpus was collected, as crawls note it in the article store."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from newstide.analysis.periods import Span
from newstide.sources.totals import SCHEMA, read_totals
from newstide.stages.workspace import Workspace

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
        """Each day on which the set of queries changes, and how."""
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
    return Coverage(
        [
            (query["label"], day(query["from"]), query["to"] and day(query["to"]))
            for query in queries
        ],
        sorted({(day(first), day(last)) for query in queries for first, last in query["missing"]}),
        totals,
    )
