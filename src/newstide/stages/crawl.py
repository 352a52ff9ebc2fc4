"""The crawl stage: every source at once, a page at a time, with a checkpoint after each page."""

import logging
from collections.abc import Callable, Collection

from newstide.crawl.days import Span
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.report import Crawled
from newstide.crawl.session import CrawlSession, Reach, Works, run_together
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)


def crawl(
    workspace: Workspace,
    reach: Reach = "new",
    only: Span | None = None,
    run: Callable[[Works], None] = run_together,
    kinds: Collection[str] | None = None,
) -> Crawled:
    """Read what is left and what is new or, with `only`, read just those days again.

    `run` carries out each source's work. A flow passes one that makes a task of each.
    With `kinds`, only sources of those kinds are read.
    """
    with workspace.lock():
        session = CrawlSession(workspace, reach, only, kinds)
        session.read(run)
        return session.conclude()


def counted_plan(workspace: Workspace) -> CrawlPlan:
    """Give the crawl that would run now, with its hits counted. That takes a few requests."""
    with workspace.lock():
        session = CrawlSession(workspace)
        session.count()
        if session.paused:
            log.warning("The quota is spent for today, so some queries could not be counted.")
        return session.plan
