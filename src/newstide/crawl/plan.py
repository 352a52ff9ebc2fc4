"""What a study's sources ask for, and how much of that has been read.

Each kind of source has a job, which reads its queries up to the day on which the job began,
however many days that takes. Its next job reads on from there, after going back for late arrivals.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import polars as pl
from pydantic import BaseModel

from newstide.crawl.checkpoint import FORMAT, Checkpoint
from newstide.crawl.days import DAY, Days, Span
from newstide.crawl.protocol import Api
from newstide.crawl.sources import find_api
from newstide.errors import NewstideError, refuse_newer
from newstide.settings.schema import Period, QuerySettings, SourceSettings
from newstide.workspace.folder import Workspace

Stored = TypeVar("Stored", bound=BaseModel)

NOTES = "crawl"
OUTPUT_LABEL = "(the outlet's whole output)"

# Older studies hold one job for all sources. A source starts from it until it has its own.
_SHARED_JOB = "job"
_QUIET_DAYS = 92  # how far past its newest article a source that charges by the day is read again


class CrawlJob(BaseModel):
    format: int = FORMAT
    until: date | None = None
    unfinished: bool = False
    backfill: Span | None = None  # one that has begun and not ended


@dataclass
class QueryStream:
    """One set of phrases at one source or, with a `period`, the count of its whole output."""

    source: SourceSettings
    job: CrawlJob  # shared by the streams of one kind of source
    queries: list[QuerySettings]
    period: Period | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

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
    def cost_follows_hits(self) -> bool:
        return bool(self.api.most_hits and not self.period)

    @property
    def until(self) -> date:
        return self.job.until or date.today()

    def days_until(self, until: date) -> Days:
        return Days.of((query.first, min(query.last or until, until)) for query in self.queries)

    @property
    def wanted(self) -> Days:
        """The days that the current job covers."""
        return self.days_until(self.until)

    @property
    def unread(self) -> Days:
        """The job's days that have never been read."""
        return self.wanted - self.checkpoint.read

    @property
    def left(self) -> Days:
        """The job's days that are unread, or due to be read again."""
        return self.wanted - (self.checkpoint.read - self.checkpoint.due)


class CrawlPlan:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        sources = workspace.settings.sources
        notes = workspace.articles.notes(NOTES) if sources else {}
        self.jobs = {
            s.kind: _read_note(CrawlJob, notes.get(_job_key(s.kind)) or notes.get(_SHARED_JOB, {}))
            for s in sources
        }
        asked = [QueryStream(s, self.jobs[s.kind], [query]) for s in sources for query in s.queries]
        if self.counts_output and (period := workspace.period):
            queries = [query for source in sources for query in source.queries]
            step = period if period in ("day", "week") else "month"
            asked.append(QueryStream(sources[0], self.jobs[sources[0].kind], queries, step))
        streams: dict[str, QueryStream] = {}
        for stream in asked:
            if streams.setdefault(stream.key, stream) is not stream:
                streams[stream.key].queries += stream.queries
            elif note := notes.get(stream.key):
                stream.checkpoint = _read_note(Checkpoint, note)
            if stream.period:
                _drop_overhanging_counts(stream)
        self.streams = list(streams.values())

    @property
    def kinds(self) -> list[str]:
        return list(self.jobs)

    def streams_of(self, kind: str) -> list[QueryStream]:
        return [stream for stream in self.streams if stream.source.kind == kind]

    def limits(self, kind: str) -> SourceSettings:
        """Sources of one kind share a key's quota, so the strictest of their limits apply."""
        sources = [source for source in self.workspace.settings.sources if source.kind == kind]
        strictest = {
            "per_minute": min(source.per_minute for source in sources),
            "per_day": min(source.per_day for source in sources),
        }
        return sources[0].model_copy(update=strictest)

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
    def covered_days(self) -> Days:
        """The days up to today that any query covers."""
        return Days.union(stream.days_until(date.today()) for stream in self.streams)

    @property
    def is_open(self) -> bool:
        return any(stream.left for stream in self.streams)

    @property
    def backfill(self) -> Span | None:
        """The span of a backfill that some source has not finished."""
        return next((job.backfill for job in self.jobs.values() if job.backfill), None)

    @property
    def training_window_incomplete(self) -> bool:
        """True while the training window has unread days. Without a period, any day counts."""
        unread = Days.union(stream.unread for stream in self.streams if not stream.period)
        return bool(unread & self.training_days if self.workspace.period else unread)

    def begin_job(self, kind: str, every_query: bool) -> None:
        """Start a source's job. Queries with an end are asked again only with `every_query`."""
        job, today = self.jobs[kind], date.today()
        job.until, job.unfinished = today, True
        dates = filter(None, (stream.checkpoint.newest for stream in self.streams))
        newest_of_all = max(dates, default=None)
        for stream in self.streams_of(kind):
            again = stream.checkpoint.fresh
            newest = newest_of_all if stream.period else stream.checkpoint.newest
            if every_query or any(query.last is None for query in stream.queries):
                # From the newest article, not from the last visit: an index can stall for weeks.
                if newest:
                    last = today if stream.cost_follows_hits else newest + _QUIET_DAYS * DAY
                    again |= Days.between(newest - stream.source.overlap_days * DAY, last)
                elif stream.cost_follows_hits:
                    again = stream.checkpoint.read
            if stream.period:
                again |= Days.union(span for span in _counted_spans(stream) if span & again)
            stream.checkpoint.due |= again & stream.checkpoint.read
        self.save(*self.streams_of(kind))

    def begin_backfill(self, span: Span) -> None:
        """Have every source read these days again, unless that is already under way."""
        if self.backfill == span:
            return
        for job in self.jobs.values():
            job.backfill = span
            if job.until is None or job.until < span[1]:
                job.until = date.today()
        days = Days.between(*span)
        for stream in self.streams:
            again = days
            if stream.period:
                again -= Days.union(span for span in _counted_spans(stream) if span - days)
            stream.checkpoint.due |= again & stream.checkpoint.read
        self.save(*self.streams)

    def close_finished_jobs(self) -> None:
        for kind, job in self.jobs.items():
            left = Days.union(stream.left for stream in self.streams_of(kind))
            job.unfinished &= bool(left)
            if job.backfill and not left & Days.between(*job.backfill):
                job.backfill = None
        self.save(*self.streams)

    def save(self, *streams: QueryStream) -> None:
        """Store these streams' checkpoints, and their jobs."""
        models: dict[str, BaseModel] = {stream.key: stream.checkpoint for stream in streams}
        models |= {_job_key(stream.source.kind): stream.job for stream in streams}
        notes = {key: model.model_dump(mode="json") for key, model in models.items()}
        self.workspace.articles.write_notes(NOTES, notes)


def checked_plan(workspace: Workspace, only: Span | None = None) -> CrawlPlan:
    """Load the plan, refusing a study with no usable source, or a span that no query covers."""
    plan = CrawlPlan(workspace)
    if not plan.streams:
        raise NewstideError(
            "The study has no [[sources]] to crawl. Add one to study.toml (`newstide init DIR "
            "--template september11` writes an example), or use `newstide import FILE...`."
        )
    for kind in plan.kinds:
        find_api(kind)
    if only and only[0] > only[1]:
        raise NewstideError(f"--from {only[0]} is later than --to {only[1]}. Swap them.")
    if only and not plan.covered_days & Days.between(*only):
        covered = ", ".join(f"{first} to {last}" for first, last in plan.covered_days.spans())
        raise NewstideError(
            f"No query covers {only[0]} to {only[1]}; they cover {covered or 'only the future'}. "
            "Change a query's `from` or `to` in study.toml, then backfill again."
        )
    return plan


def _job_key(kind: str) -> str:
    return f"job: {kind}"


def _read_note(model: type[Stored], note: dict[str, Any]) -> Stored:
    refuse_newer("The crawl's checkpoint", note.get("format", FORMAT), FORMAT)
    return model.model_validate(note)


def _drop_overhanging_counts(stream: QueryStream) -> None:
    """A total that includes days which the queries no longer cover would shrink the shares."""
    checkpoint = stream.checkpoint
    overhanging = Days.union(span for span in _counted_spans(stream) if span - stream.wanted)
    checkpoint.counts = [c for c in checkpoint.counts if not Days.between(*c[:2]) & overhanging]
    checkpoint.read -= overhanging


def _counted_spans(stream: QueryStream) -> list[Days]:
    return [Days.between(first, last) for first, last, _ in stream.checkpoint.counts]


def matches_current_queries(sources: Sequence[SourceSettings]) -> pl.Expr:
    """False for a crawled article whose queries have all been removed, or narrowed past it."""
    covered = [
        pl.col("queries").list.contains(query.label)
        & pl.col("date").is_between(query.first, query.last or date.max).fill_null(True)
        for source in sources
        for query in source.queries
    ]
    return pl.col("queries").is_null() | pl.any_horizontal(covered or [pl.lit(True)])
