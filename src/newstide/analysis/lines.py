"""A line is anything with a weight for each article, such as a topic or a category."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.timeline import period_sizes, timeline
from newstide.analysis.weights import heaviest
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.settings.schema import Measure, TimelineSettings

MEMBER_WEIGHT = 0.5  # the least weight with which an article counts as one of a subject's
_SCHEMA = pl.Schema(
    {
        "id": pl.String(),  # distinct among all of a study's lines, and the same in every build
        "topic": pl.Int64(),  # null unless the line is a topic
        "name": pl.String(),
        "kind": pl.String(),
        "terms": pl.List(pl.String()),
        "weights": pl.List(pl.Float64()),  # of the terms
        "best": pl.List(pl.Int64()),  # the rows of the articles that show it best
        "junk": pl.Boolean(),  # a topic that is about no subject, which lists put last
    }
)
SPIKES = pl.Schema(
    {
        **dict.fromkeys(["id", "start", "peak", "end"], pl.String()),  # the line's; and periods
        "score": pl.Float64(),
        "ratio": pl.Float64(),  # the peak's share over its baseline
        **dict.fromkeys(["scores", "ratios"], pl.List(pl.Float64())),  # of each of its periods
        "terms": pl.List(pl.String()),
        "rows": pl.List(pl.Int64()),  # of the articles that explain it
    }
)


@dataclass(frozen=True)
class Lines:
    """Matrices have a row for each article and a column for each row of `table`."""

    table: pl.DataFrame
    weights: Sparse
    leading: Sparse  # one where the article counts among the line's articles
    top3: Sparse  # one where the `top3` measure counts the article; a subject's is its weights
    spikes: pl.DataFrame = field(default_factory=SPIKES.to_frame)

    def __post_init__(self) -> None:
        # SciPy would otherwise sort them in place, while another thread reads them.
        for matrix in (self.weights, self.leading, self.top3):
            matrix.sum_duplicates()

    @classmethod
    def of_topics(
        cls,
        topics: pl.DataFrame,
        weights: Sparse,
        leading: Sparse,
        top3: Sparse,
        spikes: pl.DataFrame,
    ) -> Self:
        """The topics that are kept."""
        kept = topics["keep"].arg_true().to_numpy()
        table = topics[kept].with_columns(id=pl.col("topic").cast(pl.String))
        if len(kept) < len(topics):
            weights, leading, top3 = weights[:, kept], leading[:, kept], top3[:, kept]
        spikes = spikes.select(SPIKES.names())
        return cls(table.select(_SCHEMA.names()), weights, leading, top3, spikes)

    @classmethod
    def of_members(
        cls,
        kind: str,
        names: Sequence[str],
        members: Floats,
    ) -> Self:
        """Lines that an article is wholly in or out of, so that every measure counts it once."""
        rows: list[tuple[object, ...]] = [
            (f"{kind[0]}{zlib.crc32(name.encode()):08x}", None, name, kind, [], [], [], False)
            for name in names
        ]
        matrix = sparse.csr_matrix(members, dtype=np.float32)
        return cls(pl.DataFrame(rows, _SCHEMA, orient="row"), matrix, matrix, matrix)

    def __add__(self, other: "Lines") -> "Lines":
        return Lines(
            pl.concat([self.table, other.table], how="vertical_relaxed"),
            sparse.hstack([self.weights, other.weights], format="csr"),
            sparse.hstack([self.leading, other.leading], format="csr"),
            sparse.hstack([self.top3, other.top3], format="csr"),
            pl.concat([self.spikes, other.spikes]),
        )

    def take(self, columns: Sequence[int]) -> "Lines":
        """The lines in these rows of `table`."""
        table = self.table[list(columns)]
        matrices = (matrix[:, columns] for matrix in (self.weights, self.leading, self.top3))
        weights, leading, top3 = matrices
        return Lines(table, weights, leading, top3, self.spikes.join(table, "id", "semi"))

    @property
    def sizes(self) -> Floats:
        """Each line's mean weight in an article."""
        return np.asarray(self.weights.mean(0), float).ravel().round(6)

    def values(self, measure: Measure) -> Sparse:
        """Return what each article adds to each line under this measure."""
        return self.top3 if measure == "top3" else self.weights

    def led(self, rows: Ints) -> Sparse:
        """Mark the lines that lead each of these articles.

        Of the topics, only its heaviest does. Subjects and categories compete with no topic, so
        each leads all of its own articles.
        """
        is_topic = self.table["topic"].is_not_null().to_numpy().astype(np.float32)
        topics = heaviest(self.weights[rows] @ sparse.diags(is_topic), 1).sign()
        return topics + self.leading[rows] @ sparse.diags(1 - is_topic)

    def timeline(
        self, periods: pl.DataFrame, period_of: Ints, settings: TimelineSettings
    ) -> pl.DataFrame:
        """The `timeline` table, over the articles whose `period_of` is not -1."""
        values = self.values(settings.measure)
        members = self.top3 >= MEMBER_WEIGHT if settings.measure == "top3" else self.leading
        totals: Floats | None = None
        if settings.denominator == "corpus":
            totals = period_sizes(period_of, len(periods)).astype(float)
        elif settings.denominator == "outlet":
            totals = periods["outlet"].to_numpy()
        return timeline(periods, period_of, self.table, values, members, totals, settings.smooth)
