"""Turn texts into arrays of integers: one for each word form, and one where a phrase ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import thread_map
from newstide.text import capitals
from newstide.text.capitals import CONTEXTS, RUNNING, SHOUTED
from newstide.text.chunks import Chunks, split_chunks
from newstide.text.foreign import ForeignWords
from newstide.text.lexicon import Lexicon
from newstide.text.phrases import prepared
from newstide.text.words import (
    ACRONYM,
    CAPITALISED,
    ENDS_BEFORE_CAPITAL,
    ENDS_PHRASE,
    FLAG_BITS,
    HAS_CAPITAL,
    INITIAL,
    NAME,
    describe,
    spell,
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
    cases: Ints  # for each of `forms`: -1 with no capital, 1 with one inside a sentence, else 0


@dataclass(frozen=True)
class Tokens:
    batches: list[TokenBatch]
    forms: pl.DataFrame  # form, word, acronym; sorted by form, so the texts' order does not matter
    lexicon: Lexicon  # with the names that these texts show, if it had none yet
    uses: pl.DataFrame | None  # if learning: each token's spellings, and its count in each context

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


def tokenise(shards: Iterable[Texts], lexicon: Lexicon, learning: bool = False) -> Tokens:
    """Turn texts into numbered word forms. Only one shard's texts are in memory at a time.

    When `learning`, it also counts how each word is written.
    """

    def cut(texts: pl.Series) -> Chunks:
        return split_chunks(prepared(texts, lexicon))

    split = [chunks for texts in shards for chunks in thread_map(cut, batched(texts))]
    split = split or [split_chunks(pl.Series(dtype=pl.String))]
    chunks, chunk_numbers = _number(pl.concat([batch.distinct for batch in split]))
    found = chunks.to_frame("chunk").lazy().select(tokens_of(pl.col("chunk"), lexicon)).collect()
    starts = np.append(0, found.to_series().list.len().cum_sum().to_numpy()).astype(np.int64)
    tokens, token_numbers = _number(found.to_series().explode().drop_nulls())
    spelled = spell(tokens, lexicon)
    numbers = np.split(chunk_numbers, np.cumsum([len(batch.distinct) for batch in split])[:-1])

    shapes = capitals.chunk_shapes(spelled["shape"].to_numpy()[token_numbers], starts)
    parts = range(len(split))
    contexts = thread_map(
        lambda at: capitals.contexts_of(split[at].ids, shapes[numbers[at]]), parts
    )
    uses, acronyms = None, pl.repeat(False, len(tokens), eager=True)
    if learning:
        counts = np.zeros((len(chunks), CONTEXTS), np.int64)
        for batch, own, context in zip(split, numbers, contexts, strict=True):
            counts[own] += _count_contexts(batch.ids, context, len(own))
        uses = spelled.select("written", "form").hstack(_token_uses(counts, starts, token_numbers))
        if lexicon.names is None:
            lexicon = capitals.with_names(lexicon, uses)
        acronyms = capitals.are_acronyms(uses, lexicon)
        uses = uses.with_columns(acronyms)

    acronym = pl.when(pl.col("form").is_not_null()).then(acronyms)
    described = describe(spelled, lexicon).with_columns(acronym=acronym)
    key = ["form", "word", "acronym"]
    forms = pl.concat([described.clear(1), described]).select(key).unique().sort(key)
    numbered = described.join(
        forms.with_row_index(), key, "left", nulls_equal=True, maintain_order="left"
    )
    # Form and flags travel together, so the kernel reads one number per token.
    coded = numbered["index"].cast(pl.Int64) * (1 << FLAG_BITS) + numbered["flags"]
    in_chunks, foreign = coded.to_numpy()[token_numbers], ForeignWords(forms["form"], lexicon)

    def expand(at: int) -> TokenBatch:
        local, bounds = split[at], (starts[numbers[at]], starts[numbers[at] + 1])
        batch = TokenBatch(*_expand(local.ids, local.offsets, contexts[at], *bounds, in_chunks))
        foreign.remove(batch.forms, batch.offsets, batch.cases)
        return batch

    return Tokens(thread_map(expand, parts), forms, lexicon, uses)


def _count_contexts(ids: Ints, contexts: Ints, chunks: int) -> Ints:
    return np.bincount(CONTEXTS * ids + contexts, minlength=CONTEXTS * chunks).reshape(-1, CONTEXTS)


def _token_uses(counts: Ints, starts: Ints, token_numbers: Ints) -> pl.DataFrame:
    """Sum the chunks' counts for each token. Only the first token of a chunk can be `running`."""
    lengths = np.diff(starts)
    unsure, running, shouted = np.repeat(counts, lengths, 0).T
    is_first = np.arange(len(token_numbers)) == np.repeat(starts[:-1], lengths)
    columns = {"unsure": unsure + running * ~is_first, "running": running * is_first}
    columns["shouted"] = shouted
    return pl.DataFrame({name: np.bincount(token_numbers, n) for name, n in columns.items()})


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
def _expand(
    ids: Ints, offsets: Ints, contexts: Ints, starts: Ints, stops: Ints, coded: Ints
) -> tuple[Ints, Ints, Ints]:
    size = 0
    for chunk in ids:
        size += stops[chunk] - starts[chunk]
    forms = np.empty(2 * size + 1, np.int32)
    cases = np.empty(len(forms), np.int8)
    form_offsets = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        before, in_phrase = 0, False
        for at in range(offsets[text], offsets[text + 1]):
            running = contexts[at] == RUNNING
            for token in range(starts[ids[at]], stops[ids[at]]):
                form, flags = coded[token] >> FLAG_BITS, coded[token]
                if (flags & NAME and not running) or (flags & ACRONYM and contexts[at] == SHOUTED):
                    form = PHRASE_END
                if in_phrase and (
                    before & ENDS_PHRASE
                    or (before & ENDS_BEFORE_CAPITAL and flags & CAPITALISED)
                    or (flags & INITIAL and not before & CAPITALISED)
                ):
                    forms[count], cases[count] = PHRASE_END, -1
                    count += 1
                    in_phrase = False
                forms[count] = form
                cases[count] = running if flags & HAS_CAPITAL and form != PHRASE_END else -1
                count += in_phrase | (form != PHRASE_END)
                before, in_phrase, running = flags, form != PHRASE_END, False
        form_offsets[text + 1] = count
    return forms[:count].copy(), form_offsets, cases[:count].copy()
