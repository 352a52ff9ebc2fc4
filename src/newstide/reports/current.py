"""A study's results as its model, topics.csv and [timeline] stand now."""

from collections.abc import Sequence

from newstide.stages import is_outdated
from newstide.stages.score import score, score_key
from newstide.stages.select import select
from newstide.stages.timeseries import make_series
from newstide.stores.scratch import ScratchArtifacts
from newstide.topics.curation import Entry
from newstide.workspace.curation import curated
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.scores import Scores
from newstide.workspace.selection import Selection
from newstide.workspace.series import Series


def current_selection(workspace: Workspace) -> Selection:
    """The last one, which is made again if newstide has been upgraded since."""
    if is_outdated(key := workspace.latest("select")):
        with workspace.lock():
            key = select(workspace, workspace.state.model)
    return Selection(workspace.artifacts, key)


def current_scores(workspace: Workspace) -> Scores:
    """The last selection under the current model, scored now if that has not been done."""
    model, selection = current_model(workspace).key, current_selection(workspace).key
    if not workspace.artifacts.exists(key := score_key(selection, model)):
        with workspace.lock():
            score(workspace, selection, model)
    return Scores(workspace.artifacts, key)


def current_series(workspace: Workspace) -> Series:
    scores = current_scores(workspace)
    return series_of(workspace, scores, curated(workspace, scores.model))


def series_of(workspace: Workspace, scores: Scores, entries: Sequence[Entry]) -> Series:
    """Leaves the study as it is, so it works while a run holds the lock."""
    return make_series(workspace, Scores(ScratchArtifacts(scores.artifacts), scores.key), entries)
