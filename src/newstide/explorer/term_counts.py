"""How many articles use each term in each period, without giving away any article's words.

The counts of a period with one article would list that article's words and phrases. So thin
periods are counted together, and a term that hardly any story uses is not published at all.
"""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.numeric.threads import blocks, thread_map

# Both count stories, since the copies of one article give its words no cover.
FEWEST_IN_A_PERIOD, FEWEST_WITH_A_TERM = 5, 2

_DIGITS = np.frombuffer(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", np.uint8
)


@dataclass(frozen=True)
class Pools:
    """Runs of thin periods that are counted as one, and the thin periods that are left over."""

    spans: list[tuple[int, int]]  # the first and last period of each run
    withheld: list[int]

    @classmethod
    def of(cls, period_of: Ints, story_of: Ints) -> Self:
        """A period with enough stories is never pooled, so its counts are always its own."""
        placed = pl.DataFrame({"period": period_of, "story": story_of})
        periods = (
            placed.filter(pl.col("period") >= 0).group_by("period").agg(pl.col("story").unique())
        )
        spans: list[tuple[int, int]] = []
        withheld: list[int] = []
        waiting: list[int] = []
        seen: set[int] = set()
        after_pool = False
        # The last entry stands for the end of time, which closes a run as a full period does.
        for period, stories in [*periods.sort("period").rows(), (-1, None)]:
            if stories is None or len(stories) >= FEWEST_IN_A_PERIOD:
                if waiting and after_pool:
                    spans[-1] = spans[-1][0], waiting[-1]
                else:
                    withheld += waiting
                waiting, seen, after_pool = [], set(), False
                continue
            waiting.append(period)
            seen.update(stories)
            if len(seen) >= FEWEST_IN_A_PERIOD:
                spans.append((waiting[0], period))
                waiting, seen, after_pool = [], set(), True
        return cls(spans, withheld)

    def counted_in(self, period_of: Ints) -> Ints:
        """The period that each article is counted in: the first of its pool, or -1 for none."""
        places = np.append(np.arange(period_of.max() + 1), -1)
        for first, last in self.spans:
            places[first : last + 1] = first
        places[self.withheld] = -1
        counted: Ints = places[period_of]
        return counted


def places(period_of: Ints, is_copy: Bools) -> Ints:
    """Where each article is counted, in one number; 0 is nowhere."""
    return np.where(period_of < 0, 0, 2 * (period_of + 1) + is_copy).astype(np.int32)


def moved(shard: Sparse, old: Ints, new: Ints, rows: int) -> Sparse:
    """How the counts change when a shard's articles move from some `places` to others.

    Counts have a column for each term, a row for the copies, and then one for each period.
    """
    cells = []
    for sign, place in [(-1, old), (1, new)]:
        counted, copies = np.flatnonzero(place), np.flatnonzero(place % 2)
        at = np.append(place[counted] // 2, np.zeros_like(copies)), np.append(counted, copies)
        signs = np.full(len(at[0]), sign, np.float32)
        cells.append(sparse.csr_matrix((signs, at), (rows, len(place))))
    used = np.ones(shard.nnz, np.float32), shard.indices, shard.indptr
    return (cells[0] + cells[1]) @ sparse.csr_matrix(used, shard.shape)


def encoded(counts: Sparse) -> list[str]:
    """Each row as a string of base-64 digits, which `decoded` in site/js/words.js reads.

    A cell is twice its distance from the cell before, plus one if its count follows, as it does
    unless it is 1. A number has five bits to a digit, lowest first; the sixth bit says "more".
    """
    parts = thread_map(
        lambda rows: _encoded(counts[rows].astype(np.int32)), blocks(counts.shape[0])
    )
    return list(chain.from_iterable(parts))


def _encoded(counts: Sparse) -> list[str]:
    firsts = counts.indptr[:-1][np.diff(counts.indptr) > 0]
    steps = np.diff(counts.indices, prepend=np.int32(0))
    steps[firsts] = counts.indices[firsts]
    several = counts.data > 1
    pairs = np.column_stack([2 * steps + several, counts.data * several])
    numbers = pairs.ravel()
    written = np.column_stack([np.ones_like(several), several]).ravel()
    lengths = written.astype(np.uint8)
    for bits in range(5, int(numbers.max(initial=0)).bit_length(), 5):
        lengths += numbers >= 1 << bits
    ends = np.cumsum(lengths, dtype=np.int64)
    digits = np.empty(ends[-1] if len(ends) else 0, np.uint8)
    at, numbers = (ends - lengths)[written], numbers[written]
    while len(numbers):
        more = numbers > 31
        digits[at] = numbers & 31 | more << 5
        at, numbers = at[more] + 1, numbers[more] >> 5
    text, cuts = _DIGITS[digits].tobytes().decode(), np.append(0, ends[1::2])[counts.indptr]
    return [text[start:end] for start, end in pairwise(cuts.tolist())]
