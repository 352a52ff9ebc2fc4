"""What the score stage wrote: the topic weights and keywords of every article."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.workspace.model import Model
from newstide.workspace.reader import ArtifactReader
from newstide.workspace.selection import Selection

_Stack = Callable[[list[Sparse]], Sparse]


class Scores(ArtifactReader):
    """Matrices with a row for each of `selection.articles`, and the model's topics or terms."""

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.artifacts, self.facts["selection"])

    @cached_property
    def model(self) -> Model:
        return Model(self.artifacts, self.facts["model"])

    @cached_property
    def weights(self) -> Sparse:
        return self._stacked("weights.npz", sparse.load_npz, sparse.vstack)

    @cached_property
    def projections(self) -> Floats:
        """Each article's cosine with each topic, or the mean of its passages' cosines."""
        projections: Floats = self._stacked("projections.npy", np.load, np.vstack)
        return projections

    @cached_property
    def clarity(self) -> Floats:
        """Each article's cosine with its nearest topic."""
        clarity: Floats = self.projections.max(1)
        return clarity

    @property
    def explained(self) -> Floats:
        """Each article's weighted mean cosine with its topics, or the mean of its passages'."""
        explained: Floats = self._stacked("explained.npy", np.load, np.concatenate)
        return explained

    @cached_property
    def keywords(self) -> Sparse:
        """Only each article's highest TF-IDF values."""
        return self._stacked("keywords.npz", sparse.load_npz, sparse.vstack)

    def map_tfidf(self, convert: Callable[[Sparse], Sparse], stack: _Stack) -> Sparse:
        """Convert each article's TF-IDF a shard at a time, since all of it can be large."""
        return self._stacked("tfidf.npz", lambda path: convert(sparse.load_npz(path)), stack)

    def tfidf_shards(self) -> Iterator[Sparse]:
        """Each shard's TF-IDF in turn. An article's `row` counts through them, end to end."""
        for shard in self.artifacts.parts(self.key, "scores"):
            yield sparse.load_npz(self.artifacts.path(shard) / "tfidf.npz")

    def tfidf_of(self, rows: Ints) -> Sparse:
        """The TF-IDF of these rows, in the order of the shards."""
        places, parts, start = np.sort(self.selection.articles["row"].to_numpy()[rows]), [], 0
        for X in self.tfidf_shards():
            parts.append(X[places[(places >= start) & (places < start + X.shape[0])] - start])
            start += X.shape[0]
        return sparse.vstack(parts, "csr")

    def _stacked(self, name: str, load: Callable[[Path], Sparse], stack: _Stack) -> Sparse:
        shards = self.artifacts.parts(self.key, "scores")
        whole = stack([load(self.artifacts.path(shard) / name) for shard in shards])
        return whole[self.selection.column("row").to_numpy()]
