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
from newstide.crawl.checkpoint import gaps_outside
from newstide.crawl.days import Days
from newstide.crawl.estimate import share_read
from newstide.crawl.intake import Intake
from newstide.crawl.listed import note_likely_days
from newstide.crawl.matching import mentions
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.protocol import Count, Page, Poll
from newstide.crawl.streams import QueryStream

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
        if page.articles is not None:
            self._store_articles(stream, page.articles)
        if stream.period and page.through:
            checkpoint.counts = [
                count for count in checkpoint.counts if count[1] < first or count[0] > page.through
            ]
        for start, end, hits in page.counts:
            if stream.period or not stream.api.most_hits or hits < stream.api.most_hits:
                checkpoint.record_count(start, end, hits)
        checkpoint.record_page(first, page, stream.overlap_days)
        self.days_read |= Days.between(first, page.through or first)
        # After the articles, so that a crash in between repeats a page and skips none.
        self.plan.save(stream)
        progress.report("crawl", share_read(self.plan.streams), 1)

    def record_start(self, name: str, earliest: date | None) -> None:
        self.plan.jobs[name].begins = min(earliest or date.max, date.today())
        self.plan.save(*self.plan.streams_of(name))

    def record_poll(self, name: str, poll: Poll) -> None:
        job, streams = self.plan.jobs[name], self.plan.streams_of(name)
        if poll.articles is not None:
            for stream in streams:
                if not stream.period:
                    self._store_articles(stream, _matching_articles(poll.articles, stream))
            days = poll.articles["date"].drop_nulls().unique()
            self.plan.recount(name, Days.of((day, day) for day in days))
        note_likely_days(self.plan.workspace.articles, poll.likely_days)
        job.begins = min(filter(None, [job.begins, poll.begins]), default=None)
        job.gaps = sorted({*gaps_outside(job.gaps, Days.of(poll.filled_gaps)), *poll.gaps})
        job.state, job.poll_due = poll.state, poll.more
        if not poll.more:
            job.polled = date.today()
        self.days_read |= Days.of((first, last) for first, last, _ in poll.gaps)
        self.plan.save(*streams)

    def _store_articles(self, stream: QueryStream, articles: pl.DataFrame) -> None:
        if articles.is_empty():
            return
        before = self._intake.added
        try:
            self._intake.take(articles, stream.source.kind, stream.label)
        except Exception:
            # What it has cached may not have reached the store, and the source may be retried.
            self._intake = Intake(self.plan.workspace.articles)
            raise
        self.added += self._intake.added - before
        progress.count({progress.ARTICLES_ADDED: self._intake.added - before})
        days = [min(day, date.today()) for day in articles["date"].drop_nulls()]
        checkpoint = stream.checkpoint
        checkpoint.newest = max(filter(None, [checkpoint.newest, *days]), default=None)


def _matching_articles(articles: pl.DataFrame, stream: QueryStream) -> pl.DataFrame:
    """Keep what the stream's query would have found. What cannot be searched is kept whole."""
    if not stream.api.searches:
        return articles
    dates = [
        pl.col("date").is_between(query.first or date.min, query.last or date.max)
        for query in stream.queries
    ]
    return articles.filter(pl.any_horizontal(dates), mentions(stream.phrases))
