"""Whatever can be drawn as a line: the kept topics, and any seed-word categories."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.examples import BEST_ARTICLES
from newstide.explorer.palette import COLOURS
from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.ranking import top_positions


@dataclass(frozen=True)
class Lines:
    """Matrices have a row for each article and a column for each row of `table`."""

    table: pl.DataFrame  # id, name, kind, colour, terms, weights, best
    weights: Sparse
    leading: Sparse
    top3: Sparse

    def __post_init__(self) -> None:
        # SciPy would otherwise sort them in place, while another thread reads them.
        for matrix in (self.weights, self.leading, self.top3):
            matrix.sum_duplicates()

    @classmethod
    def of_topics(
        cls, topics: pl.DataFrame, weights: Sparse, leading: Sparse, top3: Sparse
    ) -> Self:
        kept = topics["keep"].arg_true().to_numpy()
        table = topics[kept].select(
            *("name", "kind", "terms", "weights", "best"),
            id=pl.col("topic").cast(pl.String),
            colour=pl.col("topic") % len(COLOURS),
        )
        return cls(table, weights[:, kept], leading[:, kept], top3[:, kept])

    @property
    def sizes(self) -> Floats:
        """Each theme's mean weight in an article."""
        return np.asarray(self.weights.mean(0), float).ravel().round(6)

    def with_categories(self, names: Sequence[str], members: Floats, clarity: Floats) -> "Lines":
        """An article is wholly in its category, so every measure counts it once.

        A category's best articles are the clearest of those whose topics are most usual in it.
        """
        columns = sparse.csr_matrix(members, dtype=self.weights.dtype)
        usual = self.weights @ (self.weights.T @ members)
        typical = (usual + 1e-9) * (clarity[:, None] + 1e-9) * members
        best = [top_positions(column, BEST_ARTICLES).tolist() for column in typical.T]
        categories = pl.DataFrame({"name": names}).with_columns(
            kind=pl.lit("category"),
            id=pl.Series([f"c{zlib.crc32(name.encode()):08x}" for name in names]),
            colour=pl.int_range(pl.len()) % len(COLOURS),
            best=pl.Series(best, dtype=pl.List(pl.Int64)),
        )
        table = pl.concat([self.table, categories], how="diagonal_relaxed")
        return Lines(
            table.with_columns(pl.col("terms", "weights").fill_null([])),
            *(
                sparse.hstack([matrix, columns], format="csr")
                for matrix in (self.weights, self.leading, self.top3)
            ),
        )
