"""A study's results as its model, topics.csv and [timeline] stand now."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from newstide.stages import is_outdated
from newstide.stages.score import score
from newstide.stores.scratch import ScratchArtifacts
from newstide.topics.curation import Entry
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.scores import Scores
from newstide.workspace.selection import Selection

if TYPE_CHECKING:
    from newstide.workspace.series import Series  # slow to import

log = logging.getLogger(__name__)


def current_scores(workspace: Workspace) -> Scores:
    """The scores that the last run finished, even while another run is under way.

    They are made again if they are lost, or if the model or newstide has changed since.
    """
    model, key = current_model(workspace).key, workspace.state.latest.get("score")
    if key and not is_outdated(key) and workspace.artifacts.exists(key):
        scores = Scores(workspace.artifacts, key)
        if scores.model.key == model and not is_outdated(scores.selection.key):
            return scores
    return rescore(workspace)


def current_selection(workspace: Workspace) -> Selection:
    """The selection behind the current scores or, before the first fit, the newest one."""
    if workspace.state.model:
        return current_scores(workspace).selection
    if is_outdated(key := workspace.latest("select")):
        from newstide.stages.select import select

        with workspace.lock():
            key = select(workspace)
    return Selection(workspace.artifacts, key)


def rescore(workspace: Workspace) -> Scores:
    """Score the articles that are stored now with the current model."""
    from newstide.stages.select import select  # slow to import, and seldom needed

    with workspace.lock():
        model = current_model(workspace).key
        return Scores(workspace.artifacts, score(workspace, select(workspace, model), model))


def current_series(workspace: Workspace) -> "Series":
    scores = current_scores(workspace)
    return series_of(workspace, scores, curated(workspace, scores.model))


def scores_to_report(workspace: Workspace) -> Scores:
    """`current_scores`, with a warning if articles have changed since they were made."""
    scores = current_scores(workspace)
    if not scores.selection.is_current(workspace):
        log.warning(
            "This result is as of the last run. `newstide build` takes in the articles since."
        )
    return scores


def series_to_report(workspace: Workspace) -> "Series":
    scores = scores_to_report(workspace)
    return series_of(workspace, scores, curated(workspace, scores.model))


def series_of(workspace: Workspace, scores: Scores, entries: Sequence[Entry]) -> "Series":
    """Leaves the study as it is, so it works while a run holds the lock."""
    from newstide.stages.timeseries import make_series  # slow to import

    return make_series(workspace, Scores(ScratchArtifacts(scores.artifacts), scores.key), entries)
