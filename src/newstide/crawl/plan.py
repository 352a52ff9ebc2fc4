"""What a study's sources ask for, and how much of that has been read.

Each source has a job, which reads its queries up to the day on which the job began,
however many days that takes. Its next job reads on from there, after going back for late arrivals.
"""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from newstide.crawl.checkpoint import FORMAT, Checkpoint
from newstide.crawl.days import DAY, FIRST_DAY, Days, Span
from newstide.crawl.protocol import Limits
from newstide.crawl.sources import check_source, find_api
from newstide.crawl.streams import CrawlJob, QueryStream
from newstide.errors import NewstideError, refuse_newer
from newstide.settings.schema import Period
from newstide.workspace.folder import Workspace

Stored = TypeVar("Stored", bound=BaseModel)

NOTES = "crawl"

# Version 0.1 stored one job for both NYT sources. Each starts from it until it has its own.
_SHARED_JOB = "job"
_QUIET_DAYS = 92  # how far past its newest article a source that charges by the day is read again


class CrawlPlan:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        sources = [s for s in workspace.settings.sources if find_api(s.kind).has_days]
        notes = workspace.articles.notes(NOTES) if sources else {}
        self.jobs = {name: _read_job(notes, name) for name in (s.name for s in sources)}
        asked = [
            QueryStream(source, self.jobs[source.name], [query])
            for source in sources
            for query in source.dated_queries
        ]
        if self.counts_output and (period := workspace.period):
            asked += _output_streams(asked, period if period in ("day", "week") else "month")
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
    def names(self) -> list[str]:
        """The sources. Tables of one kind and address are one source."""
        return list(self.jobs)

    def streams_of(self, name: str) -> list[QueryStream]:
        return [stream for stream in self.streams if stream.source.name == name]

    def limits(self, name: str) -> Limits:
        """Sources that share a key or a host share a quota, so the strictest limits apply."""
        ours = self.streams_of(name)[0]
        usual = ours.api.limits
        sharing = [
            source
            for source in self.workspace.settings.sources
            if (source.kind, source.host) == (ours.source.kind, ours.source.host)
        ]
        return Limits(
            min(filter(None, (s.per_minute or usual.per_minute for s in sharing)), default=None),
            min(filter(None, (s.per_day or usual.per_day for s in sharing)), default=None),
        )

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
        """The days up to today that any query covers, or may cover once its source is asked."""
        today = date.today()
        return Days.of(
            (stream.first_day(query) or FIRST_DAY, min(query.last or today, today))
            for stream in self.streams
            for query in stream.queries
        )

    @property
    def is_open(self) -> bool:
        return any(s.left or s.range_unknown or s.job.poll_due for s in self.streams)

    @property
    def backfill(self) -> Span | None:
        """The span of a backfill that some source has not finished."""
        return next((job.backfill for job in self.jobs.values() if job.backfill), None)

    @property
    def training_window_incomplete(self) -> bool:
        """True while the first fit must wait for unread days of the training window.

        Once one source is ready, it waits for no other that has failed, and for none at all
        unless the study names a window.
        """
        window = self.training_days if self.workspace.period else Days.between(FIRST_DAY, date.max)
        lacking = {
            stream.source.name
            for stream in self.streams
            if not stream.period and (stream.range_unknown or stream.unread & window)
        }
        if not lacking or lacking == self.jobs.keys() or not self.workspace.articles.count():
            return bool(lacking)
        model = self.workspace.settings.model
        has_window = bool(model.train_from or model.train_to)
        return has_window and not all(self.jobs[name].failure for name in lacking)

    def begin_job(self, name: str, every_query: bool) -> None:
        """Start a source's job. Queries with an end are asked again only with `every_query`."""
        job, today, streams = self.jobs[name], date.today(), self.streams_of(name)
        job.until, job.unfinished = today, True
        is_live = every_query or any(q.last is None for s in streams for q in s.queries)
        job.poll_due |= streams[0].needs_poll or (is_live and streams[0].api.defines("poll"))
        outlet = _outlet(streams[0])
        dates = filter(None, (s.checkpoint.newest for s in self.streams if _outlet(s) == outlet))
        newest_of_all = max(dates, default=None)
        for stream in streams:
            again = stream.checkpoint.fresh
            newest = newest_of_all if stream.period else stream.checkpoint.newest
            if every_query or any(query.last is None for query in stream.queries):
                # From the newest article, not from the last visit: an index can stall for weeks.
                if newest:
                    last = today if stream.cost_follows_hits else newest + _QUIET_DAYS * DAY
                    again |= Days.between(newest - stream.overlap_days * DAY, last)
                elif stream.cost_follows_hits:
                    again = stream.checkpoint.read
            if stream.period:
                again |= Days.union(span for span in _counted_spans(stream) if span & again)
            stream.checkpoint.due |= again & stream.checkpoint.read
        self.save(*streams)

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
            stream.job.poll_due |= stream.needs_poll
            again = days
            if stream.period:
                again -= Days.union(span for span in _counted_spans(stream) if span - days)
            stream.checkpoint.due |= again & stream.checkpoint.read
        self.save(*self.streams)

    def recount(self, name: str, days: Days) -> None:
        """Have the outlet's output counted again in each period that holds one of these days."""
        for stream in self.streams_of(name):
            if stream.period:
                stream.checkpoint.due |= Days.union(s for s in _counted_spans(stream) if s & days)

    def close_finished_jobs(self) -> None:
        for name, job in self.jobs.items():
            streams = self.streams_of(name)
            left = Days.union(stream.left for stream in streams)
            is_waiting = job.poll_due or any(stream.range_unknown for stream in streams)
            job.unfinished &= bool(left) or is_waiting
            if job.backfill and not is_waiting and not left & Days.between(*job.backfill):
                job.backfill = None
        self.save(*self.streams)

    def save(self, *streams: QueryStream) -> None:
        """Store these streams' checkpoints, and their jobs."""
        models: dict[str, BaseModel] = {stream.key: stream.checkpoint for stream in streams}
        models |= {_job_key(stream.source.name): stream.job for stream in streams}
        notes = {key: model.model_dump(mode="json") for key, model in models.items()}
        self.workspace.articles.write_notes(NOTES, notes)


def checked_plan(workspace: Workspace, only: Span | None = None) -> CrawlPlan:
    """Load the plan, refusing a study with no usable source, or a span that no query covers."""
    plan = CrawlPlan(workspace)
    if not workspace.settings.sources:
        raise NewstideError(
            "The study has no [[sources]] to crawl. Add one to study.toml (`newstide init DIR "
            "--site URL` writes one for an outlet), or use `newstide import FILE...`."
        )
    for source in workspace.settings.sources:
        check_source(source)
    if only and only[0] > only[1]:
        raise NewstideError(f"The first day, {only[0]}, is later than the last, {only[1]}.")
    # A source that was not told where to begin may turn out to have earlier days.
    is_open_ended = any(query.first is None for stream in plan.streams for query in stream.queries)
    if (
        only
        and plan.streams
        and not plan.covered_days & Days.between(*only)
        and not (is_open_ended and only[0] <= date.today())
    ):
        covered = ", ".join(f"{first} to {last}" for first, last in plan.covered_days.spans())
        raise NewstideError(
            f"No query covers {only[0]} to {only[1]}; they cover {covered or 'only the future'}. "
            "Change a query's `from` or `to` in study.toml, then backfill again."
        )
    return plan


def _outlet(stream: QueryStream) -> str:
    return stream.api.outlet or stream.source.name


def _output_streams(streams: Sequence[QueryStream], period: Period) -> list[QueryStream]:
    """Have each outlet counted once, by the first of its sources that can count."""
    counting: dict[str, QueryStream] = {}
    for stream in streams:
        if stream.api.searches:
            first = QueryStream(stream.source, stream.job, [], period)
            counting.setdefault(_outlet(stream), first).queries += stream.queries
    return list(counting.values())


def _job_key(name: str) -> str:
    return f"job: {name}"


def _read_job(notes: dict[str, Any], name: str) -> CrawlJob:
    shared = notes.get(_SHARED_JOB, {}) if name.startswith("nyt-") else {}
    return _read_note(CrawlJob, notes.get(_job_key(name)) or shared)


def _read_note(model: type[Stored], note: dict[str, Any]) -> Stored:
    refuse_newer("The crawl's checkpoint", note.get("format", FORMAT), FORMAT)
    return model.model_validate(note)


def _drop_overhanging_counts(stream: QueryStream) -> None:
    """Forget a total that includes days which no query covers now: it would shrink the shares."""
    checkpoint = stream.checkpoint
    overhanging = Days.union(span for span in _counted_spans(stream) if span - stream.wanted)
    checkpoint.counts = [c for c in checkpoint.counts if not Days.between(*c[:2]) & overhanging]
    checkpoint.read -= overhanging


def _counted_spans(stream: QueryStream) -> list[Days]:
    return [Days.between(first, last) for first, last, _ in stream.checkpoint.counts]
