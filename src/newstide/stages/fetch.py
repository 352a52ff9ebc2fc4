"""The fetch stage: the full text of articles that have only an address."""

from collections.abc import Callable, Sequence

import polars as pl

from newstide.stages.workspace import Workspace

ShardExtractor = Callable[[Sequence[str]], object]

OUTCOMES = "fetch-outcomes"


def fetch(workspace: Workspace, extract_shards: ShardExtractor | None = None) -> dict[str, int]:
    """Returns how many articles ended in each outcome."""
    return {}


def fetch_outcomes(workspace: Workspace) -> pl.DataFrame:
    """`id`, `outcome` and `reason` of each article that has been tried; "fetched" has no reason."""
    notes = workspace.articles.notes(OUTCOMES)
    rows = [(id_, note["outcome"], note["reason"]) for id_, note in notes.items()]
    return pl.DataFrame(rows, dict.fromkeys(["id", "outcome", "reason"], pl.String), orient="row")
