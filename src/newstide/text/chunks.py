"""Cut texts at white space, and number the distinct chunks.

A corpus repeats each chunk about fifty times, so everything slow (Unicode rules, regular
expressions, lemmas) runs on the distinct chunks and never on running text.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.text.hashing import EMPTY, HASH_START, empty_table, mix

LINE_END = 0  # the number of the first distinct chunk, which stands for any line break
_SPACE, _LINE_FEED, _RETURN = 32, 10, 13
_PADDING = "." * 16  # so that a kernel can read whole 64-bit words at the end of a text
_BYTES_PER_DISTINCT = 32  # a first guess, which news in English stays well within


@dataclass(frozen=True)
class Chunks:
    """Text i is the chunks `ids[offsets[i]:offsets[i + 1]]`, and ends with LINE_END."""

    ids: Ints
    offsets: Ints
    spelled: bytes  # each distinct chunk in turn, followed by a space


def encode(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return the texts as one UTF-8 array, each ended by a line feed, and their offsets."""
    joined = pl.concat([texts, pl.Series([_PADDING])]).str.join("\n").cast(pl.Binary)
    return np.frombuffer(joined.item(), np.uint8), _offsets(texts.str.len_bytes().to_numpy() + 1)


def split_chunks(texts: pl.Series) -> Chunks:
    return _split(*encode(texts))


def merge_chunks(batches: Sequence[Chunks]) -> tuple[pl.Series, list[Ints]]:
    """Return the distinct chunks of all batches, and where among them each batch's own are."""
    spelled = [batch.spelled for batch in batches]
    data = np.frombuffer(b"".join([*spelled, _PADDING.encode()]), np.uint8)
    merged = _split(data, _offsets(np.array(list(map(len, spelled)))))
    distinct = pl.Series([merged.spelled[:-1].decode()]).str.split(" ")[0]
    return distinct.alias("chunk"), np.split(merged.ids, merged.offsets[1:-1])


def _offsets(lengths: Ints) -> Ints:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def _split(data: Ints, starts: Ints) -> Chunks:
    gaps = np.flatnonzero(data <= _SPACE)
    words, firsts = data[: len(data) & ~7].view("<u8"), np.searchsorted(gaps, starts)
    ids, offsets = np.empty(2 * len(gaps), np.int32), np.zeros(len(starts), np.int64)
    spelled = np.empty(len(data) + 2, np.uint8)
    spelled[:2] = _LINE_FEED, _SPACE
    room, size = len(data) // _BYTES_PER_DISTINCT + 1, 0
    while not size:
        table = empty_table(room, np.int32)
        keys = np.empty(len(table) // 2, np.int64)
        size = _number_chunks(data, words, gaps, firsts, table, keys, ids, offsets, spelled)
        room *= 4
    return Chunks(ids[: offsets[-1]].copy(), offsets, spelled[:size].tobytes())


@kernel
def _number_chunks(
    data: Ints,
    words: Ints,
    gaps: Ints,
    firsts: Ints,
    table: Ints,
    keys: Ints,
    ids: Ints,
    offsets: Ints,
    spelled: Ints,
) -> int:
    """Fill `ids`, `offsets` and `spelled`. Return the last one's size, or 0 if `keys` is too small.

    `words` is `data` read eight bytes at a time, `gaps` the places of its white space, and `firsts`
    each text's first gap. Chunks are compared by a 63-bit hash, and the odds of a collision are
    near 1 in 10^7 among a million.
    """
    count, distinct, written, start, mask = 0, 1, 2, 0, len(table) - 1
    for text in range(len(firsts) - 1):
        for gap in range(firsts[text], firsts[text + 1]):
            stop = gaps[gap]
            if stop > start:
                key, at, shift = HASH_START, start, np.uint64(8 * (start & 7))
                while at < stop:
                    low, high = words[np.uint64(at >> 3)], words[np.uint64((at >> 3) + 1)]
                    eight = low >> shift | high << np.uint64(1) << (np.uint64(63) - shift)
                    beyond = np.uint64(8 * (8 - stop + at) if stop - at < 8 else 0)
                    key = mix(mix(key, np.int64(eight << beyond)), HASH_START)
                    at += 8
                slot = key & mask
                number = table[np.uint64(slot)]
                while number != EMPTY and keys[np.uint32(number)] != key:
                    slot = (slot + 1) & mask
                    number = table[np.uint64(slot)]
                if number == EMPTY:
                    if distinct == len(keys):
                        return 0
                    table[slot] = number = np.int32(distinct)
                    keys[distinct] = key
                    distinct += 1
                    for byte in range(start, stop):
                        spelled[written] = data[byte]
                        written += 1
                    spelled[written] = _SPACE
                    written += 1
                ids[np.uint64(count)] = number
                count += 1
            if data[np.uint64(stop)] == _LINE_FEED or data[np.uint64(stop)] == _RETURN:
                ids[count] = LINE_END
                count += 1
            start = stop + 1
        offsets[text + 1] = count
    return written
