"""Seed words and phrases: find them in texts, and score each text for each category."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import NewstideError
from newstide.labelling.options import OTHER
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.threads import blocks, thread_map
from newstide.text.lexicon import Lexicon
from newstide.text.tokens import Tokens, tokenise
from newstide.text.vocabulary import Vocabulary

MAX_CATEGORIES, MAX_SEEDS = 200, 20_000
_CELLS_AT_ONCE = 1 << 20
_NAME_PARTS = re.compile(r"[/,;]| & | and ")


class CategoriesError(NewstideError, ValueError):
    """The categories are unusable. It is a ValueError too, as scikit-learn's users expect."""


@dataclass(frozen=True)
class Seeds:
    """The categories' seed words and phrases, which can be counted in any text.

    `table` has a row for each seed: its `category`, the `seed` as written, whether it `is_name` of
    the category, and the sequences of lemmas that it `matches`.
    """

    lexicon: Lexicon
    table: pl.DataFrame

    def count(self, texts: Sequence[str], tokens: Tokens) -> Sparse:
        """Count each seed in each text, as a sparse (texts, seeds) matrix.

        The texts are read again only if their `tokens` lack a stop word that some phrase holds.
        """
        pairs = self.table.with_row_index().explode("matches").drop_nulls("matches")
        if pairs.is_empty():
            return sparse.csr_matrix((len(texts), len(self.table)), dtype=np.float32)
        runs, run = np.unique(pairs["matches"].to_list(), return_inverse=True)
        cells = np.ones(len(pairs), np.float32), (run, pairs["index"].to_numpy())
        if set(tokens.lexicon.stop_words) != set(self.lexicon.stop_words):
            tokens = tokenise([texts], self.lexicon)
        counts = Vocabulary(self.lexicon, pl.DataFrame({"words": runs})).count_tokens(
            tokens.without_links()
        )
        return counts @ sparse.csr_matrix(cells, (len(runs), len(self.table)))

    def scores(self, counts: Sparse, lengths: Floats, categories: int) -> Floats:
        """Return (texts, categories): the summed TF-IDF of each category's seeds."""
        owner = np.eye(categories)[self.table["category"].to_numpy()]
        summed = counts.log1p() @ (inverse_frequency(counts)[:, None] * owner)
        scores: Floats = (summed / np.sqrt(lengths + 1)[:, None]).astype(np.float32)
        return scores


def with_seed_columns(terms: Sparse, seeds: Sparse) -> Sparse:
    """Put the seeds' counts after the terms'. They are few, so inserting beats SciPy's `hstack`."""
    ends, width = np.repeat(terms.indptr[1:], np.diff(seeds.indptr)), terms.shape[1]
    pairs = (terms.data, seeds.data), (terms.indices, seeds.indices + width)
    data, indices = thread_map(lambda pair: np.insert(pair[0], ends, pair[1]), pairs)
    shape = terms.shape[0], width + seeds.shape[1]
    return sparse.csr_matrix((data, indices, terms.indptr + seeds.indptr), shape)


def inverse_frequency(counts: Sparse) -> Floats:
    def count_part(cells: slice) -> Ints:
        return np.bincount(counts.indices[cells], minlength=counts.shape[1])

    texts = sum(
        thread_map(count_part, blocks(counts.nnz, _CELLS_AT_ONCE)), np.zeros(counts.shape[1])
    )
    idf: Floats = np.log((1 + counts.shape[0]) / (1 + texts)) + 1
    return idf.astype(np.float32)


def check_categories(categories: Mapping[str, Sequence[str]]) -> None:
    if not isinstance(categories, Mapping) or not categories:
        raise CategoriesError('There are no categories. Write one as: art = ["painting", "opera"]')
    seen: dict[str, str] = {}
    for name, seeds in categories.items():
        if not isinstance(name, str) or not name.strip():
            raise CategoriesError(f"{name!r} is not a name for a category. Give it one.")
        if not isinstance(seeds, list | tuple) or not all(isinstance(s, str) for s in seeds):
            raise CategoriesError(
                f'The seeds of {name} must be a list of quoted words, as in ["one", "two words"].'
            )
        if (key := name.strip().casefold()) == OTHER:
            raise CategoriesError(f"`{name}` is kept for what fits no category. Take it out.")
        if seen.setdefault(key, name) != name:
            raise CategoriesError(f"{seen[key]!r} and {name!r} are one name. Rename one of them.")
    if len(categories) > MAX_CATEGORIES or sum(map(len, categories.values())) > MAX_SEEDS:
        raise CategoriesError(
            f"The limit is {MAX_CATEGORIES} categories and {MAX_SEEDS:,} seeds. Use fewer."
        )


def read_seeds(categories: Mapping[str, Sequence[str]], lexicon: Lexicon) -> Seeds:
    """Work out which lemmas each seed matches. A category's name is a seed too.

    A stop word counts only as part of a phrase, as "on" does in "war on terror".
    """
    rows = [
        (number, " ".join(seed.split()), is_name)
        for number, (name, seeds) in enumerate(categories.items())
        for is_name, written in ((False, seeds), (True, _NAME_PARTS.split(name.replace("_", " "))))
        for seed in written
        if seed.strip()
    ]
    if not rows:
        raise CategoriesError('There are no seeds. Write some, as in: art = ["painting", "opera"]')
    table = pl.DataFrame(rows, ["category", "seed", "is_name"], orient="row")
    written = table["seed"].to_list()
    searchable = [bool(run) for run in _lemma_sequences(written, lexicon)]
    phrases = [seed for seed in written if re.search("[ -]", seed)]
    freed = {
        word
        for run in _lemma_sequences(phrases, replace(lexicon, stop_words=[], links=[]))
        for word in run.split()
    } | {word for phrase in phrases for word in re.split("[ -]", phrase.lower())}
    lexicon = replace(lexicon, stop_words=sorted(set(lexicon.stop_words) - freed), links=[])
    # "same-sex" and "same sex" are one seed.
    spaced = _lemma_sequences([seed.replace("-", " ") for seed in written], lexicon)
    joined = _lemma_sequences([seed.replace(" ", "-") for seed in written], lexicon)
    matches = [
        sorted(set(runs) - {""}) if usable or " " in runs[1] else []
        for usable, *runs in zip(
            searchable, _lemma_sequences(written, lexicon), spaced, joined, strict=True
        )
    ]
    table = table.with_columns(matches=pl.Series(matches, dtype=pl.List(pl.String)))
    same = pl.when(pl.col("matches").list.len() > 0).then(pl.col("matches").list.join("|"))
    return Seeds(
        lexicon, table.filter(pl.struct("category", same.otherwise("seed")).is_first_distinct())
    )


def _lemma_sequences(seeds: Sequence[str], lexicon: Lexicon) -> list[str]:
    """Return each seed's lemmas, joined by spaces."""
    tokens = tokenise([seeds], lexicon)
    words = tokens.forms["word"].to_list()
    return [
        " ".join(filter(None, (words[form] for form in batch.forms[start:stop])))
        for batch in tokens.batches
        for start, stop in pairwise(batch.offsets)
    ]
