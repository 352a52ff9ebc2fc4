"""Kernels that make the shortlists of `similarity`, for the thousands of queries of a site."""

import numpy as np

from newstide.numeric.arrays import Bools, Floats, Ints
from newstide.numeric.kernels import kernel

_RUN = 64  # values that are tested together, since most runs have none for either list


@kernel
def add_postings(
    cosines: Floats, terms: Ints, values: Floats, starts: Ints, rows: Ints, posted: Floats
) -> None:
    """Fill `cosines` with a query's keyword similarity to each article, by an inverted index."""
    cosines[:] = 0
    for at in range(len(terms)):
        first, last, value = starts[terms[at]], starts[terms[at] + 1], values[at]
        # Unsigned, so that no test for a negative index is compiled in.
        for place in range(np.uint64(first), np.uint64(last)):
            cosines[np.uint32(rows[place])] += value * posted[place]


@kernel
def extreme_rows(estimate: Floats, eligible: Bools, own_row: int, length: int) -> Ints:
    """Return the rows of the highest and of the lowest values, padded with -1.

    Ties go to the earlier row.
    """
    rows = np.full((2, length), -1, np.int64)
    best = np.full((2, length), -np.inf, np.float32)
    for start in range(0, len(estimate), _RUN):
        run, floor, ceiling = estimate[start : start + _RUN], best[0, -1], -best[1, -1]
        outside = 0
        for at in range(len(run)):
            outside += (run[at] > floor) | (run[at] < ceiling)
        for row in range(start, start + len(run) if outside else start):
            for end in range(2):
                value = -estimate[row] if end else estimate[row]
                if value > best[end, -1] and eligible[row] and row != own_row:
                    place = length - 1
                    while place and best[end, place - 1] < value:
                        best[end, place] = best[end, place - 1]
                        rows[end, place] = rows[end, place - 1]
                        place -= 1
                    best[end, place], rows[end, place] = value, row
    return rows
