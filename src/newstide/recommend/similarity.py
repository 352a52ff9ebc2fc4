"""The articles most and least like a given one. One query loads no kernel, so it starts fast.

A cheap estimate over every article draws up a shortlist, and the exact measure ranks it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.threads import blocks, cores, serial_blas, thread_map

KEYWORDS = 128
# Sums of products of whole numbers this small are exact in float32, in any order, so an article
# has the same neighbours whether it is asked for alone or among thousands.
_ROOT_SCALE = 4000
_TOPIC_WEIGHT = 0.2
_SHORTLIST, _TOPICS_ALONE_SHORTLIST = 40, 1000
_AT_ONCE = 128


class Query(NamedTuple):
    mixture: Floats
    terms: Ints
    values: Floats  # of unit length
    own_row: int = -1  # never recommended


class Ranked(NamedTuple):
    rows: Ints
    distances: Floats  # Jensen-Shannon
    scores: Floats  # what they are ranked by; higher is more alike


@dataclass(frozen=True)
class Index:
    """The articles' topics and keywords. Each array may be memory-mapped from a file."""

    weights: Floats  # (articles, topics)
    roots: Ints  # (topics, articles): `scaled_roots` of the weights
    original: Ints  # the earliest article that each one repeats, or itself
    eligible: Bools  # an original that has topics
    starts: Ints  # each article's keywords, as CSR
    terms: Ints
    values: Floats
    posting_starts: Ints  # the same, as CSC
    posting_rows: Ints
    posting_values: Floats

    def query(self, row: int) -> Query:
        span = slice(self.starts[row], self.starts[row + 1])
        return Query(self.weights[row], self.terms[span], self.values[span], self.original[row])

    def cosines(self, query: Query) -> Floats:
        cosines: Floats = query.values @ self._postings[query.terms]
        return cosines

    @cached_property
    def _postings(self) -> Sparse:
        starts = self.posting_starts.astype(self.posting_rows.dtype)  # or SciPy copies the rows
        parts = self.posting_values, self.posting_rows, starts
        return sparse.csr_array(parts, (len(starts) - 1, len(self.weights)))


def scaled_roots(weights: Floats) -> Ints:
    roots: Ints = np.rint(np.sqrt(weights) * _ROOT_SCALE).astype(np.uint16)
    return roots


def jensen_shannon(mixture: Floats, others: Floats) -> Floats:
    """Return the distance to each row of `others`: 0 if the same, 1 if no topic is shared."""
    held = np.flatnonzero(mixture)
    p, q = mixture[held] / mixture.sum(dtype=float), others[:, held]
    q = q / others.sum(1, dtype=float, keepdims=True)
    shared = p * np.log1p(q / p) + q * np.log1p(p / np.maximum(q, 1e-300))
    # Rounding takes nearly equal mixtures just below zero.
    distances: Floats = np.sqrt(np.clip(1 - shared.sum(1) / np.log(4), 0, 1))
    return distances


def rank(
    index: Index, queries: Sequence[Query], count: int, topics_alone: bool = False
) -> list[tuple[Ranked, Ranked]]:
    """Return the most similar and the most dissimilar articles for each query.

    Every query must have at least one topic.
    """
    roots = scaled_roots(np.array([query.mixture for query in queries]))
    used = np.flatnonzero(roots.any(0))
    theirs = index.roots[used].astype(np.float32)
    search = _NumpySearch if len(queries) < _AT_ONCE else _KernelSearch

    def rank_block(rows: slice) -> list[tuple[Ranked, Ranked]]:
        ours, asked = roots[rows, used].astype(np.float32), queries[rows]
        # The buffer is reused, because allocating memory costs more than the product does.
        overlaps = np.empty((min(len(ours), _AT_ONCE), theirs.shape[1]), np.float32)
        ranked, searching = [], search(index)
        for part in blocks(len(ours), _AT_ONCE):
            np.matmul(ours[part], theirs, overlaps[: len(ours[part])])
            for query, overlap in zip(asked[part], overlaps, strict=False):
                ranked.append(_rank_one(searching, query, overlap, count, topics_alone))
        return ranked

    if len(queries) == 1:
        return rank_block(slice(1))
    with serial_blas():
        shares = blocks(len(queries), min(1 + len(queries) // cores(), 6 * _AT_ONCE))
        return list(chain.from_iterable(thread_map(rank_block, shares)))


class _NumpySearch:
    def __init__(self, index: Index) -> None:
        self.index = index

    def cosines(self, query: Query) -> Floats:
        return self.index.cosines(query)

    def extreme_rows(self, estimate: Floats, own_row: int, length: int) -> Ints:
        allowed = self.index.eligible & (np.arange(len(estimate)) != own_row)
        ends = (np.where(allowed, values, -np.inf) for values in (estimate, -estimate))
        return np.union1d(*(_highest(values, length) for values in ends))


class _KernelSearch(_NumpySearch):
    def __init__(self, index: Index) -> None:
        from newstide.recommend import shortlists

        self.index, self._kernels = index, shortlists
        self._cosines = np.empty(len(index.weights), np.float32)

    def cosines(self, query: Query) -> Floats:
        postings = self.index.posting_starts, self.index.posting_rows, self.index.posting_values
        self._kernels.add_postings(self._cosines, query.terms, query.values, *postings)
        return self._cosines

    def extreme_rows(self, estimate: Floats, own_row: int, length: int) -> Ints:
        rows = self._kernels.extreme_rows(estimate, self.index.eligible, own_row, length)
        return np.unique(rows[rows >= 0])


def _rank_one(
    search: _NumpySearch, query: Query, overlap: Floats, count: int, topics_alone: bool
) -> tuple[Ranked, Ranked]:
    weight = 1 if topics_alone else _TOPIC_WEIGHT
    cosines = np.zeros_like(overlap) if topics_alone else search.cosines(query)
    # The Hellinger distance is never more than a sixth below the Jensen-Shannon distance.
    # It is worked out in place, because this runs for thousands of queries.
    overlap -= _ROOT_SCALE**2
    estimate = np.sqrt(np.abs(overlap, overlap), overlap)
    estimate *= np.float32(-weight / _ROOT_SCALE)
    estimate += cosines
    length = 2 * count + (_TOPICS_ALONE_SHORTLIST if topics_alone else _SHORTLIST)
    rows = search.extreme_rows(estimate, query.own_row, length)
    distances = jensen_shannon(query.mixture, search.index.weights[rows])
    scores = (cosines[rows] + weight * (1 - distances)) / (1 if topics_alone else 1 + weight)
    order = np.argsort(-scores, kind="stable")
    near, far = (
        Ranked(rows[picks], distances[picks], scores[picks])
        for picks in (order[:count], order[count:][::-1][:count])
    )
    return near, far


def _highest(values: Floats, count: int) -> Ints:
    """Return the positions of the highest finite values. Ties go to the earlier."""
    floor, groups = np.finfo(np.float32).min, 16 * count
    if depth := len(values) // groups:
        # Each group's highest is a different value, so at least `count` reach this floor.
        peaks = values[: depth * groups].reshape(depth, groups).max(0)
        floor = max(floor, np.partition(peaks, -count)[-count])
    above = np.flatnonzero(values >= floor)
    return above[np.argsort(-values[above], kind="stable")[:count]]
