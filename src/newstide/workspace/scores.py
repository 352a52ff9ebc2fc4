"""What the score stage wrote: the topic weights and keywords of every article."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from newstide.analysis.examples import strengths
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.stores.matrices import load_counts
from newstide.workspace.model import Model
from newstide.workspace.reader import ArtifactReader
from newstide.workspace.selection import Selection
from newstide.workspace.shards import spans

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
    def parts(self) -> list[str]:
        """The key of the scores of each of `selection.shards`."""
        return self.artifacts.parts(self.key, "scores")

    @cached_property
    def weights(self) -> Sparse:
        return self._stacked("weights.npz", sparse.load_npz, sparse.vstack)

    def map_projections(self, convert: Callable[[Floats], Sparse]) -> Sparse:
        """Convert each article's cosines with the topics, a shard at a time, as they are many.

        An article in passages has the mean of their cosines.
        """
        return self._stacked("projections.npy", lambda path: convert(np.load(path)), sparse.vstack)

    def strengths(self) -> Sparse:
        """How well each article shows each topic: its weight times its cosine."""

        def of_shard(path: Path) -> Sparse:
            projections = np.load(path.with_name("projections.npy"), mmap_mode="r")
            return strengths(sparse.load_npz(path), projections)

        return self._stacked("weights.npz", of_shard, sparse.vstack)

    @cached_property
    def clarity(self) -> Floats:
        """Each article's cosine with its nearest topic."""
        clarity: Floats = self._stacked("clarity.npy", np.load, np.concatenate)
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

    def shard_counts(self, part: str) -> Sparse:
        """The term counts of the articles in one of `parts`."""
        return load_counts(self.artifacts.path(part))

    def shard_tfidf(self, part: str) -> Sparse:
        return self.model.features(self.shard_counts(part), None).X

    def tfidf_of(self, rows: Ints) -> Sparse:
        """The TF-IDF of these distinct rows, in the order given."""
        places, found = np.sort(self._rows[rows]), []
        for part, span in zip(self.parts, spans(self.artifacts, self.parts), strict=True):
            if len(own := places[(places >= span.start) & (places < span.stop)]):
                found.append(self.shard_counts(part)[own - span.start])
        empty = sparse.csr_matrix((0, len(self.model.terms)), dtype=np.float32)
        counts = sparse.vstack([empty, *found], "csr")[np.searchsorted(places, self._rows[rows])]
        return self.model.features(counts, None).X

    @cached_property
    def _rows(self) -> Ints:
        return self.selection.column("row").to_numpy()

    @cached_property
    def _folders(self) -> list[Path]:
        return list(map(self.artifacts.path, self.parts))

    def _stacked(self, name: str, load: Callable[[Path], Sparse], stack: _Stack) -> Sparse:
        return stack([load(folder / name) for folder in self._folders])[self._rows]
