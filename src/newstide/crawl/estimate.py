"""How far a crawl is, and how much longer it should take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

import polars as pl

from newstide.crawl.days import DAY, Days
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.protocol import Limits, Work
from newstide.crawl.sources.folder import due_files
from newstide.crawl.streams import QueryStream
from newstide.files.plurals import counted

if TYPE_CHECKING:
    from newstide.crawl.quota import Quota


@dataclass(frozen=True)
class CrawlEstimate:
    """The requests and time that one source still needs."""

    name: str
    limits: Limits
    pace: float  # seconds between requests
    requests: int
    at_least: bool  # some days have not been counted
    used: int | None  # in the last 24 hours; None without a quota, or without its key
    spent_until: datetime | None

    def __str__(self) -> str:
        about = "at least" if self.at_least else "about"
        per_day = self.limits.per_day or math.inf
        beyond_today = self.requests - max(per_day - (self.used or 0), 0)
        a_day = min(per_day, 86_400 / self.pace if self.pace else math.inf)
        if beyond_today <= 0 and self.requests <= a_day:
            time = f"{about} {counted(math.ceil(self.requests * self.pace / 60) or 1, 'minute')}"
        else:
            days = min(math.ceil(max(beyond_today, self.requests - a_day) / a_day), 36_500)
            time = (
                f"at {a_day:,.0f} a day it should finish "
                f"{'no sooner than' if self.at_least else 'on'} {date.today() + days * DAY}, "
                f"in {counted(days, 'day')}"
            )
        return f"{self.name} needs {about} {counted(self.requests, 'request')}: {time}."


def estimates(plan: CrawlPlan) -> list[CrawlEstimate]:
    found = []
    for name, job in plan.jobs.items():
        streams, limits, used, until = plan.streams_of(name), plan.limits(name), None, None
        if quota := open_quota(plan, name):
            with quota:
                used, until = quota.used(), quota.spent_until()
        if job.paused_until and job.paused_until > datetime.now():
            until = job.paused_until
        api, range_unknown = streams[0].api, any(stream.range_unknown for stream in streams)
        delay = 0 if api.key else plan.workspace.settings.fetch.delay
        pace = max(limits.seconds_between_requests, delay)
        requests = max(api.requests([_work(stream) for stream in streams]), int(range_unknown))
        at_least = range_unknown or any(uncounted(stream) for stream in streams)
        found.append(CrawlEstimate(name, limits, pace, requests, at_least, used, until))
    return found


def open_quota(plan: CrawlPlan, name: str) -> "Quota | None":
    """Open the count of a source's requests. It has none without limits, or without its key."""
    stream, limits = plan.streams_of(name)[0], plan.limits(name)
    owner = stream.api.key.value() if stream.api.key else stream.source.host
    if not owner or limits == Limits():
        return None
    from newstide.crawl.quota import Quota

    return Quota(stream.source.kind, owner, limits)


def uncounted(stream: QueryStream) -> Days:
    """Give the days left to read whose number of hits is needed for an estimate, and unknown."""
    return stream.left - stream.checkpoint.counted if stream.cost_follows_hits else Days()


def share_read(streams: Sequence[QueryStream]) -> float:
    """Give the share of these streams' days that is read. It is below 1 while any is left."""
    wanted = sum(len(stream.wanted) for stream in streams)
    left = sum(len(stream.left) for stream in streams)
    begun = sum(stream.checkpoint.days_behind_cursors() for stream in streams)
    if not wanted and any(stream.range_unknown for stream in streams):
        return 0
    return 1 - max(left - begun, 0.5) / wanted if left else 1


def plan_table(plan: CrawlPlan) -> pl.DataFrame:
    """Tabulate what is left of each query. `hits` is null if unknown or irrelevant to the cost.

    A folder's hits are its new and changed files.
    """
    rows: list[tuple[str, str, int | None, int | None, int]] = [
        (source.name, "(new and changed files)", None, due_files(plan.workspace, source), 0)
        for source in plan.workspace.settings.sources
        if source.path
    ]
    for stream in plan.streams:
        work = _work(stream)
        known = stream.cost_follows_hits and not uncounted(stream) and not stream.range_unknown
        hits = round(work.hits) if known else None
        requests = max(stream.api.requests([work]), int(stream.range_unknown))
        rows.append((stream.source.name, stream.label, len(work.days), hits, requests))
    numbers = dict.fromkeys(["days", "hits", "requests"], pl.Int64)
    return pl.DataFrame(rows, {"source": pl.String, "query": pl.String} | numbers, orient="row")


def shortfalls(plan: CrawlPlan, within: Days | None = None) -> list[str]:
    """Describe each stretch of days that a source did not give in full."""
    found: dict[tuple[date, date, str], list[str]] = {}
    for stream in plan.streams:
        days = stream.within_dates if within is None else within
        for gap in stream.gaps:
            if days & Days.between(*gap[:2]):
                found.setdefault(gap, []).append(stream.label)
    return [
        f"{first}{f' to {last}' if last != first else ''}: {why} ({'; '.join(labels)})"
        for (first, last, why), labels in sorted(found.items())
    ]


def _work(stream: QueryStream) -> Work:
    left = stream.left
    return Work(
        left, stream.checkpoint.hits_in(left) if stream.cost_follows_hits else 0, stream.period
    )
