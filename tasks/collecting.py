"""Bring articles in."""

from newstide.crawl.days import Span
from newstide.stages.crawl import Crawled, Reach, crawl
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace


@stage_task("crawl")
def crawl_task(study: str, reach: Reach, only: Span | None = None) -> Crawled:
    return crawl(Workspace(study), reach, only)


@stage_task("fetch")
def fetch_task(study: str, retry: bool = False) -> dict[str, int]:
    from newstide.stages.fetch import fetch
    from newstide.tasks.cloud import shard_extractor

    return fetch(Workspace(study), shard_extractor(study), retry)
