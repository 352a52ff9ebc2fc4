"""One run of the crawl: the work that each source does, and what is stored when all have ended."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import closing, suppress
from datetime import date, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from newstide.background import run_on_new_loop
from newstide.crawl.coverage import write_coverage
from newstide.crawl.crawler import SourceCrawler
from newstide.crawl.days import Days, Span
from newstide.crawl.plan import CrawlPlan, checked_plan
from newstide.crawl.recorder import Recorder
from newstide.crawl.report import Crawled, report_crawl
from newstide.errors import NewstideError, OutageError
from newstide.workspace.folder import Workspace

if TYPE_CHECKING:
    from newstide.crawl.site_client import ClientPool

# What a source reads after finishing its open job. "open": nothing. "new": the latest days of the
# queries that run on to today. "late": the last days of every query, for late arrivals.
Reach = Literal["open", "new", "late"]
# Coroutine functions by name. Each may be called again after a failure, and goes on from there.
# It returns True if it has paused, with more to do.
Works = Mapping[str, Callable[[], Awaitable[object]]]


def run_together(works: Works) -> None:
    """Run all the works at once. A failure stops no other, and is raised when all have ended."""

    async def run_all() -> list[object]:
        return await asyncio.gather(*(work() for work in works.values()), return_exceptions=True)

    for outcome in run_on_new_loop(run_all()):
        if isinstance(outcome, BaseException):
            raise outcome


def _web(workspace: Workspace) -> "ClientPool":
    from newstide.crawl.site_client import ClientPool

    return ClientPool(workspace.settings.fetch, workspace.settings.sources)


class CrawlSession:
    """Hold the study's lock, then call `read` or `count` once."""

    def __init__(
        self,
        workspace: Workspace,
        reach: Reach = "new",
        only: Span | None = None,
        names: Collection[str] | None = None,
    ) -> None:
        self._recorder = Recorder(checked_plan(workspace, only))
        self._reach, self._within = reach, Days.between(*only) if only else None
        self._names = [name for name in self.plan.names if names is None or name in names]
        self._web = cache(partial(_web, workspace))
        self.paused: dict[str, datetime | None] = {}  # when each spent quota returns, by source
        self.failed: dict[str, Exception] = {}
        if only:
            self.plan.begin_backfill(only)

    @property
    def plan(self) -> CrawlPlan:
        return self._recorder.plan

    def read(self, run: Callable[[Works], None]) -> None:
        """Have `run` crawl the sources side by side, with one work for each.

        A failure is raised if every source failed. Otherwise `conclude` reports it.
        """
        try:
            with closing(self._recorder):
                self._run(run, {f"crawl {name}": partial(self._read, name) for name in self._names})
                if self._resolve_default_period():
                    counting = {stream.source.name for stream in self.plan.streams if stream.period}
                    works = {
                        f"count {name}": partial(self._read, name, may_begin_job=False)
                        for name in self._names
                        if name in counting - {*self.paused, *self.failed}
                    }
                    self._run(run, works)
        except BaseException:
            with suppress(NewstideError, OSError):  # the first failure is the one to report
                self._save_progress()
            raise

    def count(self) -> None:
        """Ask every source how many hits are left, and store no article."""
        with closing(self._recorder):
            run_together({name: partial(self._count, name) for name in self._names})

    def conclude(self) -> Crawled:
        self._save_progress()
        return report_crawl(self._recorder, self.paused, self.failed)

    def _run(self, run: Callable[[Works], None], works: Works) -> None:
        try:
            run(works)
        except Exception:
            if len(self.failed) in (0, len(self._names)):
                raise

    def _save_progress(self) -> None:
        self.plan.close_finished_jobs()
        write_coverage(self.plan)

    async def _read(self, name: str, may_begin_job: bool = True) -> bool:
        """Returns whether the source is paused."""
        job = self.plan.jobs[name]
        self.failed.pop(name, None)
        job.failure = None
        try:
            async with SourceCrawler(self._recorder, name, self._web) as crawler:
                await self._read_jobs(name, crawler, may_begin_job)
        except Exception as failure:
            self.failed[name], job.failure = failure, str(failure)
            is_site = not self.plan.streams_of(name)[0].api.key
            if isinstance(failure, OutageError) and is_site and len(self.plan.names) > 1:
                # An outage is waited out, which would keep the other sources' news off the site.
                raise NewstideError(str(failure)) from None
            raise
        return name in self.paused

    async def _read_jobs(self, name: str, crawler: SourceCrawler, may_begin_job: bool) -> None:
        job, recorder = self.plan.jobs[name], self._recorder

        async def read_job() -> None:
            await recorder.run(write_coverage, self.plan)  # stays true if the crawl is killed
            await crawler.read(self._within)
            self._note_pause(name, crawler)

        if self._within is not None or not may_begin_job:
            return await read_job()
        if job.until and (job.unfinished or self._reach == "open"):
            await read_job()
            if crawler.spent or self._reach == "open" or job.until == date.today():
                return None
        await recorder.run(self.plan.begin_job, name, every_query=self._reach == "late")
        return await read_job()

    async def _count(self, name: str) -> None:
        async with SourceCrawler(self._recorder, name, self._web) as crawler:
            await crawler.count()
            self._note_pause(name, crawler)

    def _note_pause(self, name: str, crawler: SourceCrawler) -> None:
        if crawler.spent:
            self.paused[name] = crawler.spent.until
            if self.plan.limits(name).per_day is None:  # then it was the site that asked
                self.plan.jobs[name].paused_until = crawler.spent.until

    def _resolve_default_period(self) -> bool:
        """Choose the period once all dates are known, so that the outlet's output can be counted.

        Returns True if it was chosen now. The plan then has a stream for that count.
        """
        from newstide.analysis.periods import default_period

        workspace = self.plan.workspace
        if workspace.period or not self.plan.counts_output or self.plan.training_window_incomplete:
            return False
        if not any(stream.api.searches for stream in self.plan.streams):
            return False  # dates may come only with the pages, and the totals need no period
        if (articles := workspace.articles.read()).is_empty():
            return False
        workspace.record(default_period=default_period(articles))
        self.plan.save(*self.plan.streams)
        self._recorder.plan = CrawlPlan(workspace)
        return True
