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
from newstide.workspace.shards import read_shard
from newstide.workspace.training import training_rows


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
        counts, owners = self._counts(read_shard(artifacts, shard))
        return self.model.features(counts, read_embeddings(artifacts, key) if key else None), owners

    def embed(self, shard: str) -> str | None:
        """Store the shard's embeddings, if the model reads any, and return their key."""
        model = self.model
        if not model.embed_model:
            return None
        rules = model.embed_model, model.repeated_lines, model.passage_words
        return shard_embeddings(model.artifacts, shard, *rules, NMF_ADVICE)[0]

    def _counts(self, texts: pl.DataFrame) -> tuple[Sparse, Ints]:
        if not self._reuses:
            return self._count(texts)
        with self._lock:
            rows, counts = self._training
        known = texts.select("id").with_row_index("owner").join(rows, "id").sort("owner", "row")
        taken, owners = counts[known["row"].to_numpy()], known["owner"].to_numpy()
        if not len(others := np.setdiff1d(np.arange(len(texts)), owners)):
            return taken, owners
        counted, among_others = self._count(texts[others])
        owners = np.concatenate([owners, others[among_others]])
        order = np.argsort(owners, kind="stable")
        return sparse.vstack([taken, counted], "csr")[order], owners[order]

    def _count(self, texts: pl.DataFrame) -> tuple[Sparse, Ints]:
        model = self.model
        passages = in_passages(modelled_text(texts, model.repeated_lines), model.passage_words)
        return model.vocabulary.count(passages.texts), passages.owners

    @cached_property
    def _training(self) -> tuple[pl.DataFrame, Sparse]:
        artifacts, vectors = self.model.artifacts, self.model.facts["vectors"]
        counts = load_counts(artifacts.path(vectors))
        return training_rows(artifacts, vectors, ["id"]).with_row_index("row"), counts
