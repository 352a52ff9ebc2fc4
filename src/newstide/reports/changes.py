"""The `changes` table."""

import polars as pl

from newstide.workspace.curation import numbered_rows
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model


def changes(workspace: Workspace) -> pl.DataFrame:
    """What the last fit did to each topic."""
    model = current_model(workspace)
    names = {entry.topic: entry.name for entry in numbered_rows(workspace)}
    rows = [change | {"name": names.get(change["topic"])} for change in model.facts["changes"]]
    numbers = {"similarity": pl.Float64, "origin": pl.Int64}
    return pl.DataFrame(
        rows, {"topic": pl.Int64, "name": pl.String, "change": pl.String, **numbers}
    )
