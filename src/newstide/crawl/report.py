"""Tell the user what a crawl added, what it missed, and how to go on after a pause."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from newstide.crawl.estimate import estimates, share_read, shortfalls
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.recorder import Recorder

log = logging.getLogger(__name__)

_SHORTFALLS_SHOWN = 10


@dataclass(frozen=True)
class Crawled:
    added: int = 0
    pause: str | None = None  # how far the crawl is and how to go on, if a quota is spent
    failure: Exception | None = None  # of some of the sources; the run raises it when it ends


def report_crawl(
    recorder: Recorder, paused: Mapping[str, datetime | None], failed: Mapping[str, Exception]
) -> Crawled:
    plan = recorder.plan
    log.info(f"Crawled {recorder.added:,} new articles.")
    if short := shortfalls(plan, recorder.days_read):
        shown = "".join(f"\n  {line}" for line in short[:_SHORTFALLS_SHOWN])
        log.warning(
            f"Shortfall: some days were not given in full, so their periods are partial.{shown}\n"
            "`newstide status` lists them all, and `newstide backfill` reads them again."
        )
    for stream in plan.streams:
        is_complete = stream.api.searches and stream.wanted and not stream.left
        if is_complete and not stream.period and not stream.checkpoint.newest:
            log.warning(
                f"{stream.source.kind} has no article for {stream.label}. Check that query's "
                "words and dates."
            )
    for name, failure in failed.items():
        log.warning(f"Going on without {name}, whose periods are partial. {failure}")
    if pause := _pause_message(plan, paused) if paused else None:
        log.info(pause)
    return Crawled(recorder.added, pause, next(iter(failed.values()), None))


def _pause_message(plan: CrawlPlan, paused: Mapping[str, datetime | None]) -> str:
    soonest = min(filter(None, paused.values()), default=None)
    stored = plan.workspace.articles.read_columns(["queries"])["queries"].is_not_null().sum()
    left = " ".join(str(estimate) for estimate in estimates(plan) if estimate.requests)
    causes = [
        f"the quota of {name} is spent"
        if plan.limits(name).per_day
        else f"{name} asked for a pause"
        for name in paused
    ]
    span = plan.backfill
    step = f"backfill {span[0]} to {span[1]}" if span else "run `newstide run`"
    return (
        f"Paused: {' and '.join(causes)}, "
        f"with {stored:,} articles stored and "
        f"{int(100 * share_read(plan.streams))}% of the queries' days read. {left} "
        f"To go on, {step} again "
        f"{f'after {soonest:%Y-%m-%d %H:%M}' if soonest else 'tomorrow'}, or leave "
        "`newstide serve` running."
    )
