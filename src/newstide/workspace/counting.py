"""A shard's term counts under a model. What `vectorize` has just counted is not counted again."""

from functools import cached_property
from threading import Lock

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Sparse
from newstide.text.cleaning import modelled_text
from newstide.workspace.model import Model


class TermCounter:
    def __init__(self, model: Model, content: str | None = None) -> None:
        """`content` identifies the shards' selection. If it is the fit's, its counts are reused."""
        self.model, self._lock = model, Lock()
        fitted_to_them = content == model.facts["content"]
        self._reuses = fitted_to_them and model.artifacts.exists(model.facts["vectors"])

    def __call__(self, texts: pl.DataFrame) -> Sparse:
        if not self._reuses:
            return self._count(texts)
        from newstide.text.tokens import positions_in

        with self._lock:
            ids, counts = self._training
        rows = positions_in(texts["id"], ids)
        trained, others = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        if not len(others):
            return counts[rows]
        both = sparse.vstack([counts[rows[trained]], self._count(texts[others])], "csr")
        return both[np.argsort(np.concatenate([trained, others]))]

    def _count(self, texts: pl.DataFrame) -> Sparse:
        return self.model.vocabulary.count(modelled_text(texts, self.model.repeated_lines))

    @cached_property
    def _training(self) -> tuple[pl.Series, Sparse]:
        folder = self.model.artifacts.path(self.model.facts["vectors"])
        ids = pl.read_parquet(folder / "rows.parquet", columns=["id"], glob=False).to_series()
        return ids, sparse.load_npz(folder / "counts.npz")
