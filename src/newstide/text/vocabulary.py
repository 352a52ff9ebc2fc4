"""Choose the terms of a corpus, and count them in any text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import EmptyVocabularyError
from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.numeric.threads import thread_map
from newstide.text import ngrams
from newstide.text.figures import Figures
from newstide.text.lexicon import Lexicon
from newstide.text.spellings import commonest_spellings
from newstide.text.tokens import PHRASE_END, Texts, TokenBatch, Tokens, positions_in, tokenise
from newstide.text.whole_names import NameSampler


@dataclass(frozen=True)
class Vocabulary:
    """The terms of a model, which can be counted in any text.

    `terms` has a row for each column of the counts: `term` is its commonest spelling, `words` the
    lemmas that it is matched by, and `idf` its smoothed inverse document frequency. A study's
    terms are also `written` with the capitals that running text gives them, and `whole`: with the
    rest of any name that they are a piece of.
    """

    lexicon: Lexicon
    terms: pl.DataFrame

    def count(self, texts: Texts) -> Sparse:
        return _count(tokenise([texts], self.lexicon), self._index)[0]

    @cached_property
    def _index(self) -> "_TermIndex":
        return _index_terms(self.terms["words"])


def learn_vocabulary(
    shards: Iterable[Texts],
    lexicon: Lexicon,
    ngram_range: tuple[int, int] = (1, 1),
    max_terms: int | None = None,
    min_df: float = 1,
    max_df: float = 1.0,
    cased: bool = False,
) -> tuple[Vocabulary, Sparse]:
    """Choose the terms that the most texts use, and count them in those texts.

    As in scikit-learn, an integer `min_df` or `max_df` is a number of texts and a float a share.
    """
    tokens = tokenise(shards, lexicon, learning=True)
    least = max(1, ceil(min_df * len(tokens) if isinstance(min_df, float) else min_df))
    most = floor(max_df * len(tokens) if isinstance(max_df, float) else max_df)
    terms = _commonest(tokens, ngram_range, max_terms, least, most)
    if terms.is_empty():
        raise EmptyVocabularyError(
            f"Empty vocabulary: the {len(tokens):,} texts hold only stop words and numbers, or no "
            f"term is in at least {least:,} and at most {most:,} of them. "
            "Add texts, or change `min_df`, `max_df`, `stop_words` or `language`."
        )
    sampler = NameSampler(tokens, len(terms)) if cased else None
    counts, spelled, samples = _count(tokens, _index_terms(terms["words"]), True, sampler)
    idf = ((1 + len(tokens)) / (1 + pl.col("texts"))).log() + 1
    terms = terms.select("words", idf=idf.cast(pl.Float32))
    terms = commonest_spellings(spelled, tokens, samples).hstack(terms)
    return Vocabulary(tokens.lexicon, terms), counts


def _word_of_form(tokens: Tokens, words: pl.Series) -> Ints:
    numbers = positions_in(tokens.forms["word"], words)
    is_link = tokens.forms["word"].is_null() & tokens.forms["form"].is_not_null()
    numbers[is_link.to_numpy()] = ngrams.LINK
    return numbers


def _commonest(
    tokens: Tokens, ngram_range: tuple[int, int], max_terms: int | None, least: int, most: int
) -> pl.DataFrame:
    """Return the n-grams that are in the most texts, with their document frequencies.

    No n-gram is in more texts than its prefix, so only prefixes that are common enough are
    extended.
    """
    words = tokens.forms["word"].drop_nulls().unique().sort()
    word_of_form, figures = _word_of_form(tokens, words), Figures(tokens.lexicon)
    tokens = _without_lone_numbers(tokens, figures.needs_a_name(tokens.forms["word"]))
    nodes, edges, may_be_bare = words, np.empty(0, np.int64), figures.may_open(words)

    def spelled(found: Ints, length: int) -> pl.Series:
        if length == 1:
            return words.gather(found)
        return nodes.gather(found // len(words)) + " " + words.gather(found % len(words))

    chosen = pl.DataFrame(schema={"words": pl.String, "texts": pl.Int64})
    for length in range(1, ngram_range[1] + 1):
        trie = ngrams.make_trie(len(words), word_of_form, edges)
        found, texts = _document_frequencies(tokens, trie, length, least)
        eligible = (texts <= most) & (length >= ngram_range[0])
        doubtful = may_be_bare[found if length == 1 else found // len(words)]
        eligible[doubtful] &= ~figures.are_bare(spelled(found[doubtful], length))
        ranked = np.sort(np.concatenate([chosen["texts"].to_numpy(), texts[eligible]]))
        if max_terms and len(ranked) >= max_terms:
            least = max(least, int(ranked[-max_terms]))
        survives = texts >= least
        found, texts, eligible = found[survives], texts[survives], eligible[survives]
        grams = spelled(found, length)
        if length == 1:
            word_of_form[(word_of_form >= 0) & ~np.isin(word_of_form, found)] = ngrams.NO_WORD
        else:
            may_be_bare = np.append(may_be_bare, doubtful[survives])
            nodes, edges = pl.concat([nodes, grams]), np.concatenate([edges, found])
        level = pl.DataFrame({"words": grams, "texts": texts}).filter(eligible)
        chosen = pl.concat([chosen, level])
    chosen = chosen.sort("texts", descending=True, maintain_order=True)
    return chosen.head(max_terms or len(chosen)).sort("words")


def _without_lone_numbers(tokens: Tokens, is_number: Bools) -> Tokens:
    """End the phrase at each number that does not follow a word with a capital."""

    def without(batch: TokenBatch) -> TokenBatch:
        numbers, forms = np.flatnonzero(is_number[batch.forms]), batch.forms.copy()
        forms[numbers[batch.cases[numbers - 1] < 0]] = PHRASE_END
        return replace(batch, forms=forms)

    return replace(tokens, batches=thread_map(without, tokens.batches))


def _document_frequencies(
    tokens: Tokens, trie: ngrams.Trie, length: int, least: int
) -> tuple[Ints, Ints]:
    edges = np.concatenate(
        thread_map(
            lambda batch: ngrams.distinct_edges(batch.forms, batch.offsets, trie, length),
            tokens.batches,
        )
    )
    edges.sort()
    return ngrams.frequent(edges, least)


class _TermIndex(NamedTuple):
    words: pl.Series
    trie: ngrams.Trie  # as yet without `word_of_form`, which depends on the texts
    column_of_node: Ints  # or -1
    longest: int
    terms: int


def _index_terms(terms: pl.Series) -> _TermIndex:
    parts = terms.str.split(" ")
    flat = parts.explode()
    words = flat.unique()
    numbers, lengths = positions_in(flat, words), parts.list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    nodes, edges = numbers[starts].astype(np.int64), np.empty(0, np.int64)
    for step in range(1, lengths.max()):
        longer = lengths > step
        steps = nodes[longer] * len(words) + numbers[starts[longer] + step]
        new, position = np.unique(steps, return_inverse=True)
        nodes[longer] = len(words) + len(edges) + position
        edges = np.concatenate([edges, new])
    column_of_node = np.full(len(words) + len(edges), -1, np.int32)
    column_of_node[nodes] = np.arange(len(terms))
    trie = ngrams.make_trie(len(words), np.empty(0, np.int32), edges)
    return _TermIndex(words, trie, column_of_node, int(lengths.max()), len(terms))


def _count(
    tokens: Tokens, index: _TermIndex, spell: bool = False, sampler: NameSampler | None = None
) -> tuple[Sparse, list[Ints], list[Ints]]:
    words, trie, column_of_node, longest, terms = index
    trie = trie._replace(word_of_form=_word_of_form(tokens, words))

    def count_batch(batch: TokenBatch) -> tuple[Sparse, Ints | None, Ints | None]:
        cells, spans = ngrams.occurrences(batch.forms, batch.offsets, trie, column_of_node, longest)
        uses = batch.forms, batch.cases, cells, spans
        spelled = ngrams.spellings(*uses, 2 * longest - 1) if spell else None
        sample = sampler(batch, cells, spans) if sampler else None
        cells.sort()
        cells, counts = ngrams.frequent(cells, 1)
        starts = np.searchsorted(cells, np.arange(len(batch.offsets)) << 32)
        parts = counts.astype(np.float32), cells.astype(np.int32), starts.astype(np.int32)
        return sparse.csr_matrix(parts, shape=(len(starts) - 1, terms)), spelled, sample

    counts, spelled, samples = zip(*thread_map(count_batch, tokens.batches), strict=True)
    return sparse.vstack(counts, format="csr"), list(spelled) * spell, list(samples) * bool(sampler)
