"""Choose the terms of a corpus, and count them in any text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import EmptyVocabularyError
from newstide.memory import return_freed_memory
from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.numeric.threads import Item, streamed_map, thread_map
from newstide.text import ngrams
from newstide.text.figures import Figures
from newstide.text.hashing import looked_up
from newstide.text.lexicon import Lexicon
from newstide.text.spellings import Spellings
from newstide.text.tokens import Texts, TokenBatch, Tokens, positions_in, tokenise

_FEW_FORMS = 1000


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
        tokens = tokenise([texts], self.lexicon)
        is_brief = len(tokens.forms) < _FEW_FORMS
        return _count(tokens, self._index_for(tokens) if is_brief else self._index)

    def _index_for(self, tokens: Tokens) -> "_TermIndex":
        """Index only the terms that begin with one of these words, which is quicker than all."""
        terms = self.terms["words"]
        first_words = terms.str.split_exact(" ", 0).struct[0]
        begun = first_words.is_in(tokens.forms["word"].drop_nulls().implode()).arg_true()
        columns = np.union1d(begun.to_numpy(), [0])  # an index cannot be empty
        index = _index_terms(terms.gather(columns))
        nodes = np.where(index.column_of_node < 0, -1, columns[index.column_of_node])
        return index._replace(column_of_node=nodes.astype(np.int32), terms=len(terms))

    def count_tokens(self, tokens: Tokens) -> Sparse:
        """Count the terms in tokenised texts, and leave the tokens for other uses."""
        return _count(replace(tokens, batches=list(tokens.batches)), self._index)

    @cached_property
    def _index(self) -> "_TermIndex":
        return _index_terms(self.terms["words"])


def learn_vocabulary(
    shards: Iterable[Texts] | Tokens,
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
    tokens = shards if isinstance(shards, Tokens) else tokenise(shards, lexicon, learning=True)
    least = max(1, ceil(min_df * len(tokens) if isinstance(min_df, float) else min_df))
    most = floor(max_df * len(tokens) if isinstance(max_df, float) else max_df)
    terms = _commonest(tokens, ngram_range, max_terms, least, most)
    if terms.is_empty():
        raise EmptyVocabularyError(
            f"Empty vocabulary: the {len(tokens):,} texts hold only stop words and numbers, or no "
            f"term is in at least {least:,} and at most {most:,} of them. "
            "Add texts, or change `min_df`, `max_df`, `stop_words` or `language`."
        )
    index = _index_terms(terms["words"])
    spellings = Spellings(tokens, terms["texts"].to_numpy(), index.longest, cased)
    counts = _count(tokens, index, spellings)
    idf = ((1 + counts.shape[0]) / (1 + pl.col("texts"))).log() + 1
    terms = terms.select("words", idf=idf.cast(pl.Float32))
    terms = spellings.commonest().hstack(terms)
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
    lone = _lone_numbers(tokens, figures.needs_a_name(tokens.forms["word"]))
    nodes, edges, may_be_bare = words, np.empty(0, np.int64), figures.may_open(words)

    def spelled(found: Ints, length: int) -> pl.Series:
        if length == 1:
            return words.gather(found)
        return nodes.gather(found // len(words)) + " " + words.gather(found % len(words))

    chosen = pl.DataFrame(schema={"words": pl.String, "texts": pl.Int64})
    for length in range(1, ngram_range[1] + 1):
        trie = ngrams.make_trie(len(words), edges)
        found, texts = _document_frequencies(tokens, word_of_form, lone, trie, length, least)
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


def _lone_numbers(tokens: Tokens, is_number: Bools) -> list[Ints]:
    """Return the places in each batch of the numbers that do not follow a word with a capital."""

    def places(batch: TokenBatch) -> Ints:
        numbers = np.flatnonzero(looked_up(is_number.astype(np.int32), batch.forms) > 0)
        return numbers[batch.cases[numbers - 1] < 0]

    return thread_map(places, tokens.batches)


def _document_frequencies(
    tokens: Tokens, word_of_form: Ints, lone: list[Ints], trie: ngrams.Trie, length: int, least: int
) -> tuple[Ints, Ints]:
    """Count the texts of each n-gram. A phrase ends at each of the `lone` numbers."""

    def edges_of(at: int) -> Ints:
        words = looked_up(word_of_form, tokens.batches[at].forms)
        words[lone[at]] = ngrams.NO_WORD
        return ngrams.distinct_edges(words, tokens.batches[at].offsets, trie, length)

    batches = streamed_map(edges_of, range(len(lone)))
    if length == 1:
        texts = np.zeros(trie.n_words, np.int64)
        for own in batches:
            np.add.at(texts, own, 1)
        return np.flatnonzero(texts >= least), texts[texts >= least]
    # Only the part that is filled takes any memory.
    edges, count = np.empty(sum(len(batch.forms) for batch in tokens.batches), np.int64), 0
    for own in batches:
        edges[count : (count := count + len(own))] = own
    edges[:count].sort()
    return ngrams.frequent(edges[:count], least)


class _TermIndex(NamedTuple):
    words: pl.Series
    trie: ngrams.Trie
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
    trie = ngrams.make_trie(len(words), edges)
    return _TermIndex(words, trie, column_of_node, int(lengths.max()), len(terms))


def _count(tokens: Tokens, index: _TermIndex, spellings: Spellings | None = None) -> Sparse:
    """This uses up `tokens.batches`, so that a corpus is never in memory twice."""
    words, trie, column_of_node, longest, terms = index
    word_of_form = _word_of_form(tokens, words)

    def count_batch(batch: TokenBatch) -> tuple[Ints, Ints, Ints]:
        own = looked_up(word_of_form, batch.forms)
        cells, spans = ngrams.occurrences(own, batch.offsets, trie, column_of_node, longest)
        if spellings:
            spellings.add(batch, cells, spans)
        cells.sort()
        cells, counts = ngrams.frequent(cells, 1)
        starts = np.searchsorted(cells, np.arange(len(batch.offsets)) << 32)
        return (
            counts.astype(np.min_scalar_type(counts.max(initial=0))),
            cells.astype(np.int32),
            starts,
        )

    counts, columns, starts = zip(*streamed_map(count_batch, _taken(tokens.batches)), strict=True)
    if spellings:  # a whole corpus's tokens were freed, in pieces too small for its matrix
        return_freed_memory()
    indptr = np.append(0, np.cumsum(np.concatenate(list(map(np.diff, starts)))))
    data, indices = thread_map(
        lambda own: np.concatenate(own[0], dtype=own[1]),
        [(counts, np.float32), (columns, np.int32)],
    )
    return sparse.csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, terms))


def _taken(items: list[Item]) -> Iterator[Item]:
    """Take the items out of the list one by one, from its start."""
    while items:
        yield items.pop(0)
