"""Cut texts at white space, and number the distinct chunks.

A corpus repeats each chunk about fifty times, so everything slow (Unicode rules, regular
expressions, lemmas) runs on the distinct chunks and never on running text.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.text.hashing import EMPTY, HASH_START, find_slot, mix

LINE_END = 0  # the number of the first distinct chunk, which stands for any line break
_SPACE, _LINE_FEED, _RETURN = 32, 10, 13


@dataclass(frozen=True)
class Chunks:
    """Text i is `distinct[ids[offsets[i]:offsets[i + 1]]]`, and ends with LINE_END."""

    ids: Ints
    offsets: Ints
    distinct: pl.Series


def encode(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return the texts as one UTF-8 array, each ended by a line feed, and their offsets."""
    offsets = np.append(0, np.cumsum(texts.str.len_bytes().to_numpy().astype(np.int64) + 1))
    joined = pl.concat([texts, pl.Series([""])]).str.join("\n").cast(pl.Binary)
    return np.frombuffer(joined.item(), np.uint8), offsets


def split_chunks(texts: pl.Series) -> Chunks:
    ids, offsets, spelled = _number_chunks(*encode(texts))
    distinct = pl.Series("chunk", [spelled.tobytes().decode()]).str.split(" ")[0]
    return Chunks(ids, offsets, distinct.alias("chunk"))


@kernel
def _grown(keys: Ints, numbers: Ints) -> tuple[Ints, Ints]:
    new_keys = np.full(4 * len(keys), EMPTY, np.int64)
    new_numbers = np.empty(4 * len(keys), np.int32)
    for old in range(len(keys)):
        if keys[old] != EMPTY:
            slot = find_slot(new_keys, keys[old])
            new_keys[slot], new_numbers[slot] = keys[old], numbers[old]
    return new_keys, new_numbers


@kernel
def _number_chunks(data: Ints, starts: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each chunk's number, each text's offset, and the distinct chunks' bytes.

    Chunks are compared by a 63-bit hash. The odds of a collision are near 1 in 10^8 per batch.
    """
    ids = np.empty(len(data), np.int32)
    offsets = np.zeros(len(starts), np.int64)
    spelled = np.empty(len(data) + 1, np.uint8)
    spelled[0] = _LINE_FEED
    keys: Ints = np.full(1 << 16, EMPTY, np.int64)
    numbers: Ints = np.empty(1 << 16, np.int32)
    count, distinct, written = 0, 1, 1
    for text in range(len(starts) - 1):
        at, stop = starts[text], starts[text + 1]
        while 2 * distinct + stop - at > len(keys):
            keys, numbers = _grown(keys, numbers)
        while at < stop:
            first, key = at, HASH_START
            while data[at] > _SPACE:
                key = mix(key, data[at])
                at += 1
            if at > first:
                slot = find_slot(keys, key)
                if keys[slot] == EMPTY:
                    keys[slot], numbers[slot] = key, distinct
                    distinct += 1
                    spelled[written] = _SPACE
                    for byte in range(first, at):
                        spelled[written + 1 + byte - first] = data[byte]
                    written += 1 + at - first
                ids[count] = numbers[slot]
                count += 1
            if data[at] == _LINE_FEED or data[at] == _RETURN:
                ids[count] = LINE_END
                count += 1
            at += 1
        offsets[text + 1] = count
    return ids[:count].copy(), offsets, spelled[:written]
