"""A crawl's checkpoint for one query, or for the count of the outlet's output."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, TypeAdapter

from newstide.crawl.days import DAY, Days, Span
from newstide.crawl.protocol import Count, Gap, Page

FORMAT = 1


def _read_days(spans: object) -> Days:
    return Days.of(TypeAdapter(list[Span]).validate_python(spans))


StoredDays = Annotated[Days, PlainValidator(_read_days), PlainSerializer(Days.spans)]


def gaps_outside(gaps: Iterable[Gap], days: Days) -> list[Gap]:
    return [
        (*span, why)
        for start, end, why in gaps
        for span in (Days.between(start, end) - days).spans()
    ]


class Checkpoint(BaseModel):
    format: int = FORMAT
    read: StoredDays = Days()
    fresh: StoredDays = Days()  # read while late articles could still arrive
    due: StoredDays = Days()  # read before, and to be read again
    newest: date | None = None  # of the articles found
    # By the first day of its span: the source's cursor, and how many hits lie behind it.
    cursors: dict[date, tuple[dict[str, Any], int]] = Field(default_factory=dict)
    counts: list[Count] = Field(default_factory=list)  # they never overlap
    gaps: list[Gap] = Field(default_factory=list)

    @property
    def counted(self) -> Days:
        return Days.of((first, last) for first, last, _ in self.counts)

    def record_page(self, first: date, page: Page, overlap_days: int) -> None:
        """Move on past a page that the source gave for the span that begins on `first`."""
        if page.through is None:
            assert page.cursor is not None, "a page must move the crawl on"
            self.cursors[first] = page.cursor, page.read
            return
        days, today = Days.between(first, page.through), date.today()
        self.read |= days
        self.due -= days
        self.fresh = (self.fresh - days) | (days & Days.between(today - overlap_days * DAY, today))
        self.cursors = {
            day: held for day, held in self.cursors.items() if not first <= day <= page.through
        }
        self.gaps = sorted([*gaps_outside(self.gaps, days), *page.gaps])

    def record_count(self, first: date, last: date, hits: int) -> None:
        """Store a count. An older count that overlaps it keeps its share of the other days."""
        new, kept = Days.between(first, last), [(first, last, hits)]
        for start, end, older in self.counts:
            if end < first or start > last:
                kept.append((start, end, older))
                continue
            old = Days.between(start, end)
            others = old - new
            outside = older * len(others) / len(old) if new - old else max(older - hits, 0)
            kept += [
                (*span, round(outside * len(Days.between(*span)) / len(others)))
                for span in others.spans()
            ]
        self.counts = sorted(kept)

    def hits_in(self, days: Days) -> float:
        """Estimate how many hits are still to be read on those of `days` that are counted."""
        spans = ((Days.between(first, last), hits) for first, last, hits in self.counts)
        hits = sum(hits * len(span & days) / len(span) for span, hits in spans)
        behind = sum(
            read for day, (_, read) in self.cursors.items() if days & Days.between(day, day)
        )
        return max(hits - behind, 0)

    def days_behind_cursors(self) -> float:
        """Estimate how many days' worth of hits the unfinished windows have given so far."""
        return sum(
            len(Days.between(first, last)) * min(self.cursors[first][1] / hits, 1)
            for first, last, hits in self.counts
            if hits and first in self.cursors
        )
