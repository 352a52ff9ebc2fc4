"""Train a classifier from texts, seed words, and any labels that the user has."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from newstide.labelling.classifier import Classifier, Embed, FeatureSpace
from newstide.labelling.cluster_votes import one_hot
from newstide.labelling.mixtures import Corpus, dot, sampled_rows
from newstide.labelling.seeds import (
    CategoriesError,
    inverse_frequency,
    read_seeds,
    with_seed_columns,
)
from newstide.labelling.self_training import self_train
from newstide.models.semantic import semantic_basis
from newstide.numeric.arrays import Bools, Floats, Ints, unit_rows
from newstide.text.lexicon import Lexicon
from newstide.text.tfidf import tfidf
from newstide.text.tokens import tokenise
from newstide.text.vocabulary import learn_vocabulary

_MAX_TERMS, _MAX_DIMENSIONS = 30_000, 200
_SPARE = 15  # dimensions beyond one for each category
_MOST_FOR_BASIS = 20_000  # texts
_FEW_TEXTS = 100  # below this, a word that only one text uses still counts
_MIN_SIMILARITY, _MIN_SIMILARITY_IF_SHORT = 0.2, 0.08  # shares of a category's median


def train(
    texts: Sequence[str],
    given: Ints,
    categories: Mapping[str, Sequence[str]],
    lexicon: Lexicon,
    embed: Embed | None = None,
    other: bool = True,
    seed: int = 0,
) -> tuple[Classifier, Callable[[], Ints]]:
    """Train a classifier on the texts. Also return what gives their classes, without reading them.

    `given` is each text's position in the classes, `other` being last, or -1 if it is unknown.
    """
    texts, given, places = _distinct(texts, given)
    rng, names = np.random.default_rng(seed), list(categories)
    least = 1 if len(texts) < _FEW_TEXTS else 2
    tokens = tokenise([texts], lexicon, learning=True)
    seeds = read_seeds(categories, tokens.lexicon)
    found = seeds.count(texts, tokens)
    vocabulary, terms = learn_vocabulary(tokens, lexicon, max_terms=_MAX_TERMS, min_df=least)
    counts = with_seed_columns(terms, found)
    idf = inverse_frequency(counts)
    embedded = embed(texts) if embed else None
    corpus = Corpus(tfidf(counts, idf), embedded)
    space = FeatureSpace(vocabulary, seeds, idf, _basis(corpus, len(names), rng))

    scores = seeds.scores(found, np.asarray(terms.sum(1)).ravel(), len(names))
    if embed and embedded is not None:
        seed_vectors = embed(seeds.table["seed"].to_list())
        seed_vectors = one_hot(seeds.table["category"].to_numpy(), len(names)).T @ seed_vectors
        scores += _embedding_scores(embedded, unit_rows(seed_vectors)) * _mean_positive(scores)
    labelled = one_hot(given, len(names) + 1)[:, :-1] * 2 * _mean_positive(scores)
    scores = np.where((given >= 0)[:, None], labelled, scores)
    if not scores.any():
        raise CategoriesError(
            f"None of the seeds occurs in any of the {len(texts):,} texts. Check their spelling "
            "and language, or choose words that the texts use."
        )

    features = space.features(corpus.X, embedded)
    linear = self_train(corpus, features, scores, given, other, rng)
    best = np.where(given >= 0, given, linear.scores(features).argmax(1))
    profiles, embedding_profiles, min_similarity = _profiles(corpus, best, scores > 0)
    if not other:
        min_similarity[:] = -np.inf
    classifier = Classifier(
        names, space, linear, profiles, embedding_profiles, min_similarity, found.getnnz(0)
    )
    return classifier, lambda: classifier.predict_from(corpus.X, embedded, features).best[places]


def _distinct(texts: Sequence[str], given: Ints) -> tuple[list[str], Ints, Ints]:
    """Return each text once, its label, and each row's place among them.

    They are sorted, so that the order of the rows does not affect the result.
    """
    ordered: list[str] = []
    places = np.empty(len(texts), np.int64)
    for row in sorted(range(len(texts)), key=texts.__getitem__):  # hashing would read every text
        if not ordered or texts[row] != ordered[-1]:
            ordered.append(texts[row])
        places[row] = len(ordered) - 1
    labels = np.full(len(ordered), -1)
    np.maximum.at(labels, places, given)
    return ordered, labels, places


def _basis(corpus: Corpus, categories: int, rng: np.random.Generator) -> Floats:
    """Return the leading singular vectors. A small corpus gets few, to prevent overfitting."""
    wanted = max(min(corpus.X.shape[0] // 10, _MAX_DIMENSIONS), categories + _SPARE)
    if corpus.X.shape[0] > _MOST_FOR_BASIS:
        corpus = Corpus(corpus.X[sampled_rows(corpus.X.shape[0], _MOST_FOR_BASIS, rng)])
    return semantic_basis(corpus.X, corpus.XT, wanted, rng)


def _mean_positive(scores: Floats) -> np.float32:
    return np.float32(scores[scores > 0].mean() if scores.any() else 1)


def _embedding_scores(embedded: Floats, seed_vectors: Floats) -> Floats:
    """Score texts for each category by their embeddings' similarity to those of its seeds.

    A score is the number of standard deviations above the mean, less a half, and never negative.
    """
    cosines = embedded @ seed_vectors.T
    if seed_vectors.shape[0] > 1:
        cosines -= cosines.mean(1, keepdims=True)
    z_scores: Floats = (cosines - cosines.mean(0)) / np.maximum(cosines.std(0), 1e-6)
    scores: Floats = np.maximum(z_scores - 0.5, 0)
    return scores


def _profiles(corpus: Corpus, best: Ints, seeded: Bools) -> tuple[Floats, Floats, Floats]:
    """Return each category's word profile, embedding profile and minimum similarity.

    The profiles start from texts that hold a seed, so that unrelated texts cannot support each
    other.
    """
    texts, categories = seeded.shape
    embedded = np.zeros((texts, 0), np.float32) if corpus.embedded is None else corpus.embedded
    share = _MIN_SIMILARITY_IF_SHORT if corpus.is_short else _MIN_SIMILARITY
    assigned = one_hot(best, categories + 1)
    members = assigned * np.pad(seeded, ((0, 0), (0, 1)), constant_values=True)
    for _ in range(2):
        sizes = members.sum(0)
        weights = members / np.maximum(sizes, 1)
        if np.count_nonzero(sizes) > 1:
            weights -= weights.sum(1, keepdims=True) / np.count_nonzero(sizes) * (sizes > 0)
        weights = weights[:, :-1]
        profiles, embedding_profiles = corpus.sums(weights), embedded.T @ weights
        similarity = dot(corpus.X, profiles) + embedded @ embedding_profiles
        apart = similarity - weights * (1 + embedded.any())  # leave each text itself out
        usual = [
            np.median(apart[rows > 0, k]) if rows.any() else 1
            for k, rows in enumerate(members.T[:-1])
        ]
        least = np.maximum(share * np.array(usual, np.float32), 5e-4)
        members[:, :-1] = np.maximum(members[:, :-1], assigned[:, :-1] * (similarity > least))
    return np.ascontiguousarray(profiles), embedding_profiles, least
