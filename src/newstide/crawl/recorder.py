"""Store what the sources find: a page's articles first, and then its checkpoint."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import date
from functools import partial
from typing import ParamSpec

import polars as pl

from newstide import progress
from newstide.crawl.days import Days
from newstide.crawl.estimate import share_read
from newstide.crawl.intake import Intake
from newstide.crawl.plan import CrawlPlan, QueryStream
from newstide.crawl.protocol import Count, Page

Arguments = ParamSpec("Arguments")


class Recorder:
    """Makes all of a crawl's changes on one thread, in the order that they were asked for.

    So two queries that find one article cannot overwrite each other, and a slow store does not
    block the event loop.
    """

    def __init__(self, plan: CrawlPlan) -> None:
        self.plan = plan
        self.added = 0
        self.days_read = Days()  # in this run
        self._intake = Intake(plan.workspace.articles)
        self._thread = ThreadPoolExecutor(1, "newstide-recorder")
        self._context = copy_context()  # carries the listeners to progress

    async def run(
        self,
        change: Callable[Arguments, None],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> None:
        """Make a change to the plan or the store, on the recorder's thread."""
        call = partial(change, *arguments, **keywords)
        await asyncio.wrap_future(self._thread.submit(self._context.run, call))

    def close(self) -> None:
        """Wait for the change that is being made, and end the thread."""
        self._thread.shutdown()

    def record_counts(self, stream: QueryStream, counts: list[Count]) -> None:
        for count in counts:
            stream.checkpoint.record_count(*count)
        self.plan.save(stream)

    def record_page(self, stream: QueryStream, first: date, page: Page) -> None:
        checkpoint = stream.checkpoint
        if page.articles is not None and len(page.articles):
            self._store_articles(stream, page.articles)
            days = [min(day, date.today()) for day in page.articles["date"].drop_nulls()]
            checkpoint.newest = max(filter(None, [checkpoint.newest, *days]), default=None)
        if stream.period and page.through:
            checkpoint.counts = [
                count for count in checkpoint.counts if count[1] < first or count[0] > page.through
            ]
        for start, end, hits in page.counts:
            if not stream.cost_follows_hits or hits < (stream.api.most_hits or 0):
                checkpoint.record_count(start, end, hits)
        checkpoint.record_page(first, page, stream.source.overlap_days)
        self.days_read |= Days.between(first, page.through or first)
        # After the articles, so that a crash in between repeats a page and skips none.
        self.plan.save(stream)
        progress.report("crawl", share_read(self.plan.streams), 1)

    def _store_articles(self, stream: QueryStream, articles: pl.DataFrame) -> None:
        before = self._intake.added
        try:
            self._intake.take(articles, stream.source.kind, stream.label)
        except Exception:
            # What it has cached may not have reached the store, and the source may be retried.
            self._intake = Intake(self.plan.workspace.articles)
            raise
        self.added += self._intake.added - before
