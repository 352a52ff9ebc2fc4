"""A source's job, and the days that each of its queries has read or has left."""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

from pydantic import BaseModel, Field

from newstide.crawl.checkpoint import FORMAT, Checkpoint
from newstide.crawl.days import DAY, FIRST_DAY, Days, Span
from newstide.crawl.protocol import Api, Gap
from newstide.crawl.sources import find_api
from newstide.settings.schema import Period, QuerySettings, SourceSettings

OUTPUT_LABEL = "(the outlet's whole output)"


class CrawlJob(BaseModel):
    format: int = FORMAT
    until: date | None = None
    unfinished: bool = False
    backfill: Span | None = None  # one that has begun and not ended
    failure: str | None = None  # of the last run
    paused_until: datetime | None = None  # as a site asked
    begins: date | None = None  # the source's first day, where a query without `from` starts
    # For a source that is polled.
    poll_due: bool = False
    polled: date | None = None  # the day on which the last whole one was made
    state: dict[str, Any] = Field(default_factory=dict)
    gaps: list[Gap] = Field(default_factory=list)


@dataclass
class QueryStream:
    """One set of phrases at one source or, with a `period`, the count of its whole output.

    A source that cannot search has one stream for all its queries.
    """

    source: SourceSettings
    job: CrawlJob  # shared by the streams of one source
    queries: list[QuerySettings]
    period: Period | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    @property
    def phrases(self) -> list[str]:
        return self.queries[0].any if self.api.searches and not self.period else []

    @property
    def label(self) -> str:
        if self.period:
            return OUTPUT_LABEL
        return self.source.label_of(self.queries[0]) if self.phrases else self.source.label

    @property
    def key(self) -> str:
        return f"{self.source.name}: {self.label} {self.period or ''}".strip()

    @cached_property
    def api(self) -> Api:
        return find_api(self.source.kind)

    @property
    def cost_follows_hits(self) -> bool:
        return self.api.cost_follows_hits and not self.period

    @property
    def overlap_days(self) -> int:
        written = self.source.overlap_days
        return self.api.overlap_days if written is None else written

    @property
    def until(self) -> date:
        return self.job.until or date.today()

    def first_day(self, query: QuerySettings) -> date | None:
        """None while the source has not said where it begins. A sitemap never does."""
        return query.first or self.job.begins

    def days_until(self, until: date) -> Days:
        starts = ((self.first_day(query), query.last or until) for query in self.queries)
        return Days.of((first, min(last, until)) for first, last in starts if first)

    @property
    def within_dates(self) -> Days:
        """The job's days that the queries' own dates allow, wherever the source begins."""
        until = self.until
        return Days.of((q.first or FIRST_DAY, min(q.last or until, until)) for q in self.queries)

    @property
    def range_unknown(self) -> bool:
        """Whether the source has yet to be asked which days it has."""
        if self.api.searches:
            return not all(map(self.first_day, self.queries))
        return self.job.polled is None

    @property
    def needs_poll(self) -> bool:
        """A source that searches is first polled before any day is read, so it misses no edit."""
        return self.api.defines("poll") and not (self.api.searches and self.job.polled)

    @property
    def wanted(self) -> Days:
        """The days that the current job covers."""
        return self.days_until(self.until)

    @property
    def unread(self) -> Days:
        """The job's days that have never been read."""
        if self.api.searches:
            return self.wanted - self.checkpoint.read
        since = self.job.polled or FIRST_DAY
        return self.wanted & Days.between(since, self.until) if since < self.until else Days()

    @property
    def left(self) -> Days:
        """The job's days that are unread, or due to be read again."""
        return self.unread | (self.wanted & self.checkpoint.due)

    @property
    def gaps(self) -> list[Gap]:
        gaps = [*self.checkpoint.gaps, *self.job.gaps]
        if not self.api.searches and self.job.begins:
            too_early = self.wanted & Days.between(FIRST_DAY, self.job.begins - DAY)
            gaps += [(*span, "the source does not reach back so far") for span in too_early.spans()]
        return gaps

    @property
    def gap_days(self) -> Days:
        """The days that were read, and not given in full."""
        return Days.of((first, last) for first, last, _ in self.gaps) & self.within_dates

    @property
    def pending(self) -> list[Span]:
        """The days that have not been read yet, including those to come."""
        known_until = self.until if self.api.searches else self.job.polled
        since = FIRST_DAY if self.range_unknown else known_until or FIRST_DAY
        to_come = [(max(since, q.first or since), q.last or date.max) for q in self.queries]
        return self.unread.spans() + [(first, last) for first, last in to_come if first <= last]
