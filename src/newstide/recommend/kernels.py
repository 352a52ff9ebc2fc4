"""Sparse products for the many queries of a site. Each sparse matrix comes as its three arrays.

Indices are made unsigned, so that no test for a negative one is compiled in.
"""

import numpy as np

from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.kernels import kernel, summing_kernel


@kernel
def add_postings(
    starts: Ints,
    terms: Ints,
    values: Floats,
    posting_starts: Ints,
    postings: Ints,
    sums: Floats,
) -> None:
    """Add each query's product with an inverted index, whose rows are its columns and values."""
    for query in range(len(sums)):
        for at in range(starts[query], starts[query + 1]):
            first, last, value = (
                posting_starts[terms[at]],
                posting_starts[terms[at] + 1],
                values[at],
            )
            for place in range(np.uint64(first), np.uint64(last)):
                sums[query, postings[0, place]] += value * np.float32(postings[1, place])


@summing_kernel
def largest_sums(
    first: int,
    starts: Ints,
    terms: Ints,
    values: Floats,
    posting_starts: Ints,
    posting_rows: Ints,
    posted: Floats,
    sums: Floats,
    touched: Ints,
    best_rows: Ints,
    best_sums: Floats,
) -> None:
    """Keep each query's largest sums over an inverted index. `sums` must be zero, and stays so."""
    last = best_sums.shape[1] - 1
    for query in range(len(best_sums)):
        count = 0
        for at in range(starts[query], starts[query + 1]):
            term, value = terms[at], values[at]
            for place in range(
                np.uint64(posting_starts[term]), np.uint64(posting_starts[term + 1])
            ):
                touched[np.uint64(count)] = row = np.uint32(posting_rows[place])
                count += (sums[row] == 0) & (count < len(sums))
                sums[row] += value * posted[place]
        sums[first + query] = 0
        rows, best = best_rows[query], best_sums[query]
        for at in range(count):
            row = touched[at]
            total, sums[row] = sums[row], 0
            if total > best[last]:
                rank = last
                while rank and best[rank - 1] < total:
                    rows[rank], best[rank] = rows[rank - 1], best[rank - 1]
                    rank -= 1
                rows[rank], best[rank] = row, total


@summing_kernel
def dots(
    first: int,
    last: int,
    pair_starts: Ints,
    others: Ints,
    starts: Ints,
    terms: Ints,
    values: Floats,
    dense: Floats,
    products: Floats,
) -> None:
    """Multiply rows by the `others` that they are paired with. `dense` is zero, and stays so."""
    for row in range(first, last):
        for at in range(starts[row], starts[row + 1]):
            dense[terms[at]] = values[at]
        for pair in range(pair_starts[row], pair_starts[row + 1]):
            other, total = others[pair], np.float32(0)
            for place in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
                total += dense[np.uint32(terms[place])] * values[place]
            products[pair] = total
        for at in range(starts[row], starts[row + 1]):
            dense[terms[at]] = 0
