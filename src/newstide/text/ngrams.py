"""Kernels that find and count n-grams through a trie of integers.

Nodes 0 to n_words - 1 are single words. A longer n-gram is the edge `node * n_words + word`
from the n-gram before it, and the edges are numbered on from n_words.
"""

from typing import NamedTuple

import numpy as np

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.text.hashing import EMPTY, empty_table, find_slot

NO_WORD, LINK = -1, -2  # what a batch's `words` hold where they have no word's number


class Trie(NamedTuple):
    n_words: int
    edges: Ints  # a hash table
    children: Ints  # the node that the edge in the same slot leads to, or -1


def make_trie(n_words: int, edges: Ints) -> Trie:
    table = empty_table(2 * len(edges))
    children = np.full(len(table), -1, np.int32)
    _hash_edges(edges, n_words, table, children)
    return Trie(n_words, table, children)


def distinct_edges(words: Ints, offsets: Ints, trie: Trie, length: int) -> Ints:
    """List, once per text, each n-gram of `length` words that extends an n-gram of the trie."""
    longest = np.diff(offsets).max(initial=0)
    found, uses = np.empty(len(words), np.int64), np.empty(longest, np.int64)
    return found[
        : _distinct_edges(words, offsets, *trie, length, uses, empty_table(2 * longest), found)
    ]


def frequent(ordered: Ints, least: int) -> tuple[Ints, Ints]:
    """Return the values of a sorted array that occur at least `least` times, and their counts."""
    values, counts = np.empty((2, len(ordered) // least + 1), np.int64)
    found = _frequent(ordered, least, values, counts)
    return values[:found], counts[:found]


def occurrences(
    words: Ints, offsets: Ints, trie: Trie, column_of_node: Ints, longest: int
) -> tuple[Ints, Ints]:
    """List every use of a term, packed as `text << 32 | column` and `start << 8 | length`."""
    cells, spans = (np.empty(longest * len(words) + 1, np.int64) for _ in range(2))
    count = _occurrences(words, offsets, *trie, column_of_node, cells, spans)
    return cells[:count], spans[:count]


class SpellingTally:
    """Has a row for each way that a term is written: its column, count and `width` word forms.

    The last `width` numbers are the sums of its words' `cases`. Most uses are of single words, so
    the first rows are those of the `forms`, and need no search.
    """

    def __init__(self, terms: int, forms: int, width: int) -> None:
        self._terms, self._width, self._count = terms, width, forms
        self._links = np.zeros(terms + forms, np.int32)
        self._rows = np.zeros((forms, 2 + 2 * width), np.int32)

    @property
    def rows(self) -> Ints:
        rows = self._rows[: self._count]
        return rows.compress(rows[:, 1] > 0, 0)

    def add(self, forms: Ints, cases: Ints, cells: Ints, spans: Ints) -> None:
        """`cells` and `spans` are the `occurrences` in a batch with these `forms` and `cases`."""
        if (most := self._count + len(cells)) > len(self._rows):
            rows, links = self._rows[: self._count], self._links[: self._terms + self._count]
            # Only the part that is filled takes any memory.
            self._rows = np.zeros((2 * most, rows.shape[1]), np.int32)
            self._links = np.zeros(self._terms + 2 * most, np.int32)
            self._rows[: len(rows)], self._links[: len(links)] = rows, links
        tally = self._terms, self._width, self._count, self._links, self._rows
        self._count = _spellings(forms, cases, cells, spans, *tally)


@kernel
def _hash_edges(edges: Ints, first_node: int, table: Ints, children: Ints) -> None:
    for number in range(len(edges)):
        slot = find_slot(table, edges[number])
        table[slot], children[slot] = edges[number], first_node + number


@kernel
def _distinct_edges(
    words: Ints,
    offsets: Ints,
    n_words: int,
    edges: Ints,
    children: Ints,
    length: int,
    uses: Ints,
    table: Ints,
    found: Ints,
) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        size = 16
        while size < 4 * (offsets[text + 1] - offsets[text]):
            size *= 2
        seen, stop = table[:size], 0
        for place in range(size):
            seen[place] = EMPTY
        for start in range(offsets[text], offsets[text + 1]):
            at, edge = start, np.int64(words[start])
            for step in range(1, length):
                if step > 1 and edge >= 0:
                    edge = np.int64(children[find_slot(edges, edge)])
                if edge < 0:
                    break
                at += 1 + (words[at + 1] == LINK)  # a phrase goes on past one word such as "of"
                edge = edge * n_words + words[at] if words[at] >= 0 else np.int64(-1)
            uses[stop] = edge
            stop += int(edge >= 0)
        for place in range(stop):
            key = uses[place]
            slot = find_slot(seen, key)
            found[count] = key
            count += seen[slot] == EMPTY
            seen[slot] = key
    return count


@kernel
def _frequent(ordered: Ints, least: int, values: Ints, counts: Ints) -> int:
    found, run = 0, 0
    for at in range(len(ordered)):
        run += 1
        values[found], counts[found] = ordered[at], run
        is_last = at + 1 == len(ordered) or ordered[at + 1] != ordered[at]
        found += is_last & (run >= least)
        run *= not is_last
    return found


@kernel
def _occurrences(
    words: Ints,
    offsets: Ints,
    n_words: int,
    edges: Ints,
    children: Ints,
    column_of_node: Ints,
    cells: Ints,
    spans: Ints,
) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        for start in range(offsets[text], offsets[text + 1]):
            at, node = start, words[start]
            while node >= 0:
                cells[count] = text << 32 | column_of_node[node]
                spans[count] = start << 8 | (at - start + 1)
                count += column_of_node[node] >= 0
                at += 1 + (words[at + 1] == LINK)
                if words[at] < 0:
                    break
                node = children[find_slot(edges, node * n_words + words[at])]
    return count


@kernel
def _spellings(
    forms: Ints,
    cases: Ints,
    cells: Ints,
    spans: Ints,
    terms: int,
    width: int,
    count: int,
    links: Ints,
    rows: Ints,
) -> int:
    """`links` holds each term's first row, and then for each row the same term's next.

    They count from 1, so that 0 ends a chain. The new `count` of rows is returned.
    """
    for use in range(len(cells)):
        start, length, column = spans[use] >> 8, spans[use] & 255, cells[use] & 0xFFFFFFFF
        if length == 1:
            form = np.uint32(forms[start])
            rows[form, 0], rows[form, 2] = column, form
            rows[form, 1] += 1
            rows[form, 2 + width] += cases[start]
            continue
        link = column
        while links[link]:
            known = links[link] - 1
            differs = length < width and rows[known, 2 + length] != 0
            for at in range(length):
                differs |= rows[known, 2 + at] != forms[start + at]
            if not differs:
                break
            link = terms + known
        if not links[link]:
            links[link], rows[count, 0] = count + 1, column
            for at in range(length):
                rows[count, 2 + at] = forms[start + at]
            count += 1
        row = links[link] - 1
        rows[row, 1] += 1
        for at in range(length):
            rows[row, 2 + width + at] += cases[start + at]
    return count
