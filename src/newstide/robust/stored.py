"""The refits as they are stored: each one's article weights, and how its topics' terms match.

They hold no name, merge or period, so they outlast any edit to topics.csv or [timeline].
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import refuse_newer
from newstide.numeric.arrays import Floats
from newstide.robust.weighing import ArticleWeights
from newstide.workspace.folder import Workspace
from newstide.workspace.reader import ArtifactReader

FORMAT = 1
_KIND = "refits"


@dataclass(frozen=True)
class TrialFit:
    articles: ArticleWeights
    # Between the term vectors of all topics: first the study's model's, and then this fit's.
    cosines: Floats

    def write(self, folder: Path, number: int) -> None:
        sparse.save_npz(folder / f"weights-{number}.npz", self.articles.weights, compressed=False)
        sparse.save_npz(folder / f"nearest-{number}.npz", self.articles.nearest, compressed=False)
        np.save(folder / f"cosines-{number}.npy", self.cosines)


class StoredRefits(ArtifactReader):
    """Its facts are `format`, `model`, `date`, and `fits`: the topics and seed of each."""

    @cached_property
    def ids(self) -> pl.Series:
        """The articles that the fits weighed, in the order of the matrices' rows."""
        return self._table("ids")["id"]

    def fit(self, number: int) -> TrialFit:
        weights, nearest = (
            sparse.load_npz(self._folder / f"{name}-{number}.npz")
            for name in ("weights", "nearest")
        )
        cosines = np.load(self._folder / f"cosines-{number}.npy")
        return TrialFit(ArticleWeights(weights, nearest), cosines)


def find_refits(workspace: Workspace, model: str) -> StoredRefits | None:
    """Return the refits that were run on this model, if there are any."""
    key = workspace.state.latest.get(_name(model))
    if not (key and workspace.artifacts.exists(key)):
        return None
    refits = StoredRefits(workspace.artifacts, key)
    refuse_newer("The result of `newstide robust`", refits.facts["format"], FORMAT)
    return refits


def keep_refits(workspace: Workspace, model: str, key: str) -> None:
    """Keep these refits from being pruned. Hold the study's lock to call this."""
    workspace.finish(_name(model), key)


def forget_unreachable(workspace: Workspace) -> None:
    """Let go of the refits of any model that `fit --restore` cannot bring back."""
    state = workspace.state
    wanted = {_name(model) for model in (state.model, state.previous_model) if model}
    latest = {
        name: key
        for name, key in state.latest.items()
        if name in wanted or not name.startswith(_name(""))
    }
    workspace.record(latest=latest)


def _name(model: str) -> str:
    return f"{_KIND} of {model}"
