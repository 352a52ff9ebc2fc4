"""The score stage: every article's topic weights under the current model, a shard at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from scipy import sparse

from newstide.models.nmf.brief import BriefWeigher
from newstide.models.protocol import TextFeatures
from newstide.models.weights import ScoredArticles, Weigher
from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import interpreted
from newstide.numeric.threads import serial_blas
from newstide.stages import stage_key
from newstide.stores.artifacts import Facts
from newstide.stores.matrices import save_counts
from newstide.workspace.features import FeatureReader
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.selection import Selection
from newstide.workspace.shards import for_each

_KEYWORDS = 16
_BRIEF_CHARACTERS = 6000  # up to here, interpreting the kernels is quicker than loading Numba


def score(workspace: Workspace, selection: str, model: str) -> str:
    artifacts = workspace.artifacts
    selected = Selection(artifacts, selection)
    scorer = Scorer(Model(artifacts, model), selected.facts["content"])
    new = [key for key in selected.shards if not artifacts.exists(shard_scores_key(key, model))]
    for shard in new:  # one at a time, since embedding uses every core
        scorer.reader.embed(shard)
    with serial_blas():  # so that no thread lifts the limit while another needs it
        if new:
            scorer.prepare(new)
        parts = for_each("score", partial(score_shard, scorer), selected.shards)
    facts = {"selection": selection, "model": model}
    key = artifacts.make(score_key(selection, model), lambda _: facts, [selection, model, *parts])
    return workspace.finish("score", key)


def score_key(selection: str, model: str) -> str:
    return stage_key("score", selection, model)


class Scorer:
    """The one routine that scores training articles, new articles and any other text."""

    def __init__(self, model: Model, content: str | None = None) -> None:
        self.model, self.reader = model, FeatureReader(model, content)
        self._characters = 0  # of all the texts that it has been called with

    @cached_property
    def _weigher(self) -> Future[Weigher]:
        """The weigher, which is read and prepared on another core while texts are counted."""
        model = self.model
        return ThreadPoolExecutor(1).submit(lambda: Weigher(model.facts["kind"], model.topic_set))

    def prepare(self, shards: Sequence[str]) -> None:
        """Load the weigher, and meanwhile count the articles that `vectorize` did not."""
        weigher = self._weigher
        self.reader.count_ahead(shards)
        weigher.result()

    def __call__(self, texts: Sequence[str]) -> ScoredArticles:
        self._characters += sum(map(len, texts))
        if self._characters <= _BRIEF_CHARACTERS and (scored := self._of_brief(texts)):
            return scored
        return self._scored(lambda: self.reader.of_texts(texts))

    def _of_brief(self, texts: Sequence[str]) -> ScoredArticles | None:
        """Score without loading Numba or the whole basis, if the model allows it."""
        if self.model.facts["kind"] != "nmf" or not (basis := self.model.packed_basis):
            return None
        with interpreted():
            return BriefWeigher(basis.rows, basis.gram).of_articles(*self.reader.of_texts(texts))

    def of_shard(self, shard: str) -> ScoredArticles:
        return self._scored(lambda: self.reader.of_shard(shard))

    def _scored(self, read: Callable[[], tuple[TextFeatures, Ints]]) -> ScoredArticles:
        weigher, (passages, owners) = self._weigher, read()
        return weigher.result().of_articles(passages, owners)


def shard_scores_key(shard: str, model: str) -> str:
    return stage_key("scores", shard, model)


def score_shard(scorer: Scorer, shard: str) -> str:
    """Score one shard. It needs only artifacts, so any worker can run it."""
    model = scorer.model

    def write(folder: Path) -> Facts:
        from newstide.numeric.row_tops import top_of_rows

        scored = scorer.of_shard(shard)
        save_counts(folder, scored.counts)
        matrices = {"weights": scored.weights, "keywords": top_of_rows(scored.X, _KEYWORDS)}
        for name, matrix in matrices.items():
            sparse.save_npz(folder / f"{name}.npz", matrix, compressed=False)
        arrays = {
            "projections": scored.projections,
            "clarity": scored.projections.max(1),
            "explained": scored.explained,
        }
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        return {"articles": scored.X.shape[0]}

    return model.artifacts.make(shard_scores_key(shard, model.key), write)
