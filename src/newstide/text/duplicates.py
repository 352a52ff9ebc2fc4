"""Exact and near duplicates, by one-permutation MinHash over shingles of four words."""

import numpy as np

from newstide.numeric.arrays import Bools, Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import thread_map
from newstide.text.chunks import encode
from newstide.text.hashing import EMPTY, HASH_START, find_slot, mix, table_size
from newstide.text.tokens import Texts, batched

SHORT_WORDS, SHORT_DAYS = 100, 3
SHARED = 0.65  # the least Jaccard overlap of two duplicates' shingles

BINS = 128
_SHINGLE, _BAND, _CANDIDATES = 4, 4, 4
_UNFILLED = 0xFFFFFFFF


def signatures(texts: Texts) -> Ints:
    """Return MinHash signatures, (texts, bins), which ignore case and punctuation."""
    folded = np.arange(256, dtype=np.uint8)
    folded[:128] = [ord(c.lower()) if c.isalnum() else 0 for c in map(chr, range(128))]
    return np.concatenate(
        thread_map(lambda batch: _minhash(*encode(batch), folded), batched(texts))
    )


def originals(hashes: Ints, days: Ints, words: Ints) -> Ints:
    """For texts in date order, return the position of the earliest that each repeats, or its own.

    A short text repeats only one that is a few days older at most, so a recurring column is kept.
    """
    earlier = np.stack(
        thread_map(lambda start: _earlier_with_band(hashes, start), range(0, BINS, _BAND)), 1
    )
    return _link(hashes, earlier, days, words < SHORT_WORDS)


@kernel
def _minhash(data: Ints, starts: Ints, folded: Ints) -> Ints:
    hashes = np.full((len(starts) - 1, BINS), _UNFILLED, np.uint32)
    for text in range(len(starts) - 1):
        at, words, shingle = starts[text], 0, 0
        one_back = two_back = three_back = 0
        while at < starts[text + 1]:
            word, first = HASH_START, at
            # Curly quotes and dashes begin with the bytes E2 80. Each Chinese character is a word.
            while folded[data[at]] and not (data[at] == 0xE2 and data[at + 1] == 0x80):
                word = mix(word, folded[data[at]])
                at += 1
                if 0xE3 <= data[at] <= 0xE9:
                    break
            if at == first:
                at += 3 if data[at] == 0xE2 else 1
                continue
            shingle = mix(mix(mix(mix(HASH_START, three_back), two_back), one_back), word)
            three_back, two_back, one_back = two_back, one_back, word
            words += 1
            if words >= _SHINGLE:
                hashes[text, shingle % BINS] = min(hashes[text, shingle % BINS], shingle >> 32)
        if 0 < words < _SHINGLE:
            hashes[text, shingle % BINS] = shingle >> 32
    return hashes


@kernel
def _earlier_with_band(hashes: Ints, start: int) -> Ints:
    """For each text, find the latest earlier one that agrees on a band of bins, or -1."""
    earlier = np.full(len(hashes), -1, np.int32)
    table = np.full(table_size(len(hashes)), EMPTY, np.int64)
    last = np.full(len(table), -1, np.int32)
    for text in range(len(hashes)):
        key, filled = HASH_START, False
        for value in hashes[text, start : start + _BAND]:
            key, filled = mix(key, value), filled or value != _UNFILLED
        if filled:
            slot = find_slot(table, key)
            earlier[text] = last[slot]
            table[slot], last[slot] = key, text
    return earlier


@kernel
def _overlap(one: Ints, other: Ints) -> float:
    filled = same = 0
    for at in range(len(one)):
        filled += min(one[at], other[at]) != _UNFILLED
        same += (one[at] == other[at]) & (one[at] != _UNFILLED)
    return same / filled


@kernel
def _link(hashes: Ints, earlier: Ints, days: Ints, short: Bools) -> Ints:
    original = np.arange(len(hashes))
    for text in range(len(hashes)):
        for band in range(earlier.shape[1]):
            candidate = earlier[text, band]
            for _ in range(_CANDIDATES):
                if candidate < 0:
                    break
                kept = original[candidate]
                near = days[text] - days[kept] <= SHORT_DAYS or not (short[text] or short[kept])
                if (
                    kept < original[text]
                    and near
                    and _overlap(hashes[text], hashes[kept]) >= SHARED
                ):
                    original[text] = kept
                candidate = earlier[candidate, band]
    return original
