"""The topics of a text that is not in the study."""

import polars as pl

from newstide.stages.score import Scorer
from newstide.topics.curation import merge_targets
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model


def classify(workspace: Workspace, text: str, count: int = 3) -> pl.DataFrame:
    """Return the topic, name and weight of the heaviest kept topics; none if no term is known."""
    model = current_model(workspace)
    entries = curated(workspace, model)
    targets = [entries[target] for target in merge_targets(entries)]
    rows = [(target.topic, target.name, target.keep) for target in targets]
    return (
        pl.DataFrame(rows, ["topic", "name", "keep"], orient="row")
        .with_columns(weight=Scorer(model)([text]).weights.toarray()[0])
        .filter("keep", pl.col("weight") > 0)
        .group_by("topic", "name")
        .agg(pl.sum("weight"))
        .sort(-pl.col("weight"), "topic")
        .head(count)
    )
