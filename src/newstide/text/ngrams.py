"""Kernels that find and count n-grams through a trie of integers.

Nodes 0 to n_words - 1 are single words. A longer n-gram is the edge `node * n_words + word`
from the n-gram before it, and the edges are numbered on from n_words.
"""

from typing import NamedTuple

import numpy as np

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.text.hashing import EMPTY, HASH_START, find_slot, mix, table_size

NO_WORD, LINK = -1, -2


class Trie(NamedTuple):
    n_words: int
    word_of_form: Ints  # a word's number, NO_WORD or LINK
    edges: Ints  # a hash table
    children: Ints  # the node that the edge in the same slot leads to


def make_trie(n_words: int, word_of_form: Ints, edges: Ints) -> Trie:
    return Trie(n_words, word_of_form, *_hash_edges(edges, n_words))


@kernel
def _hash_edges(edges: Ints, first_node: int) -> tuple[Ints, Ints]:
    table = np.full(table_size(2 * len(edges)), EMPTY, np.int64)
    children = np.full(len(table), -1, np.int32)
    for number in range(len(edges)):
        slot = find_slot(table, edges[number])
        table[slot], children[slot] = edges[number], first_node + number
    return table, children


@kernel
def _following(words: Ints, at: int) -> int:
    """Return the position of a phrase's next word, skipping one linking word such as "of"."""
    return at + 1 + int(words[at + 1] == LINK)


@kernel
def distinct_edges(forms: Ints, offsets: Ints, trie: Trie, length: int) -> Ints:
    """List, once per text, each n-gram of `length` words that extends an n-gram of the trie."""
    n_words, word_of_form, edges, children = trie
    words = word_of_form[forms]
    found = np.empty(len(words), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        seen = np.full(table_size(2 * (offsets[text + 1] - offsets[text])), EMPTY, np.int64)
        for start in range(offsets[text], offsets[text + 1]):
            at = start
            edge = np.int64(words[at])
            for step in range(1, length):
                if edge < 0:
                    break
                node = edge if step == 1 else children[find_slot(edges, int(edge))]
                at = _following(words, at)
                edge = node * n_words + words[at] if min(node, words[at]) >= 0 else np.int64(-1)
            if edge >= 0:
                slot = find_slot(seen, int(edge))
                found[count] = edge
                count += seen[slot] == EMPTY
                seen[slot] = edge
    return found[:count].copy()


@kernel
def frequent(ordered: Ints, least: int) -> tuple[Ints, Ints]:
    """Return the values of a sorted array that occur at least `least` times, and their counts."""
    values = np.empty(len(ordered) // least, np.int64)
    counts = np.empty(len(values), np.int64)
    found, start = 0, 0
    for stop in range(1, len(ordered) + 1):
        if stop == len(ordered) or ordered[stop] != ordered[start]:
            if stop - start >= least:
                values[found], counts[found] = ordered[start], stop - start
                found += 1
            start = stop
    return values[:found], counts[:found]


@kernel
def occurrences(
    forms: Ints, offsets: Ints, trie: Trie, column_of_node: Ints, longest: int
) -> tuple[Ints, Ints]:
    """List every use of a term, packed as `text << 32 | column` and `start << 8 | length`."""
    n_words, word_of_form, edges, children = trie
    words = word_of_form[forms]
    cells = np.empty(longest * len(words), np.int64)
    spans = np.empty(len(cells), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        for start in range(offsets[text], offsets[text + 1]):
            at, node = start, words[start]
            while node >= 0:
                if column_of_node[node] >= 0:
                    cells[count] = text << 32 | column_of_node[node]
                    spans[count] = start << 8 | (at - start + 1)
                    count += 1
                at = _following(words, at)
                if words[at] < 0:
                    break
                node = children[find_slot(edges, node * n_words + words[at])]
    return cells[:count], spans[:count]


@kernel
def spellings(forms: Ints, cases: Ints, cells: Ints, spans: Ints, width: int) -> Ints:
    """Return a row for each way that a term is written: its column, count and word forms.

    The last `width` numbers are the sums of its words' `cases`.
    """
    table = np.full(table_size(len(cells)), EMPTY, np.int64)
    row_of_slot = np.empty(len(table), np.int32)
    rows = np.empty((len(cells), 2 + 2 * width), np.int32)
    count = 0
    for use in range(len(cells)):
        start, length = spans[use] >> 8, spans[use] & 255
        key = HASH_START
        for at in range(start, start + length):
            key = mix(key, forms[at])
        slot = find_slot(table, key)
        if table[slot] == EMPTY:
            table[slot], row_of_slot[slot] = key, count
            rows[count, 0], rows[count, 1] = cells[use] & 0xFFFFFFFF, 0
            for at in range(width):
                rows[count, 2 + at] = forms[start + at] if at < length else 0
                rows[count, 2 + width + at] = 0
            count += 1
        row = row_of_slot[slot]
        rows[row, 1] += 1
        for at in range(length):
            rows[row, 2 + width + at] += cases[start + at]
    return rows[:count].copy()
