"""What the commands that collect articles check and say when they run outside a flow."""

import logging

import polars as pl

from newstide.crawl.estimate import estimates, plan_table
from newstide.crawl.sources import check_source, find_api
from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.stages.crawl import counted_plan
from newstide.stages.fetch import ShardExtractor, fetch, without_text
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)


def check_sources(workspace: Workspace) -> None:
    """Refuse a faulty source or a missing key now, and not in an unattended run next month."""
    for source in workspace.settings.sources:
        check_source(source)
        find_api(source.kind).required_key()


def estimate_crawl(workspace: Workspace) -> pl.DataFrame:
    """Say how many requests each source still needs, and return what is left of each query."""
    plan = counted_plan(workspace)
    for estimate in estimates(plan):
        done = f"{estimate.name} has nothing left to read."
        log.info(str(estimate) if estimate.requests else done)
    return plan_table(plan)


def fetch_texts(
    workspace: Workspace, extract_shards: ShardExtractor | None, retry: bool
) -> dict[str, int]:
    """Run the fetch stage, and say why if it had nothing to do."""
    if not workspace.settings.fetch.enabled:
        raise NewstideError("This study has `enabled = false` under [fetch]. Take that line out.")
    if outcomes := fetch(workspace, extract_shards, retry):
        return outcomes
    if count := len(without_text(workspace)):
        lacking = f"{counted(count, 'article')} {'has' if count == 1 else 'have'} no text"
        log.info(f"Nothing new to fetch. {lacking}: see --list and --retry.")
    else:
        log.info("Nothing to fetch: no article with an address lacks its text.")
    return {}
