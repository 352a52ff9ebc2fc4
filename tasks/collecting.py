"""Bring articles in."""

from newstide.stages.workspace import Workspace
from newstide.tasks.stage import stage_task


@stage_task("fetch")
def fetch_task(study: str) -> dict[str, int]:
    from newstide.stages.fetch import fetch
    from newstide.tasks.cloud import shard_extractor

    return fetch(Workspace(study), shard_extractor(study))
