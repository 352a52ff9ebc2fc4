"""The `changes` table."""

import polars as pl

from newstide.workspace.curation import numbered_rows
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, current_model

_AGREEMENT = {"line_correlation": pl.Float64, "points_kept": pl.Float64}


def changes(workspace: Workspace) -> pl.DataFrame:
    """What the last fit did to each topic, and to its line."""
    model = current_model(workspace)
    names = {entry.topic: entry.name for entry in numbered_rows(workspace)}
    rows = [change | {"name": names.get(change["topic"])} for change in model.facts["changes"]]
    numbers = {"similarity": pl.Float64, "origin": pl.Int64}
    table = pl.DataFrame(
        rows, {"topic": pl.Int64, "name": pl.String, "change": pl.String, **numbers}
    )
    return table.join(_line_changes(workspace, model), "topic", "left", maintain_order="left")


def _line_changes(workspace: Workspace, model: Model) -> pl.DataFrame:
    """Compare each topic's line with its own, or else its origin's, under the previous model.

    Both are drawn from the study's present articles, with no merge, so only the model differs.
    """
    schema = {"topic": pl.Int64, **_AGREEMENT}
    key = workspace.state.previous_model
    if not (key and workspace.artifacts.exists(key)):
        return pl.DataFrame(schema=schema)
    # After `fit --restore`, the other model is the later one, of which the changes say nothing.
    if workspace.artifacts.facts(key).get("fitted_after") == model.key:
        return pl.DataFrame(schema=schema)
    from scipy import sparse

    from newstide.reports.current import current_scores, series_of
    from newstide.robust.agreement import Curves, agreement, top_three_if_measured, well_filled
    from newstide.robust.weighing import weigh

    series = series_of(workspace, current_scores(workspace), model.entries)
    previous = Model(series.artifacts, key)
    was, now = ({t: at for at, t in enumerate(m.topics["topic"])} for m in (previous, model))
    origins = {change["topic"]: change["origin"] for change in model.facts["changes"]}
    before = {topic: was.get(topic, was.get(origins[topic])) for topic in now}
    pairs = {topic: column for topic, column in before.items() if column is not None}
    articles = weigh(previous, series.scores.selection)
    top3 = top_three_if_measured(series, articles.nearest, sparse.eye(len(was), format="csr"))
    numbers = agreement(
        Curves.of_weights(series, articles.weights, top3).columns(list(pairs.values())),
        Curves.of(series, series.lines).columns([now[topic] for topic in pairs]),
        well_filled(series),
    )
    columns = [list(pairs), *(values.round(4) for values in numbers)]
    return pl.DataFrame(columns, schema, orient="col").fill_nan(None)
