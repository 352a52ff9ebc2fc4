"""Bring the last stages up to date after an edit, without Prefect."""

from pathlib import Path

from newstide.stages.build import build
from newstide.stages.curation import curated
from newstide.stages.model import current_model
from newstide.stages.score import Scores, score
from newstide.stages.timeseries import Series, make_series, timeseries
from newstide.stages.workspace import Workspace


def current_scores(workspace: Workspace) -> Scores:
    """The last selection under the current model, scored now if that has not been done."""
    model, artifacts = current_model(workspace), workspace.artifacts
    key = workspace.state.latest.get("score")
    if not (key and artifacts.exists(key) and artifacts.facts(key)["model"] == model.key):
        with workspace.lock():
            key = score(workspace, workspace.latest("select"), model.key)
    return Scores(artifacts, key)


def current_series(workspace: Workspace) -> Series:
    """As topics.csv and [timeline] stand now."""
    scores = current_scores(workspace)
    return make_series(workspace, scores, curated(workspace, scores.model))


def update_site(workspace: Workspace) -> Path:
    with workspace.lock():
        page = build(workspace, timeseries(workspace, current_scores(workspace).key))
        workspace.prune()
    return page
