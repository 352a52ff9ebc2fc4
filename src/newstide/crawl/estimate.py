"""How far a crawl is, and how much longer it should take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from newstide.crawl.days import DAY, Days
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.crawl.protocol import Work
from newstide.crawl.sources import find_api
from newstide.files.plurals import counted
from newstide.settings.schema import SourceSettings


@dataclass(frozen=True)
class CrawlEstimate:
    """The requests and time still needed by all the queries that share one API's quota."""

    source: SourceSettings
    requests: int
    at_least: bool  # some days have not been counted
    used: int | None  # in the last 24 hours; None without a key
    spent_until: datetime | None

    def __str__(self) -> str:
        about = "at least" if self.at_least else "about"
        beyond_today = self.requests - max(self.source.per_day - (self.used or 0), 0)
        pace = self.source.seconds_between_requests
        a_day = min(self.source.per_day, 86_400 / pace)
        if beyond_today <= 0 and self.requests <= a_day:
            time = f"{about} {counted(math.ceil(self.requests * pace / 60), 'minute')}"
        else:
            days = min(math.ceil(max(beyond_today, self.requests - a_day) / a_day), 36_500)
            time = (
                f"at {self.source.per_day:,} a day it should finish "
                f"{'no sooner than' if self.at_least else 'on'} {date.today() + days * DAY}, "
                f"in {counted(days, 'day')}"
            )
        return f"{self.source.kind} needs {about} {counted(self.requests, 'request')}: {time}."


def estimates(plan: CrawlPlan) -> list[CrawlEstimate]:
    found = []
    for kind in plan.kinds:
        streams = plan.streams_of(kind)
        api, source, used, until = find_api(kind), plan.limits(kind), None, None
        if key := api.key():
            from newstide.crawl.quota import Quota

            with Quota(key, source) as quota:
                used, until = quota.used(), quota.spent_until()
        requests = api.requests([_work(stream) for stream in streams])
        at_least = any(uncounted(stream) for stream in streams)
        found.append(CrawlEstimate(source, requests, at_least, used, until))
    return found


def uncounted(stream: QueryStream) -> Days:
    """Give the days left to read whose number of hits is needed for an estimate, and unknown."""
    return stream.left - stream.checkpoint.counted if stream.cost_follows_hits else Days()


def share_read(streams: Sequence[QueryStream]) -> float:
    """Give the share of these streams' days that is read. It is below 1 while any is left."""
    wanted = sum(len(stream.wanted) for stream in streams)
    left = sum(len(stream.left) for stream in streams)
    begun = sum(stream.checkpoint.days_behind_cursors() for stream in streams)
    return 1 - max(left - begun, 0.5) / wanted if left else 1


def plan_table(plan: CrawlPlan) -> pl.DataFrame:
    """Tabulate what is left of each query. `hits` is null if unknown or irrelevant to the cost."""
    rows = []
    for stream in plan.streams:
        work = _work(stream)
        known = stream.cost_follows_hits and not uncounted(stream)
        hits = round(work.hits) if known else None
        requests = stream.api.requests([work])
        rows.append((stream.source.kind, stream.label, len(work.days), hits, requests))
    numbers = dict.fromkeys(["days", "hits", "requests"], pl.Int64)
    return pl.DataFrame(rows, {"source": pl.String, "query": pl.String} | numbers, orient="row")


def shortfalls(plan: CrawlPlan, within: Days | None = None) -> list[str]:
    """Describe each stretch of days that a source did not give in full."""
    found: dict[tuple[date, date, str], list[str]] = {}
    for stream in plan.streams:
        days = stream.wanted if within is None else within
        for gap in stream.checkpoint.gaps:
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
