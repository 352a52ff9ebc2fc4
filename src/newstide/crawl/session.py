"""One run of the crawl: the work that each source does, and what is stored when all have ended."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from datetime import date, datetime
from functools import partial
from typing import Literal

from newstide.background import run_on_new_loop
from newstide.crawl.coverage import write_coverage
from newstide.crawl.crawler import SourceCrawler
from newstide.crawl.days import Days, Span
from newstide.crawl.plan import CrawlPlan, checked_plan
from newstide.crawl.recorder import Recorder
from newstide.crawl.report import Crawled, report_crawl
from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace

# What a source reads after finishing its open job. "open": nothing. "new": the latest days of the
# queries that run on to today. "late": the last days of every query, for late arrivals.
Reach = Literal["open", "new", "late"]
# Coroutine functions by name. Each may be called again after a failure, and goes on from there.
Works = Mapping[str, Callable[[], Awaitable[None]]]


def run_together(works: Works) -> None:
    """Run all the works at once. A failure stops no other, and is raised when all have ended."""

    async def run_all() -> list[BaseException | None]:
        return await asyncio.gather(*(work() for work in works.values()), return_exceptions=True)

    for failure in filter(None, run_on_new_loop(run_all())):
        raise failure


class CrawlSession:
    """Hold the study's lock, then call `read` or `count` once."""

    def __init__(
        self, workspace: Workspace, reach: Reach = "new", only: Span | None = None
    ) -> None:
        self._recorder = Recorder(checked_plan(workspace, only))
        self._reach, self._within = reach, Days.between(*only) if only else None
        self.paused: dict[str, datetime | None] = {}  # when each spent quota returns, by kind
        if only:
            self.plan.begin_backfill(only)

    @property
    def plan(self) -> CrawlPlan:
        return self._recorder.plan

    def read(self, run: Callable[[Works], None]) -> None:
        """Have `run` crawl the sources side by side, with one work for each kind."""
        try:
            with closing(self._recorder):
                run({f"crawl {kind}": partial(self._read, kind) for kind in self.plan.kinds})
                if not self.paused and self._resolve_default_period():
                    kind = self.plan.kinds[0]
                    run({f"count {kind}": partial(self._read, kind, may_begin_job=False)})
        except BaseException:
            with suppress(NewstideError, OSError):  # the first failure is the one to report
                self._save_progress()
            raise

    def count(self) -> None:
        """Ask every source how many hits are left, and store no article."""
        with closing(self._recorder):
            run_together({kind: partial(self._count, kind) for kind in self.plan.kinds})

    def conclude(self) -> Crawled:
        self._save_progress()
        return report_crawl(self._recorder, self.paused)

    def _save_progress(self) -> None:
        self.plan.close_finished_jobs()
        write_coverage(self.plan)

    async def _read(self, kind: str, may_begin_job: bool = True) -> None:
        job, recorder = self.plan.jobs[kind], self._recorder
        async with SourceCrawler(recorder, kind) as crawler:

            async def read_job() -> None:
                await recorder.run(write_coverage, self.plan)  # stays true if the crawl is killed
                await crawler.read(self._within)
                self._note_pause(kind, crawler)

            if self._within is not None or not may_begin_job:
                return await read_job()
            if job.until and (job.unfinished or self._reach == "open"):
                await read_job()
                if crawler.spent or self._reach == "open" or job.until == date.today():
                    return None
            await recorder.run(self.plan.begin_job, kind, every_query=self._reach == "late")
            return await read_job()

    async def _count(self, kind: str) -> None:
        async with SourceCrawler(self._recorder, kind) as crawler:
            await crawler.count()
            self._note_pause(kind, crawler)

    def _note_pause(self, kind: str, crawler: SourceCrawler) -> None:
        if crawler.spent:
            self.paused[kind] = crawler.spent.until

    def _resolve_default_period(self) -> bool:
        """Choose the period once all dates are known, so that the outlet's output can be counted.

        Returns True if it was chosen now. The plan then has a stream for that count.
        """
        from newstide.analysis.periods import default_period

        workspace = self.plan.workspace
        if workspace.period or not self.plan.counts_output or self.plan.training_window_incomplete:
            return False
        if (articles := workspace.articles.read()).is_empty():
            return False
        workspace.record(default_period=default_period(articles))
        self._recorder.plan = CrawlPlan(workspace)
        return True
