"""What a study's sources ask for, and how much of that has been read.

A crawl is a job that reads each query up to the day on which the job began, however many days
that takes. The next job reads on from there, after going back for late arrivals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl
from pydantic import BaseModel

from newstide.crawl.checkpoint import FORMAT, Checkpoint
from newstide.crawl.days import DAY, Days, Span
from newstide.crawl.protocol import Api, find_api
from newstide.errors import refuse_newer
from newstide.settings.schema import Period, QuerySettings, SourceSettings
from newstide.workspace.folder import Workspace

NOTES = "crawl"
OUTPUT_LABEL = "(the outlet's whole output)"

_JOB = "job"
_QUIET_DAYS = 92  # how far past its newest article a source that charges by the day is read again


class CrawlJob(BaseModel):
    until: date | None = None
    unfinished: bool = False
    backfill: Span | None = None  # one that has begun and not ended


@dataclass
class QueryStream:
    """One set of phrases at one source or, with a `period`, the count of its whole output."""

    source: SourceSettings
    queries: list[QuerySettings]
    period: Period | None
    ledger: Checkpoint

    @property
    def label(self) -> str:
        return OUTPUT_LABEL if self.period else self.queries[0].label

    @property
    def key(self) -> str:
        return f"{self.source.kind}: {self.label} {self.period or ''}".strip()

    @cached_property
    def api(self) -> Api:
        return find_api(self.source.kind)

    @property
    def follows_hits(self) -> bool:
        return bool(self.api.most_hits and not self.period)

    def wanted(self, until: date) -> Days:
        return Days.of((query.first, min(query.last or until, until)) for query in self.queries)


class CrawlPlan:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        sources = workspace.settings.sources
        notes = workspace.articles.notes(NOTES) if sources else {}
        self.job = CrawlJob.model_validate(notes.get(_JOB, {}))
        asked = [
            QueryStream(s, [query], None, Checkpoint()) for s in sources for query in s.queries
        ]
        if self.counts_output and (period := self.period):
            queries = [query for source in sources for query in source.queries]
            step = period if period in ("day", "week") else "month"
            asked.append(QueryStream(sources[0], queries, step, Checkpoint()))
        strands: dict[str, QueryStream] = {}
        for strand in asked:
            if strands.setdefault(strand.key, strand) is not strand:
                strands[strand.key].queries += strand.queries
            elif note := notes.get(strand.key):
                refuse_newer("The crawl's checkpoint", note["format"], FORMAT)
                strand.ledger = Checkpoint.model_validate(note)
            if strand.period:
                self._drop_overhanging_counts(strand)
        self.strands = list(strands.values())

    @property
    def until(self) -> date:
        return self.job.until or date.today()

    @property
    def period(self) -> Period | None:
        return self.workspace.period

    @property
    def counts_output(self) -> bool:
        settings = self.workspace.settings
        by_outlet = settings.timeline.denominator == "outlet" and not settings.timeline.totals
        return by_outlet and bool(settings.sources)

    @cached_property
    def training_days(self) -> Days:
        model = self.workspace.settings.model
        return Days.between(
            model.train_from or date.min, min(model.train_to or date.max, date.today())
        )

    @property
    def sought(self) -> Days:
        """The days up to today that any query covers."""
        return Days.union(strand.wanted(date.today()) for strand in self.strands)

    def unread(self, strand: QueryStream) -> Days:
        return strand.wanted(self.until) - strand.ledger.read

    def left(self, strand: QueryStream) -> Days:
        return strand.wanted(self.until) - (strand.ledger.read - strand.ledger.due)

    @property
    def is_open(self) -> bool:
        return any(map(self.left, self.strands))

    @property
    def training_window_incomplete(self) -> bool:
        """The training window is not whole, or the dates that choose a default period are not."""
        unread = Days.union(self.unread(strand) for strand in self.strands if not strand.period)
        return bool(unread & self.training_days if self.period else unread)

    def begin(self, every_query: bool) -> None:
        """Start a job. Queries that ended long ago are asked again only with `every_query`."""
        self.job.until = today = date.today()
        self.job.unfinished = True
        newest_of_all = max(filter(None, (s.ledger.newest for s in self.strands)), default=None)
        for strand in self.strands:
            again = strand.ledger.fresh
            newest = newest_of_all if strand.period else strand.ledger.newest
            if every_query or any(query.last is None for query in strand.queries):
                # From the newest article, not from the last visit: an index can stall for weeks.
                if newest:
                    reach = today if strand.follows_hits else newest + _QUIET_DAYS * DAY
                    again |= Days.between(newest - strand.source.overlap_days * DAY, reach)
                elif strand.follows_hits:
                    again = strand.ledger.read
            if strand.period:
                again |= Days.union(span for span in _counted_spans(strand) if span & again)
            strand.ledger.due |= again & strand.ledger.read
        self.save(*self.strands)

    def begin_backfill(self, span: Span) -> None:
        """Have these days read again, unless that is already under way."""
        if self.job.backfill == span:
            return
        if self.job.until is None or self.job.until < span[1]:
            self.job.until = date.today()
        self.job.backfill, days = span, Days.between(*span)
        for strand in self.strands:
            again = days
            if strand.period:
                again -= Days.union(span for span in _counted_spans(strand) if span - days)
            strand.ledger.due |= again & strand.ledger.read
        self.save(*self.strands)

    def end_what_is_whole(self) -> None:
        left, span = Days.union(map(self.left, self.strands)), self.job.backfill
        self.job.unfinished &= bool(left)
        self.job.backfill = span if span and left & Days.between(*span) else None
        self.save()

    def save(self, *strands: QueryStream) -> None:
        notes = {strand.key: strand.ledger.model_dump(mode="json") for strand in strands}
        self.workspace.articles.write_notes(NOTES, notes | {_JOB: self.job.model_dump(mode="json")})

    def _drop_overhanging_counts(self, strand: QueryStream) -> None:
        """A total that includes days which the queries no longer cover would shrink the shares."""
        wanted, ledger = strand.wanted(self.until), strand.ledger
        overhanging = Days.union(span for span in _counted_spans(strand) if span - wanted)
        ledger.counts = [c for c in ledger.counts if not Days.between(*c[:2]) & overhanging]
        ledger.read -= overhanging


def _counted_spans(strand: QueryStream) -> list[Days]:
    return [Days.between(first, last) for first, last, _ in strand.ledger.counts]


def matches_current_queries(sources: Sequence[SourceSettings]) -> pl.Expr:
    """False for a crawled article whose queries have all been removed, or narrowed past it."""
    covered = [
        pl.col("queries").list.contains(query.label)
        & pl.col("date").is_between(query.first, query.last or date.max).fill_null(True)
        for source in sources
        for query in source.queries
    ]
    return pl.col("queries").is_null() | pl.any_horizontal(covered or [pl.lit(True)])
