"""How much the outlets published, with each outlet counted once however many sources read it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from newstide.crawl.days import DAY, Days
from newstide.crawl.intake import HOST
from newstide.crawl.listed import found_by, listing_streams
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.protocol import Authority

# A note for each span of an outlet's output: {"start": day, "end": day, "total": int, "of": str}.
TOTALS = "totals"

Total = tuple[date, date, float]


@dataclass(frozen=True)
class _OutputCount:
    totals: Sequence[Total]
    hosts: set[str]  # of the outlets that it counts
    authority: Authority = Authority.LISTING

    @cached_property
    def by_day(self) -> dict[date, float]:
        by_day: dict[date, float] = {}
        for start, end, total in self.totals:
            days = (end - start).days + 1
            by_day |= {start + later * DAY: total / days for later in range(days)}
        return by_day

    def is_within(self, other: "_OutputCount") -> bool:
        """Whether the other counts at least half of these outlets too.

        A publisher's own count gives way only to a third party's, since two sites may share a host.
        """
        if self.authority is Authority.PUBLISHER and other.authority >= Authority.LISTING:
            return False
        return 0 < len(self.hosts) <= 2 * len(self.hosts & other.hosts)


def crawled_totals(plan: CrawlPlan) -> list[Total]:
    counted, day = defaultdict(list), date.fromisoformat
    for note in plan.workspace.articles.notes(TOTALS).values():
        counted[note.get("of")].append((day(note["start"]), day(note["end"]), note["total"]))
    is_listed = plan.counts_output and listing_streams(plan)
    if len(counted) < 2 and not is_listed:
        return sorted(next(iter(counted.values()), []))
    articles = plan.workspace.articles.read_columns(["date", "url", "source", "queries", "digest"])
    articles = articles.drop_nulls("date").with_columns(host=pl.coalesce(HOST, "source"))
    counts = [
        _counted(plan, name, counted[name], articles) for name in plan.names if name in counted
    ]
    return _summed([*counts, *(_listed(plan, articles) if is_listed else [])])


def _counted(
    plan: CrawlPlan, name: str, totals: list[Total], articles: pl.DataFrame
) -> _OutputCount:
    streams = plan.streams_of(name)
    source, api = streams[0].source, streams[0].api
    hosts = set(articles.filter(found_by(stream.label for stream in streams))["host"])
    named = {source.host, api.outlet, *(o.lower() for o in map(str, source.outlets) if "." in o)}
    return _OutputCount(totals, set(filter(None, hosts | named)), api.authority)


def _listed(plan: CrawlPlan, articles: pl.DataFrame) -> Iterator[_OutputCount]:
    """Count what feeds and sitemaps list. A story that has moved is listed at both addresses."""
    streams, covered = listing_streams(plan), Days()
    for stream in streams:
        dates = articles.filter(found_by([stream.label]))["date"].unique()
        first = min(dates, default=date.today())
        covered |= (stream.wanted | Days.between(first, stream.until)) & stream.within_dates
    listed = articles.filter(found_by(stream.label for stream in streams)).filter(
        pl.col("digest").is_null() | pl.struct("host", "date", "digest").is_first_distinct()
    )
    days = covered.pieces("day")
    yield _OutputCount([(day, day, 0) for day, _ in days], set())
    for (host,), own in listed.sort("host").group_by("host", maintain_order=True):
        daily = dict(own["date"].value_counts().rows())
        since = min(daily)
        yield _OutputCount(
            [(day, day, daily.get(day, 0)) for day, _ in days if day >= since], {host}
        )


def _summed(counts: Sequence[_OutputCount]) -> list[Total]:
    """Add the counts up day by day, leaving out one that is within another.

    Where each of two is within the other, the larger is kept.
    """
    by_day: dict[date, float] = defaultdict(float)
    for place, count in enumerate(counts):
        days = set(count.by_day)
        for other_place, other in enumerate(counts):
            if other is not count and count.is_within(other):
                shared = sorted(count.by_day.keys() & other.by_day.keys())
                ours, theirs = (sum(one.by_day[day] for day in shared) for one in (count, other))
                if not other.is_within(count) or (theirs, other_place) > (ours, place):
                    days.difference_update(shared)
        for day in days:
            by_day[day] += count.by_day[day]
    return [(day, day, total) for day, total in sorted(by_day.items())]
