"""Topics against the publisher's own sections, which the model never sees."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse

NO_SECTION = ""


@dataclass(frozen=True)
class SectionTable:
    """Every article is in one column. Those with no section are in a last one, `NO_SECTION`."""

    sections: list[str]  # largest first
    sizes: Ints  # articles in each section
    shares: Floats  # (topics, sections): the topic's mean weight in the section's articles
    dominant: Ints  # (topics, sections): articles whose heaviest topic it is

    @property
    def agreement(self) -> float:
        """Normalised mutual information of dominant topic and section: 0 unrelated, 1 the same."""
        counts = self._compared
        apart = _entropy(counts.sum(0)) + _entropy(counts.sum(1))
        return max(2 * (apart - _entropy(counts)) / apart, 0.0) if apart else 1.0

    @property
    def purity(self) -> float:
        """The share of articles that are in their dominant topic's commonest section."""
        return float(self._compared.max(1).sum() / self._compared.sum())

    @property
    def _compared(self) -> Ints:
        """Agreement and purity count only the articles that have both a section and a topic."""
        return self.dominant[:, [name != NO_SECTION for name in self.sections]]


def topics_by_section(weights: Sparse, sections: pl.Series) -> SectionTable | None:
    """`weights` is (articles, topics). None if fewer than two sections can be compared."""
    weights, sections = weights.tocsr(), sections.str.strip_chars().fill_null(NO_SECTION)
    has_topic = weights.getnnz(axis=1) > 0
    if sections.filter((sections != NO_SECTION) & pl.Series(has_topic)).n_unique() < 2:
        return None
    groups = sections.alias("section").value_counts(name="size").cast({"size": pl.Int64})
    groups = groups.sort(pl.col("section") == NO_SECTION, -pl.col("size"), "section")
    names, sizes = groups["section"].to_list(), groups["size"].to_numpy()
    section_of = sections.replace_strict(names, range(len(names))).to_numpy()
    means = sparse.csr_matrix((1 / sizes[section_of], (section_of, np.arange(len(section_of)))))
    dominant = np.zeros((weights.shape[1], len(names)), np.int64)
    np.add.at(dominant, (_heaviest(weights[has_topic]), section_of[has_topic]), 1)
    return SectionTable(names, sizes, (means @ weights).toarray().T, dominant)


def _heaviest(weights: Sparse) -> Ints:
    """Find each row's largest column, faster than SciPy's argmax, which loops in Python."""
    weights.sort_indices()
    starts = weights.indptr[:-1]
    highest = np.repeat(np.maximum.reduceat(weights.data, starts), np.diff(weights.indptr))
    places = np.flatnonzero(weights.data == highest)
    columns: Ints = weights.indices[places[np.searchsorted(places, starts)]]
    return columns


def _entropy(counts: Ints) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
