"""LDA's kernels: share each count out among the topics.

Dense operands are padded (see `simd`). Non-zeros are taken a few at a time, step by step, so that
the processor never waits for one's sum before it starts on the next.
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
    picks: Ints,
    counts: Floats,
    own: Floats,
    other: Floats,
    topics: Floats,
    out: Floats,
    scratch: Floats,
) -> None:
    """One CVB0 step for some rows of a CSR matrix: texts against terms, or terms against texts.

    `own` and `other` are expected topic counts plus their priors, and `out` gets the new counts.
    A token's shares are (own - s)(other - s) / size, where s is its own part in those counts.
    CVB0 stores s for every non-zero; here it is estimated by the same formula with s = 0.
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
                scales[at] = np.float32(1) / dot(scratch, _SCALED, other, picks[first + at])
            for at in range(size):
                pick, sums, scale = picks[first + at], broadcast(0), broadcast(scales[at])
                coming = picks[min(first + at + _GROUP, len(picks) - 1)]
                for j in range(0, width, LANES):
                    prefetch(other, coming, j)
                    theirs = load(other, pick, j)
                    itself = multiply(multiply(load(scratch, _SCALED, j), theirs), scale)
                    mine = maximum(subtract(load(own, row, j), itself), load(topics, OWN_PRIOR, j))
                    theirs = maximum(subtract(theirs, itself), load(topics, OTHER_PRIOR, j))
                    shares = multiply(multiply(mine, load(topics, INVERSE_SIZE, j)), theirs)
                    store(scratch, at, j, shares)
                    sums = add(sums, shares)
                scales[at] = counts[first + at] / sum_lanes(sums)
            add_combination(out, row, scratch, order[:size], scales[:size], 0, width)


@kernel
def look_ahead(new: Floats, counts: Floats, ahead: Floats, prior: Floats, momentum: float) -> float:
    """Take the new counts, and go on past them. Returns how many tokens changed topic."""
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
    starts: Ints, picks: Ints, counts: Floats, basis: Floats, topics: Floats, out: Floats
) -> None:
    """Each text's expected topic counts under fixed topics, by expectation maximisation.

    `basis` times the inverse sizes is each term's probability in each topic.
    """
    width = out.shape[1]
    scaled, pull = np.empty((1, width), np.float32), np.empty((1, width), np.float32)
    for row in range(len(out)):
        terms, uses = picks[starts[row] : starts[row + 1]], counts[starts[row] : starts[row + 1]]
        scales, tokens = np.empty(len(terms), np.float32), uses.sum()
        out[row] = tokens / np.count_nonzero(topics[INVERSE_SIZE])
        for _ in range(_FOLD_STEPS):
            for j in range(0, width, LANES):
                mixture = add(load(out, row, j), load(topics, OWN_PRIOR, j))
                store(scaled, 0, j, multiply(mixture, load(topics, INVERSE_SIZE, j)))
                store(pull, 0, j, broadcast(0))
            for at in range(len(terms)):
                scales[at] = uses[at] / dot(scaled, 0, basis, terms[at])
            add_combination(pull, 0, basis, terms, scales, 0, width)
            changes = broadcast(0)
            for j in range(0, width, LANES):
                new = multiply(load(scaled, 0, j), load(pull, 0, j))
                changes = add(changes, maximum(subtract(new, load(out, row, j)), broadcast(0)))
                store(out, row, j, new)
            if sum_lanes(changes) <= _FOLD_TOLERANCE * tokens:
                break


@kernel
def log_likelihood(starts: Ints, picks: Ints, counts: Floats, left: Floats, right: Floats) -> float:
    """Of the counts, if left @ right.T holds their probabilities."""
    summed = 0.0
    for row in range(len(left)):
        for at in range(starts[row], starts[row + 1]):
            summed += counts[at] * np.log(dot(left, row, right, picks[at]))
    return summed
