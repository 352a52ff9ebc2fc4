"""Topics against the publisher's own sections, which the model never sees."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.analysis.timeline import by_period
from newstide.analysis.weights import heaviest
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
    means = by_period(weights, section_of, len(names)).T / sizes
    dominant = np.zeros((weights.shape[1], len(names)), np.int64)
    leads = heaviest(weights, 1).tocoo()
    np.add.at(dominant, (leads.col, section_of[leads.row]), 1)
    return SectionTable(names, sizes, means, dominant)


def _entropy(counts: Ints) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
