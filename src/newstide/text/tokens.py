"""Turn texts into arrays of integers: one for each word form, and one where a phrase ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import thread_map
from newstide.text.chunks import Chunks, split_chunks
from newstide.text.lexicon import Lexicon
from newstide.text.words import (
    CAPITALISED,
    ENDS_BEFORE_CAPITAL,
    ENDS_PHRASE,
    INITIAL,
    describe,
    tokens_of,
)

Texts = Sequence[str] | pl.Series

PHRASE_END = 0  # the first form
_BATCH_CHARACTERS = 1 << 24


@dataclass(frozen=True)
class TokenBatch:
    """Text i is `forms[offsets[i]:offsets[i + 1]]`; unless empty, it ends with PHRASE_END."""

    forms: Ints
    offsets: Ints


@dataclass(frozen=True)
class Tokens:
    batches: list[TokenBatch]
    forms: pl.DataFrame  # form, word; sorted by form, so the texts' order does not matter

    def __len__(self) -> int:
        return sum(len(batch.offsets) - 1 for batch in self.batches)


def batched(texts: Texts) -> Iterator[pl.Series]:
    """Split texts into batches small enough for each one's hash table to stay in cache."""
    lengths = texts.str.len_bytes() if isinstance(texts, pl.Series) else list(map(len, texts))
    ends = np.cumsum(np.asarray(lengths, np.int64) + 1)
    if len(texts):
        count = 2 * (1 + ends[-1] // (2 * _BATCH_CHARACTERS))
        cuts = np.unique([0, *np.searchsorted(ends, np.arange(1, count) * ends[-1] / count)])
        for start, stop in zip(cuts, [*cuts[1:], len(texts)], strict=True):
            yield pl.Series(texts[start:stop], dtype=pl.String)


def tokenise(shards: Iterable[Texts], lexicon: Lexicon) -> Tokens:
    """Turn texts into numbered word forms. Only one shard's texts are in memory at a time."""
    split = [chunks for texts in shards for chunks in thread_map(split_chunks, batched(texts))]
    split = split or [split_chunks(pl.Series(dtype=pl.String))]
    chunks, chunk_numbers = _number(pl.concat([batch.distinct for batch in split]))
    found = chunks.to_frame("chunk").lazy().select(tokens_of(pl.col("chunk"))).collect().to_series()
    starts = np.concatenate([[0], found.list.len().cum_sum().to_numpy()]).astype(np.int64)
    tokens, token_numbers = _number(found.explode().drop_nulls())
    described = describe(tokens, lexicon)
    forms = pl.concat([described.clear(1), described]).unique("form").sort("form")
    form_numbers = described["form"].rank("dense").fill_null(PHRASE_END).cast(pl.Int32).to_numpy()
    # Form and flags travel together, so the kernel reads one number per token.
    coded = (form_numbers << 4 | described["flags"].to_numpy())[token_numbers]

    def expand(batch: tuple[Chunks, Ints]) -> TokenBatch:
        local, numbers = batch
        return TokenBatch(
            *_expand(local.ids, local.offsets, starts[numbers], starts[numbers + 1], coded)
        )

    cuts = np.cumsum([len(batch.distinct) for batch in split])[:-1]
    batches = thread_map(expand, zip(split, np.split(chunk_numbers, cuts), strict=True))
    return Tokens(batches, forms.select("form", "word"))


def _number(values: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the distinct values, and each value's position among them."""
    distinct = values.unique()
    return distinct, positions_in(values, distinct)


def positions_in(values: pl.Series, distinct: pl.Series) -> Ints:
    """Return each value's position in `distinct`, or -1 if it is absent."""
    numbered = distinct.to_frame("value").with_row_index()
    joined = values.to_frame("value").join(numbered, "value", "left", maintain_order="left")
    return joined["index"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)


@kernel
def _expand(ids: Ints, offsets: Ints, starts: Ints, stops: Ints, coded: Ints) -> tuple[Ints, Ints]:
    size = 0
    for chunk in ids:
        size += stops[chunk] - starts[chunk]
    forms = np.empty(2 * size + 1, np.int32)
    form_offsets = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        before, in_phrase = 0, False
        for chunk in ids[offsets[text] : offsets[text + 1]]:
            for token in range(starts[chunk], stops[chunk]):
                form, flags = coded[token] >> 4, coded[token] & 15
                if in_phrase and (
                    before & ENDS_PHRASE
                    or (before & ENDS_BEFORE_CAPITAL and flags & CAPITALISED)
                    or (flags & INITIAL and not before & CAPITALISED)
                ):
                    forms[count] = PHRASE_END
                    count += 1
                    in_phrase = False
                forms[count] = form
                count += in_phrase | (form != PHRASE_END)
                before, in_phrase = flags, form != PHRASE_END
        form_offsets[text + 1] = count
    return forms[:count].copy(), form_offsets
