"""Turn texts into arrays of integers: one for each word form, and one where a phrase ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.numeric.kernels import kernel
from newstide.numeric.threads import streamed_map, thread_map
from newstide.text import capitals
from newstide.text.capitals import CONTEXTS, RUNNING, SHOUTED, UNSURE
from newstide.text.chunks import Chunks, merge_chunks, split_chunks
from newstide.text.foreign import ForeignWords
from newstide.text.hashing import looked_up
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

    def without_links(self) -> "Tokens":
        """Return the same tokens, with linking words such as "of" ending a phrase."""
        is_link = pl.col("word").is_null() & pl.col("form").is_in(self.lexicon.links)
        return replace(self, forms=self.forms.with_columns(pl.when(~is_link).then("form")))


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
    """Turn texts into numbered word forms. Only a few batches of text are in memory at a time.

    When `learning`, it also counts how each word is written.
    """

    def cut(texts: pl.Series) -> Chunks:
        return split_chunks(prepared(texts, lexicon))

    split = list(streamed_map(cut, (batch for texts in shards for batch in batched(texts))))
    split = split or [split_chunks(pl.Series(dtype=pl.String))]
    chunks, numbers = merge_chunks(split)
    found = chunks.to_frame("chunk").lazy().select(tokens_of(pl.col("chunk"), lexicon)).collect()
    starts = np.append(0, found.to_series().list.len().cum_sum().to_numpy()).astype(np.int64)
    tokens, token_numbers = _number(found.to_series().explode().drop_nulls())
    spelled = spell(tokens, lexicon)

    shapes = capitals.chunk_shapes(spelled["shape"].to_numpy()[token_numbers], starts)
    parts = range(len(split))

    def find_contexts(at: int) -> tuple[Ints, Ints]:
        return capitals.contexts_of(split[at].ids, shapes[numbers[at]])

    waiting = {}  # each batch is let go as soon as it has been expanded
    counts = np.zeros((CONTEXTS, len(chunks)), np.int64)
    for at, (contexts, own) in enumerate(streamed_map(find_contexts, parts)):
        waiting[at] = split[at], numbers[at], contexts
        for context in range(CONTEXTS):
            counts[context, numbers[at]] += own[:, context]
    split.clear()
    uses, acronyms = None, pl.repeat(False, len(tokens), eager=True)
    if learning:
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
        return _expanded(*waiting.pop(at), starts, in_chunks, foreign)

    return Tokens(thread_map(expand, parts), forms, lexicon, uses)


def _expanded(
    chunks: Chunks, numbers: Ints, contexts: Ints, starts: Ints, coded: Ints, foreign: ForeignWords
) -> TokenBatch:
    """Replace each chunk by its tokens: for the corpus's chunk i, `coded[starts[i]:starts[i + 1]]`.

    `numbers` says which of the corpus's chunks each of the batch's is.
    """
    # A copy of only the batch's tokens stays in the cache.
    lengths = starts[numbers + 1] - starts[numbers]
    bounds = np.append(0, np.cumsum(lengths))
    own = coded[np.repeat(starts[numbers] - bounds[:-1], lengths) + np.arange(bounds[-1])]
    size = 2 * looked_up(lengths.astype(np.int32), chunks.ids).sum() + 1
    forms, cases = np.empty(size, np.int32), np.empty(size, np.int8)
    offsets = np.zeros(len(chunks.offsets), np.int64)
    _expand(chunks.ids, chunks.offsets, contexts, bounds, own, forms, offsets, cases)
    forms, cases = forms[: offsets[-1]].copy(), cases[: offsets[-1]].copy()
    foreign.remove(forms, offsets, cases)
    return TokenBatch(forms, offsets, cases)


def _token_uses(counts: Ints, starts: Ints, token_numbers: Ints) -> pl.DataFrame:
    """Sum the chunks' counts for each token. Only the first token of a chunk can be `running`."""
    lengths = np.diff(starts)
    calm, shouted = thread_map(
        lambda own: np.bincount(token_numbers, np.repeat(own.astype(float), lengths)),
        [counts[UNSURE] + counts[RUNNING], counts[SHOUTED]],
    )
    firsts = token_numbers[starts[:-1][lengths > 0]]
    running = np.bincount(firsts, counts[RUNNING][lengths > 0], len(calm))
    return pl.DataFrame({"unsure": calm - running, "running": running, "shouted": shouted})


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
    ids: Ints,
    offsets: Ints,
    contexts: Ints,
    bounds: Ints,
    coded: Ints,
    forms: Ints,
    form_offsets: Ints,
    cases: Ints,
) -> None:
    """Fill the last three. Conditions are joined with & and |, as no branch could be predicted."""
    count = 0
    for text in range(len(offsets) - 1):
        before, in_phrase = 0, False
        for at in range(offsets[text], offsets[text + 1]):
            running, chunk = contexts[at] == RUNNING, np.uint32(ids[at])
            barred = NAME * (not running) | ACRONYM * (contexts[at] == SHOUTED)
            for token in range(bounds[chunk], bounds[chunk + 1]):
                flags = coded[np.uint64(token)]
                form = (flags >> FLAG_BITS) * (flags & barred == 0)
                ends = in_phrase & (
                    (before & ENDS_PHRASE > 0)
                    | (before & ENDS_BEFORE_CAPITAL > 0) & (flags & CAPITALISED > 0)
                    | (flags & INITIAL > 0) & (before & CAPITALISED == 0)
                )
                if ends:
                    forms[count], cases[count] = PHRASE_END, -1
                    count += 1
                is_word = form != PHRASE_END
                forms[np.uint64(count)] = form
                cases[np.uint64(count)] = (running + 1) * (is_word & (flags & HAS_CAPITAL > 0)) - 1
                count += in_phrase & (not ends) | is_word
                before, in_phrase, running, barred = flags, is_word, False, barred | NAME
        form_offsets[text + 1] = count
