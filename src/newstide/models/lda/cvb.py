"""LDA's kernels, which divide each count among the topics.

Dense operands are padded (see `simd`). Non-zeros are processed in groups, one stage at a time, so
that the processor can work on several independent sums at once.
"""

from typing import Any

import numpy as np

from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.products import add_combination
from newstide.numeric.simd import (
    LANES,
    add,
    broadcast,
    load,
    maximum,
    multiply,
    prefetch,
    store,
    subtract,
    sum_lanes,
)

_GROUP = 16
SCRATCH_ROWS = _GROUP + 1
_SCALED = _GROUP
OWN_PRIOR, OTHER_PRIOR, INVERSE_SIZE = range(3)  # the rows of `topics`
_FOLD_STEPS, _FOLD_TOLERANCE = 200, 3e-4


@kernel
def dot(left: Floats, row: int, right: Floats, other_row: int) -> Any:
    sums = broadcast(0)
    for j in range(0, left.shape[1], LANES):
        sums = add(sums, multiply(load(left, row, j), load(right, other_row, j)))
    return sum_lanes(sums)


@kernel
def recount(
    starts: Ints,
    indices: Ints,
    counts: Floats,
    own: Floats,
    other: Floats,
    topics: Floats,
    out: Floats,
    scratch: Floats,
) -> None:
    """Take one CVB0 step for some rows of a CSR matrix, which may be texts or terms.

    `own` and `other` are the expected topic counts of the rows and of the columns, plus their
    priors, and `out` gets the new counts. A token's shares are (own - s)(other - s) / size, where s
    is its own part in those counts. CVB0 stores s for every non-zero; here it is estimated by the
    same formula with s = 0.
    """
    width = own.shape[1]
    scales, order = np.empty(_GROUP, np.float32), np.arange(_GROUP).astype(np.int32)
    for row in range(len(own)):
        for j in range(0, width, LANES):
            store(scratch, _SCALED, j, multiply(load(own, row, j), load(topics, INVERSE_SIZE, j)))
            store(out, row, j, broadcast(0))
        for first in range(starts[row], starts[row + 1], _GROUP):
            size = min(_GROUP, starts[row + 1] - first)
            for at in range(size):
                scales[at] = np.float32(1) / dot(scratch, _SCALED, other, indices[first + at])
            for at in range(size):
                column, sums, scale = indices[first + at], broadcast(0), broadcast(scales[at])
                upcoming = indices[min(first + at + _GROUP, len(indices) - 1)]
                for j in range(0, width, LANES):
                    prefetch(other, upcoming, j)
                    theirs = load(other, column, j)
                    itself = multiply(multiply(load(scratch, _SCALED, j), theirs), scale)
                    mine = maximum(subtract(load(own, row, j), itself), load(topics, OWN_PRIOR, j))
                    theirs = maximum(subtract(theirs, itself), load(topics, OTHER_PRIOR, j))
                    shares = multiply(multiply(mine, load(topics, INVERSE_SIZE, j)), theirs)
                    store(scratch, at, j, shares)
                    sums = add(sums, shares)
                scales[at] = counts[first + at] / sum_lanes(sums)
            add_combination(out, row, scratch, order[:size], scales[:size], 0, width)


@kernel
def extrapolate(
    new: Floats, counts: Floats, ahead: Floats, prior: Floats, momentum: float
) -> float:
    """Store the new counts, and extrapolate them into `ahead`. Return how many tokens moved."""
    moved = 0.0
    for row in range(len(new)):
        changes = broadcast(0)
        for j in range(0, new.shape[1], LANES):
            # The floor keeps products clear of denormal numbers, which are slow.
            now = maximum(load(new, row, j), broadcast(1e-12))
            step = subtract(now, load(counts, row, j))
            beyond = maximum(
                add(now, multiply(step, broadcast(momentum))), multiply(now, broadcast(0.3))
            )
            store(counts, row, j, now)
            store(ahead, row, j, add(beyond, load(prior, OWN_PRIOR, j)))
            changes = add(changes, maximum(step, broadcast(0)))
        moved += sum_lanes(changes)
    return moved


@kernel
def fold_in(
    starts: Ints, indices: Ints, counts: Floats, basis: Floats, topics: Floats, out: Floats
) -> None:
    """Estimate each text's topic counts under fixed topics, by expectation maximisation.

    `basis` times the inverse sizes is each term's probability in each topic.
    """
    width = out.shape[1]
    scaled, gradient = np.empty((1, width), np.float32), np.empty((1, width), np.float32)
    for row in range(len(out)):
        terms, uses = indices[starts[row] : starts[row + 1]], counts[starts[row] : starts[row + 1]]
        scales, tokens = np.empty(len(terms), np.float32), uses.sum()
        out[row] = tokens / np.count_nonzero(topics[INVERSE_SIZE])
        for _ in range(_FOLD_STEPS):
            for j in range(0, width, LANES):
                mixture = add(load(out, row, j), load(topics, OWN_PRIOR, j))
                store(scaled, 0, j, multiply(mixture, load(topics, INVERSE_SIZE, j)))
                store(gradient, 0, j, broadcast(0))
            for at in range(len(terms)):
                scales[at] = uses[at] / dot(scaled, 0, basis, terms[at])
            add_combination(gradient, 0, basis, terms, scales, 0, width)
            changes = broadcast(0)
            for j in range(0, width, LANES):
                new = multiply(load(scaled, 0, j), load(gradient, 0, j))
                changes = add(changes, maximum(subtract(new, load(out, row, j)), broadcast(0)))
                store(out, row, j, new)
            if sum_lanes(changes) <= _FOLD_TOLERANCE * tokens:
                break


@kernel
def log_likelihood(
    starts: Ints, indices: Ints, counts: Floats, left: Floats, right: Floats
) -> float:
    """Return the log-likelihood of the counts under the probabilities `left @ right.T`."""
    summed = 0.0
    for row in range(len(left)):
        for at in range(starts[row], starts[row + 1]):
            summed += counts[at] * np.log(dot(left, row, right, indices[at]))
    return summed
