"""Which topics are so alike that a person may want to merge them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.text.tfidf import tfidf

_ALIKE = 0.34


def article_similarity(counts: Sparse, idf: Floats, samples: Sequence[Ints]) -> Floats:
    """Return the cosines between the mean TF-IDF of each topic's sample of rows.

    The topics' own vectors would not do, as a fit makes those as unlike as it can.
    """
    rows, starts = np.concatenate(samples), np.cumsum([0, *map(len, samples)])
    members = sparse.csr_matrix((np.ones(len(rows), np.float32), np.arange(len(rows)), starts))
    # The second IDF leaves little to the wording that the whole corpus shares.
    means = members @ tfidf(counts[rows], idf**1.5)
    products = (means @ means.T).toarray().astype(float)
    lengths = np.sqrt(products.diagonal()) + 1e-12
    cosines: Floats = products / np.outer(lengths, lengths)
    return cosines


def suggested_merges(cosines: Floats, eligible: Bools) -> list[int | None]:
    """Return for each topic the first of its group of like topics, unless it is that one."""
    targets: list[int | None] = [None] * len(cosines)
    topics = np.flatnonzero(eligible)
    if len(topics) > 1:
        distances = squareform(1 - cosines[np.ix_(topics, topics)], checks=False).clip(0)
        groups = fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance")
        first: dict[int, int] = {}
        for topic, group in zip(topics.tolist(), groups, strict=True):
            if first.setdefault(group, topic) != topic:
                targets[topic] = first[group]
    return targets
