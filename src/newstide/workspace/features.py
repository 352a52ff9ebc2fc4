"""Any texts as a stored model reads them. What `vectorize` has counted is not counted again."""

from collections.abc import Sequence
from functools import cached_property
from threading import Lock

import numpy as np
import polars as pl
from scipy import sparse

from newstide.embeddings.cache import read_embeddings
from newstide.embeddings.encoder import Embedder
from newstide.models.protocol import TextFeatures
from newstide.numeric.arrays import Ints, Sparse
from newstide.stores.matrices import load_counts
from newstide.text.cleaning import modelled_text
from newstide.workspace.embedded import NMF_ADVICE, shard_embeddings
from newstide.workspace.model import Model
from newstide.workspace.passages import in_passages
from newstide.workspace.shards import read_shard, read_texts
from newstide.workspace.training import training_rows

_FEW_OF_ALL = 0.05


class FeatureReader:
    """Gives the features of articles' passages, and the row of the article that each is from."""

    def __init__(self, model: Model, content: str | None = None) -> None:
        """`content` identifies the shards' selection. If it is the fit's, its counts are reused."""
        self.model, self._lock = model, Lock()
        fitted_to_them = content == model.facts["content"]
        self._reuses = fitted_to_them and model.artifacts.exists(model.facts["vectors"])

    def of_texts(self, texts: Sequence[str]) -> tuple[TextFeatures, Ints]:
        model = self.model
        passages = in_passages(pl.Series(texts, dtype=pl.String), model.passage_words)
        embeddings = None
        if model.embed_model:
            embeddings = Embedder(model.embed_model, NMF_ADVICE)(passages.texts.to_list())
        return model.features(model.vocabulary.count(passages.texts), embeddings), passages.owners

    def of_shard(self, shard: str) -> tuple[TextFeatures, Ints]:
        artifacts, key = self.model.artifacts, self.embed(shard)
        counts, owners = self._counts(shard)
        return self.model.features(counts, read_embeddings(artifacts, key) if key else None), owners

    def embed(self, shard: str) -> str | None:
        """Store the shard's embeddings, if the model reads any, and return their key."""
        model = self.model
        if not model.embed_model:
            return None
        rules = model.embed_model, model.repeated_lines, model.passage_words
        return shard_embeddings(model.artifacts, shard, *rules, NMF_ADVICE)[0]

    def count_ahead(self, shards: Sequence[str]) -> None:
        """Count in one go the few articles that `vectorize` did not, such as copies.

        Counting has a fixed cost, which nearly every shard would otherwise pay for them.
        """
        if not self._reuses:
            return
        artifacts = self.model.artifacts
        ids = pl.concat(read_shard(artifacts, shard, ["id"]) for shard in shards)
        others = ids.join(self._counted[0][0], "id", "anti")["id"]
        if 0 < len(others) <= _FEW_OF_ALL * len(ids):
            texts = read_texts(artifacts, shards, others)
            counts, owners = self._count(texts)
            self._counted.append((texts.select("id")[owners].with_row_index("row"), counts))

    def _counts(self, shard: str) -> tuple[Sparse, Ints]:
        artifacts = self.model.artifacts
        if not self._reuses:
            return self._count(read_shard(artifacts, shard))
        with self._lock:
            counted = self._counted
        ids, parts = read_shard(artifacts, shard, ["id"]).with_row_index("owner"), []
        for rows, counts in counted:
            known = ids.join(rows, "id").sort("owner", "row")
            parts.append((counts[known["row"].to_numpy()], known["owner"].to_numpy()))
        owners = np.concatenate([own for _, own in parts])
        if len(others := np.setdiff1d(np.arange(len(ids)), owners)):
            counts, among_others = self._count(read_shard(artifacts, shard)[others])
            parts.append((counts, others[among_others]))
            owners = np.concatenate([owners, others[among_others]])
        order = np.argsort(owners, kind="stable")
        return sparse.vstack([counts for counts, _ in parts], "csr")[order], owners[order]

    def _count(self, texts: pl.DataFrame) -> tuple[Sparse, Ints]:
        model = self.model
        passages = in_passages(modelled_text(texts, model.repeated_lines), model.passage_words)
        return model.vocabulary.count(passages.texts), passages.owners

    @cached_property
    def _counted(self) -> list[tuple[pl.DataFrame, Sparse]]:
        """Matrices of counts, each after a table with the `id` of each `row`."""
        artifacts, vectors = self.model.artifacts, self.model.facts["vectors"]
        counts = load_counts(artifacts.path(vectors))
        return [(training_rows(artifacts, vectors, ["id"]).with_row_index("row"), counts)]
