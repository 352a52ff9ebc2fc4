"""The crawl's tasks."""

from newstide.crawl.days import Span
from newstide.stages.crawl import Crawled, Reach, crawl
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace


@stage_task("crawl")
def crawl_task(study: str, reach: Reach, only: Span | None = None) -> Crawled:
    return crawl(Workspace(study), reach, only)
