"""Bring the last stages up to date after an edit or a restore, without Prefect."""

import logging
from pathlib import Path

from newstide.errors import NewstideError
from newstide.stages.build import build
from newstide.stages.fit import make_current
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stages.timeseries import make_series, timeseries
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, current_model
from newstide.workspace.scores import Scores
from newstide.workspace.series import Series

log = logging.getLogger(__name__)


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


def restore(workspace: Workspace) -> str:
    """Swap the current model with the one before it. It stands until the next change."""
    with workspace.lock():
        state = workspace.state
        if not (state.previous_model and workspace.artifacts.exists(state.previous_model)):
            raise NewstideError("There is no earlier model to restore: the study has had one fit.")
        model = Model(workspace.artifacts, state.previous_model)
        make_current(workspace, model, state.model, state.fitted_articles)
        # The restored model may be of another kind of text.
        score(workspace, select(workspace), model.key)
    log.info(f"Restored the previous model, with its {model.facts['topics']} topics.")
    return model.key


def update_site(workspace: Workspace) -> Path:
    with workspace.lock():
        page = build(workspace, timeseries(workspace, current_scores(workspace).key))
        workspace.prune()
    return page
