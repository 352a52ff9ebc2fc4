"""The crawl's tasks: one that plans, one for each kind of source, and one that sums up."""

from functools import partial

from newstide.crawl.days import Span
from newstide.crawl.report import Crawled
from newstide.crawl.session import CrawlSession, Reach
from newstide.tasks.stage import run_side_by_side, stage_task
from newstide.workspace.folder import Workspace


def crawl_task(study: str, reach: Reach, only: Span | None = None) -> Crawled | None:
    """Crawl all sources at once, under the flow's lock. Returns None if the stage is skipped."""
    if not (session := _plan_task(study, reach, only)):
        return None
    session.read(partial(run_side_by_side, "crawl"))
    return _conclude_task(session)


@stage_task("crawl", "plan crawl")
def _plan_task(study: str, reach: Reach, only: Span | None) -> CrawlSession:
    return CrawlSession(Workspace(study), reach, only)


@stage_task("crawl")
def _conclude_task(session: CrawlSession) -> Crawled:
    return session.conclude()
