"""The crawl, as a task for each source."""

from collections.abc import Collection
from functools import partial

from newstide.crawl.days import Span
from newstide.crawl.session import Reach
from newstide.stages.crawl import crawl
from newstide.tasks.stage import current_graph, run_side_by_side
from newstide.workspace.folder import Workspace


def crawl_task(
    study: str, reach: Reach, only: Span | None = None, names: Collection[str] | None = None
) -> None:
    graph = current_graph()
    if "crawl" not in graph.skipped:
        graph.enter("crawl")
        as_tasks = partial(run_side_by_side, "crawl")
        graph.results["crawl"] = crawl(Workspace(study), reach, only, as_tasks, names)
