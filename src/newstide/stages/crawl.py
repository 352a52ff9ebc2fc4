"""The crawl stage: every source at once, a page at a time, with a checkpoint after each page."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from newstide import progress
from newstide.crawl.days import Span
from newstide.crawl.plan import CrawlPlan, checked_plan
from newstide.crawl.report import Crawled
from newstide.crawl.session import CrawlSession, Reach, Works, run_together
from newstide.crawl.sources import find_api
from newstide.crawl.sources.folder import import_folder
from newstide.errors import NewstideError
from newstide.settings.schema import SourceSettings
from newstide.stages.importing import store_incoming
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)


def crawl(
    workspace: Workspace,
    reach: Reach = "new",
    only: Span | None = None,
    run: Callable[[Works], None] = run_together,
    names: Collection[str] | None = None,
) -> Crawled:
    """Read what is left and what is new or, with `only`, read just those days again.

    `run` runs each source's work. A flow passes one that makes a task of each.
    With `names`, only those sources are read.
    """
    with workspace.lock():
        sources = [s for s in workspace.settings.sources if names is None or s.name in names]
        folders = [source for source in sources if not find_api(source.kind).has_days]
        checked_plan(workspace, only)
        imported, failure = _import_folders(workspace, folders)
        if len(folders) == len(sources):
            if failure and not imported:
                raise failure
            return Crawled(imported, failure=failure)
        session = CrawlSession(workspace, reach, only, names)
        try:
            session.read(run)
        except NewstideError as error:
            if not imported:
                raise
            return Crawled(imported, failure=error)
        crawled = session.conclude()
        return replace(crawled, added=crawled.added + imported, failure=crawled.failure or failure)


def _import_folders(
    workspace: Workspace, folders: Sequence[SourceSettings]
) -> tuple[int, NewstideError | None]:
    """Returns how many articles are new, and the failure of any folder."""
    added, failure = 0, None
    for folder in folders:
        try:
            added += import_folder(workspace, folder, store_incoming)
        except NewstideError as error:
            log.warning(f"Going on without {folder.name}. {error}")
            failure = error
    progress.count({progress.ARTICLES_ADDED: added})
    return added, failure


def counted_plan(workspace: Workspace) -> CrawlPlan:
    """Give the crawl that would run now, with its hits counted. That takes a few requests."""
    with workspace.lock():
        session = CrawlSession(workspace)
        session.count()
        if session.paused:
            log.warning("The quota is spent for today, so some queries could not be counted.")
        if new := [
            s.source for s in session.plan.streams if s.range_unknown and not s.api.searches
        ]:
            from newstide.crawl.discovery import describe

            describe(new, workspace.settings.fetch)
        return session.plan
