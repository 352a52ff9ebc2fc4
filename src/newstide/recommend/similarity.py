"""The articles most and least like given ones, by a scan of all. No kernel, so it starts fast.

A cheap estimate over every article draws up a shortlist, and the exact measure ranks it.
"""

from typing import NamedTuple

import numpy as np

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.threads import blocks, thread_map
from newstide.recommend.index import Index, Queries

TOPIC_WEIGHT = 0.2
_SHORTLIST, _TOPICS_ALONE_SHORTLIST = 40, 1000
_AT_ONCE = 256
_SCALE = 2**30  # makes an estimate a 32-bit integer
_ROW, _BARRED = 2**32 - 1, 2**63 - 1  # a sort key's lower half, and the key that comes last


class Ranked(NamedTuple):
    """Each array has a row for each query. A list that is short is padded with row -1."""

    rows: Ints
    distances: Floats  # Jensen-Shannon
    scores: Floats  # what they are ranked by; higher is more alike


class Pairs(NamedTuple):
    queries: Ints
    rows: Ints
    scores: Floats


class Found(NamedTuple):
    similar: Ranked
    dissimilar: Ranked
    above_floors: Pairs


def jensen_shannon(mixtures: Sparse, queries: Ints, others: Sparse) -> Floats:
    """The distance from each row of `others` to the row of `mixtures` that `queries` names.

    It is 0 if they are the same, and 1 if they share no topic.
    """
    pair = np.repeat(np.arange(len(queries)), np.diff(others.indptr))
    dense, totals = mixtures.toarray(), np.bincount(pair, others.data, len(queries))
    p = dense[queries[pair], others.indices]
    pair, p, q = (values[held] for held in [p > 0] for values in (pair, p, others.data))
    p, q = p / dense.sum(1, dtype=float)[queries[pair]], q / totals[pair]
    shared = np.bincount(pair, p * np.log1p(q / p) + q * np.log1p(p / q), len(queries))
    # Rounding takes nearly equal mixtures just below zero.
    distances: Floats = np.sqrt(np.clip(1 - shared / np.log(4), 0, 1))
    return distances


def blend(cosines: Floats, distances: Floats) -> Floats:
    return (cosines + TOPIC_WEIGHT * (1 - distances)) / (1 + TOPIC_WEIGHT)


def hellinger(mixtures: Sparse, others: Sparse) -> Floats:
    """Every pair's distance. It is less than a sixth below the Jensen-Shannon distance."""
    used = np.unique(mixtures.indices)
    overlap = mixtures[:, used].sqrt() @ others[:, used].sqrt().T.toarray(order="C")
    overlap -= 1
    distances: Floats = np.sqrt(np.abs(overlap, overlap), overlap)
    return distances


def rank(
    index: Index,
    queries: Queries,
    count: int,
    topics_alone: bool = False,
    floors: Floats | None = None,
) -> Found:
    """Find the most and the least similar articles for each query. Ties go to the earlier.

    With `floors`, also find every pair whose score is above that of its article.
    """

    def rank_block(block: slice) -> Found:
        asked = Queries(*(part[block] for part in queries))
        found = _rank_block(index, asked, count, topics_alone, floors)
        found.above_floors.queries[:] += block.start
        return found

    similar, dissimilar, above = zip(
        *thread_map(rank_block, blocks(len(queries.own_rows), _AT_ONCE)), strict=True
    )
    return Found(
        Ranked(*map(np.concatenate, zip(*similar, strict=True))),
        Ranked(*map(np.concatenate, zip(*dissimilar, strict=True))),
        Pairs(*map(np.concatenate, zip(*above, strict=True))),
    )


def _rank_block(
    index: Index, queries: Queries, count: int, topics_alone: bool, floors: Floats | None
) -> Found:
    length = 2 * count + (_TOPICS_ALONE_SHORTLIST if topics_alone else _SHORTLIST)
    near, far = (_Shortlist(length, index.eligible, queries.own_rows) for _ in range(2))
    above = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
    for rows, postings in index.shards:
        estimate = hellinger(queries.mixtures, index.weights[rows])
        cosines = np.zeros_like(estimate) if topics_alone else postings.cosines(queries.keywords)
        # This is `blend`, less a constant and before its division, worked out in place.
        estimate *= np.float32(-TOPIC_WEIGHT)
        estimate += cosines
        if floors is not None:
            least = (floors[rows] * (1 + TOPIC_WEIGHT) - TOPIC_WEIGHT - 1e-3).astype(np.float32)
            query, column = np.divmod(np.flatnonzero(estimate > least), len(rows))
            above.append((query, rows[column], cosines[query, column]))
        estimate *= np.float32(_SCALE)
        scaled = estimate.astype(np.int32)
        far.add(scaled, rows, cosines)
        near.add(np.negative(scaled, scaled), rows, cosines)

    def ranked(shortlist: _Shortlist, sign: int, taken: Ints) -> Ranked:
        rows, cosines = shortlist.result()
        rows[(rows[:, :, None] == taken[:, None]).any(2)] = -1
        query = np.repeat(np.arange(len(rows)), rows.shape[1])
        distances = jensen_shannon(queries.mixtures, query, index.weights[rows.ravel()])
        distances = distances.reshape(rows.shape)
        scores = 1 - distances if topics_alone else blend(cosines, distances)
        order = np.lexsort((rows, sign * scores, rows < 0))[:, :count]
        best = np.arange(len(rows))[:, None], order
        return Ranked(rows[best], distances[best], scores[best])

    similar = ranked(near, -1, np.empty((len(queries.own_rows), 0), int))
    query, row, cosines = map(np.concatenate, zip(*above, strict=True))
    scores = blend(cosines, jensen_shannon(queries.mixtures, query, index.weights[row]))
    return Found(similar, ranked(far, 1, similar.rows), Pairs(query, row, scores))


class _Shortlist:
    """The articles with the lowest values so far, for each query.

    A value and its row make one sort key, so that ties fall alike however the shards lie.
    """

    def __init__(self, length: int, eligible: Bools, own_rows: Ints) -> None:
        self._eligible, self._own_rows = eligible, own_rows[:, None]
        self._keys = np.full((len(own_rows), min(length, len(eligible))), _BARRED)  # ascending
        self._cosines = np.zeros(self._keys.shape, np.float32)

    def add(self, values: Ints, rows: Ints, cosines: Floats) -> None:
        """`values` and `cosines` are (queries, articles), and the articles' `rows` ascend."""
        # After the first few shards, hardly any article beats the last of a list.
        last, length = self._keys[:, -1:], self._keys.shape[1]
        highest = ((last - rows[0]) >> 32).astype(np.int32)
        passes = values <= highest
        columns = np.flatnonzero(passes.any(0) & self._eligible[rows])
        if not len(columns):
            return
        keys = values.take(columns, 1).astype(np.int64)
        keys <<= 32
        keys |= columns  # which are in the order of their rows
        keys[rows[columns] == self._own_rows] = _BARRED
        most = min(length, int(passes.take(columns, 1).sum(1, np.int32).max()))
        if len(columns) > most:
            keys.partition(most)
        keys, query = keys[:, :most], np.arange(len(keys))[:, None]
        places = np.where(keys == _BARRED, 0, keys & _ROW)
        keys = np.hstack(
            [self._keys, np.where(keys == _BARRED, keys, keys - places + rows[places])]
        )
        best = query, np.argsort(keys, kind="stable")[:, :length]
        self._keys = keys[best]
        self._cosines = np.hstack([self._cosines, cosines[query, places]])[best]

    def result(self) -> tuple[Ints, Floats]:
        return np.where(self._keys == _BARRED, -1, self._keys & _ROW), self._cosines
