"""A trained seed-word classifier, which predicts each text's category and explains it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import softmax

from newstide.labelling.mixtures import dot
from newstide.labelling.options import OTHER
from newstide.labelling.seeds import Seeds, with_seed_columns
from newstide.labelling.self_training import NEVER, LinearModel
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse, unit_rows
from newstide.numeric.row_tops import top_of_rows
from newstide.numeric.threads import blocks, thread_map
from newstide.text.tfidf import tfidf
from newstide.text.tokens import tokenise
from newstide.text.vocabulary import Vocabulary

Embed = Callable[[Sequence[str]], Floats]

_SHARPNESS = 6
_DECIDING_WORDS, _RELATED_WORDS = 5, 12


@dataclass(frozen=True)
class FeatureSpace:
    """Turns texts into features. A text's TF-IDF row has the terms, and then the seeds."""

    vocabulary: Vocabulary
    seeds: Seeds
    idf: Floats
    basis: Floats  # (terms and seeds, dimensions): the leading singular vectors

    @property
    def words(self) -> pl.Series:
        return pl.concat([self.vocabulary.terms["term"], self.seeds.table["seed"].rename("term")])

    def rows(self, texts: Sequence[str]) -> Sparse:
        tokens = tokenise([texts], self.vocabulary.lexicon)
        found = self.seeds.count(texts, tokens)
        return tfidf(with_seed_columns(self.vocabulary.count_tokens(tokens), found), self.idf)

    def features(self, X: Sparse, embedded: Floats | None) -> Floats:
        product = dot(X, self.basis)
        reduced = np.empty(product.shape, np.float32)
        thread_map(
            lambda rows: np.copyto(reduced[rows], unit_rows(product[rows])), blocks(len(product))
        )
        return reduced if embedded is None else np.hstack([reduced, embedded]) / np.float32(2**0.5)


@dataclass(frozen=True)
class Predictions:
    best: Ints  # a position in the classifier's `classes`
    probabilities: Floats  # (texts, classes)
    words: Callable[[], list[list[str]]]  # those that did most to decide, the strongest first


@dataclass(frozen=True)
class Classifier:
    """A linear model over text features, with a check that a text resembles some category.

    `profiles` is (terms and seeds, categories): how much more each category uses each word. A
    text's similarity to a category is its product with the profile, plus that of its embedding with
    `embedding_profiles`. If none reaches `min_similarity`, the text is `other`.
    """

    categories: list[str]
    space: FeatureSpace
    linear: LinearModel
    profiles: Floats
    embedding_profiles: Floats  # (dimensions, categories); no rows if nothing is embedded
    min_similarity: Floats  # one for each category; -inf switches `other` off
    seed_texts: Ints  # how many training texts held each seed

    @property
    def classes(self) -> list[str]:
        return [*self.categories, OTHER]

    def predict(self, texts: Sequence[str], embed: Embed | None = None) -> Predictions:
        X, embedded = self.space.rows(texts), embed(texts) if embed else None
        return self.predict_from(X, embedded, self.space.features(X, embedded))

    def predict_from(self, X: Sparse, embedded: Floats | None, features: Floats) -> Predictions:
        scores = self.linear.scores(features)
        similarity = dot(X, self.profiles) + (
            0 if embedded is None else embedded @ self.embedding_profiles
        )
        is_outlier = np.zeros(len(scores), np.bool_)
        if np.isfinite(self.min_similarity).all():
            # The score of `other` ties with the best category at exactly the minimum similarity.
            unlike = scores[:, :-1].max(1) + (1 - (similarity / self.min_similarity).max(1)) / 4
            is_outlier = unlike > scores.max(1)
            scores[:, -1] = np.maximum(scores[:, -1], unlike)
        else:
            scores[:, -1] = NEVER  # the user's own labels may have taught it `other`
        best = scores.argmax(1)
        probabilities = softmax(_SHARPNESS * scores.astype(np.float64), axis=1)
        return Predictions(best, probabilities, partial(self._deciding_words, X, best, is_outlier))

    def related_words(self) -> dict[str, list[str]]:
        """Return the words, other than its seeds, that are most typical of each category."""
        terms, seeds = self.space.vocabulary.terms, self.space.seeds.table
        learnt = ~terms["words"].is_in(seeds["matches"].explode().implode()).to_numpy()
        weights = self.profiles[: len(terms)] * learnt[:, None]
        tops = np.argsort(-weights, axis=0, kind="stable")[:_RELATED_WORDS]
        return {
            name: terms["term"].gather(top[weights[top, column] > 0]).to_list()
            for column, (name, top) in enumerate(zip(self.categories, tops.T, strict=True))
        }

    def missing_seeds(self) -> dict[str, list[str]]:
        """Return the seeds that no training text held.

        A category's name is listed only if none of its seeds was found.
        """
        table = self.space.seeds.table.with_columns(found=pl.Series(self.seed_texts > 0))
        missing = table.filter(
            ~pl.col("found"), ~("is_name" & pl.col("found").any().over("category"))
        )
        grouped = missing.group_by("category", maintain_order=True).agg("seed")
        return {self.categories[category]: seeds for category, seeds in grouped.rows()}

    def _deciding_words(self, X: Sparse, best: Ints, is_outlier: Bools) -> list[list[str]]:
        """Return the words that add most to each text's best score.

        An outlier, which resembles no category, gets its words of highest TF-IDF instead.
        """
        weights = self.space.basis @ self.linear.weights[: self.space.basis.shape[1]]
        if np.count_nonzero(self.linear.weights.any(0)) < 2:  # one category alone learns no weights
            weights = np.pad(self.profiles, ((0, 0), (0, 1)))
        row = np.repeat(np.arange(len(best)), X.getnnz(1))
        parts = X.copy()
        parts.data *= np.where(is_outlier[row], 1, weights[X.indices, best[row]])
        top = top_of_rows(parts, 2 * _DECIDING_WORDS).tocoo()  # a seed may also be a term
        found = (
            pl.DataFrame({"row": top.row, "part": top.data})
            .with_columns(word=self.space.words.gather(top.col).str.to_lowercase())
            .sort("row", -pl.col("part"), "word")
            .group_by("row")
            .agg(pl.col("word").unique(maintain_order=True).head(_DECIDING_WORDS))
        )
        words = dict(found.rows())
        return [words.get(number, []) for number in range(len(best))]
