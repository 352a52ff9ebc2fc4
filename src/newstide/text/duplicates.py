"""Exact and near duplicates, by one-permutation MinHash over shingles of four words."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from newstide.numeric.arrays import Bools, Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import streamed_map, thread_map
from newstide.text.chunks import encode
from newstide.text.hashing import EMPTY, HASH_START, empty_table, find_slot, mix
from newstide.text.tokens import Texts, batched

SHORT_WORDS, SHORT_DAYS = 100, 3
SHARED = 0.65  # the least Jaccard overlap of two duplicates' shingles

BINS = 128
_SHINGLE, _BAND, _CANDIDATES = 4, 4, 4
_UNFILLED = 0xFFFFFFFF
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


def signatures(texts: Texts) -> Ints:
    """Return MinHash signatures, (texts, bins), which ignore case and punctuation."""
    folded = np.arange(256, dtype=np.uint8)
    folded[:128] = [ord(c.lower()) if c.isalnum() else 0 for c in map(chr, range(128))]

    def of_batch(batch: pl.Series) -> Ints:
        data, starts = encode(batch)
        hashes = np.full((len(batch), BINS), _UNFILLED, np.uint32)
        words = np.zeros(_SHINGLE + np.diff(starts).max(), np.int64)
        _minhash(data, starts, folded, words, hashes)
        return hashes

    return np.concatenate(thread_map(of_batch, batched(texts)))


def share_a_band(batches: Iterable[Ints]) -> Bools:
    """Say which texts may repeat or be repeated, from their signatures in batches.

    Only their signatures, which are few, then need to be in memory together for `originals`.
    """

    def keys_of(hashes: Ints) -> Ints:
        """Return (bands, texts). A band with no bin filled has the key 0."""
        halves = ~np.asarray(hashes).view(np.uint64)
        mixed = (halves[:, ::2] * _ODD[0] >> 7) + halves[:, 1::2]
        return ((mixed * _ODD[1] >> 32).astype(np.uint32) | (mixed > 0)).T.copy()

    keys = list(streamed_map(keys_of, batches))
    shared = np.zeros(sum(own.shape[1] for own in keys), bool)

    def mark(band: int) -> None:
        own = np.concatenate([batch[band] for batch in keys], dtype=np.uint64)
        pairs = np.sort(own << 32 | np.arange(len(own), dtype=np.uint64))
        ordered = pairs >> 32
        repeats = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] > 0))
        shared[pairs[np.append(repeats, repeats + 1)] & _UNFILLED] = True

    thread_map(mark, range(BINS // _BAND))
    return shared


def originals(hashes: Ints, days: Ints, words: Ints) -> Ints:
    """For texts in date order, return the position of the earliest that each repeats, or its own.

    A short text repeats only one that is a few days older at most, so a recurring column is kept.
    """
    earlier = np.full((BINS // _BAND, len(hashes)), -1, np.int32)

    def search(band: int) -> None:
        table, last = empty_table(len(hashes)), empty_table(len(hashes), np.int32)
        keys = np.empty(len(hashes), np.int64)
        _earlier_with_band(hashes, band * _BAND, keys, table, last, earlier[band])

    thread_map(search, range(len(earlier)))
    original = np.arange(len(hashes))
    _link(hashes, earlier, np.array(days, np.int64), words < SHORT_WORDS, original)
    return original


@kernel
def _minhash(data: Ints, starts: Ints, folded: Ints, words: Ints, hashes: Ints) -> None:
    """`words` has room for the hashes of any one text's words, after `_SHINGLE - 1` zeros."""
    for text in range(len(starts) - 1):
        at, stop, count, word = starts[text], starts[text + 1], _SHINGLE - 1, HASH_START
        while at < stop:
            byte = np.int64(folded[data[np.uint64(at)]])
            # Curly quotes and dashes begin with the bytes E2 80. Each Chinese character is a word.
            if byte == 0xE2 and data[at + 1] == 0x80:
                byte, at = np.int64(0), at + 2
            elif 0xE3 <= byte <= 0xE9 and word != HASH_START:
                words[count], count, word = word, count + 1, HASH_START
            # No branch could predict where a word ends.
            words[np.uint64(count)] = word
            count += (byte == 0) & (word != HASH_START)
            word = HASH_START ^ (mix(word, byte) ^ HASH_START) & int(-byte >> 63)
            at += 1
        # A text with too few words has one shingle, of them all.
        first = count - 1 if _SHINGLE <= count < 2 * _SHINGLE - 1 else 2 * _SHINGLE - 2
        for last in range(first, count):
            shingle = HASH_START
            for back in range(_SHINGLE):
                shingle = mix(shingle, words[np.uint64(last + 1 - _SHINGLE + back)])
            held, value = hashes[text, shingle & (BINS - 1)], shingle >> 32
            hashes[text, shingle & (BINS - 1)] = value if value < held else held


@kernel
def _earlier_with_band(
    hashes: Ints, start: int, keys: Ints, table: Ints, last: Ints, earlier: Ints
) -> None:
    """For each text, find the latest earlier one that agrees on a band of bins."""
    for text in range(len(hashes)):
        key, common = HASH_START, _UNFILLED
        for at in range(start, start + _BAND):
            key, common = mix(key, np.int64(hashes[text, at])), common & hashes[text, at]
        keys[text] = EMPTY if common == _UNFILLED else key
    for text in range(len(hashes)):
        if keys[text] != EMPTY:
            slot = find_slot(table, keys[text])
            earlier[text] = last[slot]
            table[slot], last[slot] = keys[text], text


@kernel
def _link(hashes: Ints, earlier: Ints, days: Ints, short: Bools, original: Ints) -> None:
    for text in range(len(hashes)):
        for band in range(len(earlier)):
            candidate = earlier[band, text]
            for _ in range(_CANDIDATES):
                if candidate < 0:
                    break
                kept = original[candidate]
                near = days[text] - days[kept] <= SHORT_DAYS or not (short[text] or short[kept])
                if kept < original[text] and near:
                    filled = same = 0
                    for at in range(BINS):
                        one, other = hashes[text, at], hashes[kept, at]
                        filled += one & other != _UNFILLED
                        same += (one == other) & (one != _UNFILLED)
                    if same / filled >= SHARED:
                        original[text] = kept
                candidate = earlier[band, candidate]
