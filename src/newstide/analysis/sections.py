"""Topics against the publisher's own sections, which the model never sees."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse


@dataclass(frozen=True)
class SectionTable:
    """Only articles that have both a section and a topic are counted."""

    sections: list[str]  # largest first
    sizes: Ints  # articles in each section
    shares: Floats  # (topics, sections): the topic's mean weight in the section's articles
    dominant: Ints  # (topics, sections): articles whose heaviest topic it is

    @property
    def agreement(self) -> float:
        """Normalised mutual information of dominant topic and section: 0 unrelated, 1 the same."""
        apart = _entropy(self.dominant.sum(0)) + _entropy(self.dominant.sum(1))
        return max(2 * (apart - _entropy(self.dominant)) / apart, 0.0) if apart else 1.0

    @property
    def purity(self) -> float:
        """The share of articles that are in their dominant topic's commonest section."""
        return float(self.dominant.max(1).sum() / self.sizes.sum())


def topics_by_section(weights: Sparse, sections: pl.Series) -> SectionTable | None:
    """`weights` is (articles, topics). None if the articles have fewer than two sections."""
    named = pl.DataFrame({"section": sections.str.strip_chars()}).with_row_index()
    named = named.filter(pl.col("section") != "", weights.getnnz(axis=1) > 0)
    # "Sports" and "SPORTS" are one section.
    groups = (
        named.group_by(pl.col("section").str.to_lowercase().alias("key"))
        .agg(pl.col("section").mode().min(), "index", size=pl.len().cast(pl.Int64))
        .sort(-pl.col("size"), "section")
    )
    if len(groups) < 2:
        return None
    sizes = groups["size"].to_numpy()
    counted = weights.tocsr()[groups["index"].explode().to_numpy()]
    section_of = np.repeat(np.arange(len(groups)), sizes)
    means = sparse.csr_matrix((1 / sizes[section_of], (section_of, np.arange(len(section_of)))))
    dominant = np.zeros((weights.shape[1], len(groups)), np.int64)
    np.add.at(dominant, (_heaviest(counted), section_of), 1)
    return SectionTable(groups["section"].to_list(), sizes, (means @ counted).toarray().T, dominant)


def _heaviest(weights: Sparse) -> Ints:
    """SciPy's own argmax visits the rows one by one."""
    weights.sort_indices()
    starts = weights.indptr[:-1]
    highest = np.repeat(np.maximum.reduceat(weights.data, starts), np.diff(weights.indptr))
    places = np.flatnonzero(weights.data == highest)
    columns: Ints = weights.indices[places[np.searchsorted(places, starts)]]
    return columns


def _entropy(counts: Ints) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
