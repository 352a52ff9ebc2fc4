"""How far a crawl is, and how much longer it should take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from newstide.crawl.days import DAY, Days
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.crawl.protocol import Work, find_api
from newstide.settings.schema import SourceSettings


@dataclass(frozen=True)
class CrawlEstimate:
    """Of all the queries that share one API's quota."""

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
            time = f"{about} {_many(math.ceil(self.requests * pace / 60), 'minute')}"
        else:
            days = min(math.ceil(max(beyond_today, self.requests - a_day) / a_day), 36_500)
            time = (
                f"at {self.source.per_day:,} a day it should finish "
                f"{'no sooner than' if self.at_least else 'on'} {date.today() + days * DAY}, "
                f"in {_many(days, 'day')}"
            )
        return f"{self.source.kind} needs {about} {_many(self.requests, 'request')}: {time}."


def estimates(scope: CrawlPlan) -> list[CrawlEstimate]:
    found = []
    for kind in dict.fromkeys(strand.source.kind for strand in scope.strands):
        strands = [strand for strand in scope.strands if strand.source.kind == kind]
        api, source, used, until = find_api(kind), strands[0].source, None, None
        if key := api.key():
            from newstide.crawl.quota import Quota

            with Quota(key, source) as quota:
                used, until = quota.used(), quota.spent_until()
        requests = api.requests([_work(scope, strand) for strand in strands])
        at_least = any(uncounted(scope, strand) for strand in strands)
        found.append(CrawlEstimate(source, requests, at_least, used, until))
    return found


def uncounted(scope: CrawlPlan, strand: QueryStream) -> Days:
    return scope.left(strand) - strand.ledger.counted if strand.follows_hits else Days()


def share_read(scope: CrawlPlan, strands: Sequence[QueryStream]) -> float:
    """Of these strands' days. Below 1 while any is left."""
    wanted = sum(len(strand.wanted(scope.until)) for strand in strands)
    left = sum(len(scope.left(strand)) for strand in strands)
    begun = sum(strand.ledger.days_behind_cursors() for strand in strands)
    return 1 - max(left - begun, 0.5) / wanted if left else 1


def plan_table(scope: CrawlPlan) -> pl.DataFrame:
    """What is left of each query. `hits` is null where it is unknown or makes no difference."""
    rows = []
    for strand in scope.strands:
        work = _work(scope, strand)
        known = strand.follows_hits and not uncounted(scope, strand)
        hits = round(work.hits) if known else None
        requests = strand.api.requests([work])
        rows.append((strand.source.kind, strand.label, len(work.days), hits, requests))
    numbers = dict.fromkeys(["days", "hits", "requests"], pl.Int64)
    return pl.DataFrame(rows, {"source": pl.String, "query": pl.String} | numbers, orient="row")


def shortfalls(scope: CrawlPlan, within: Days | None = None) -> list[str]:
    """A line for each stretch of days that a source did not give in full."""
    found: dict[tuple[date, date, str], list[str]] = {}
    for strand in scope.strands:
        days = strand.wanted(scope.until) if within is None else within
        for gap in strand.ledger.gaps:
            if days & Days.between(*gap[:2]):
                found.setdefault(gap, []).append(strand.label)
    return [
        f"{first}{f' to {last}' if last != first else ''}: {why} ({'; '.join(labels)})"
        for (first, last, why), labels in sorted(found.items())
    ]


def _work(scope: CrawlPlan, strand: QueryStream) -> Work:
    left = scope.left(strand)
    return Work(left, strand.ledger.hits_in(left) if strand.follows_hits else 0, strand.period)


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
