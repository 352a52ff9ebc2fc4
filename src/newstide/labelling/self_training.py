"""From seed scores to a linear classifier: train on the confident texts, relabel, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from newstide.labelling.cluster_votes import cluster_votes, is_separate_subject, margins, one_hot
from newstide.labelling.mixtures import Corpus
from newstide.numeric.arrays import Bools, Floats, Ints
from newstide.numeric.threads import blocks, serial_blas, thread_map

NEVER = -9  # the score of a class that must not be the answer
_DECISIVE = 0.75  # the share of cluster votes that decides a label alone
_SIMILARITY_WEIGHT, _SEED_WEIGHT = 1.5, 2
_WEAK_SHARE, _CAUTIOUS_SHARE = 0.7, 0.5
_SHARES = (0.8, 0.9, 1.0, 1.0)  # of each category's texts that each round trains on
_MIXTURE_ROUNDS = 10
_PENALTY, _PENALTY_IF_SHORT, _CAUTIOUS = 0.002, 0.0007, 0.03  # ridge penalties, per text
_LEAST_PENALTY = 0.2
_RARE_SEEDS = 0.45  # seeds are rare if a smaller share of the texts has one
_GIVEN_WEIGHT = 5


@dataclass(frozen=True)
class LinearModel:
    """A model that scores a text near 1 for its own class, and near 0 for the rest.

    The last class is `other`.
    """

    weights: Floats
    bias: Floats

    def scores(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def confident(scores: Floats, share: float) -> Ints:
    """Label the `share` of each class's texts that have the widest margins. The rest get -1."""
    best, lead = scores.argmax(1), margins(scores)
    labels = np.full(len(scores), -1)
    for label in range(scores.shape[1]):
        rows = np.flatnonzero((best == label) & (lead > 0))
        if share < 1:
            rows = rows[np.argsort(-lead[rows], kind="stable")[: int(np.ceil(share * len(rows)))]]
        labels[rows] = label
    return labels


def fit_ridge(
    features: Floats, labels: Ints, counts: Floats, classes: int, penalty: float
) -> LinearModel:
    """Fit a ridge regression to the labelled rows, weighting each by its `counts`."""
    if not len(labelled := np.flatnonzero(labels >= 0)):  # as when every text ties between classes
        weights = np.zeros((features.shape[1], classes), np.float32)
        return LinearModel(weights, np.full(classes, NEVER, np.float32))
    counts = np.where(labels >= 0, counts, 0).astype(np.float32)
    targets = one_hot(labels, classes)
    centre, shares = (counts @ part / counts.sum() for part in (features, targets))

    def products(block: slice) -> Floats:
        inputs, roots = features[rows := labelled[block]], np.sqrt(counts[rows])[:, None]
        inputs -= centre
        inputs *= roots
        return np.hstack([inputs.T @ inputs, inputs.T @ (roots * targets[rows])])

    with serial_blas():
        sums = np.sum(thread_map(products, blocks(len(labelled))), axis=0, dtype=np.float64)
        squares, moments = np.hsplit(sums, [len(centre)])
        weights = np.linalg.solve(squares + penalty * np.eye(len(centre)), moments)
    weights = weights.astype(np.float32)
    bias = np.where(shares > 0, shares - centre @ weights, NEVER)
    return LinearModel(weights, bias.astype(np.float32))


def self_train(
    corpus: Corpus,
    features: Floats,
    seed_scores: Floats,
    given: Ints,
    other: bool,
    rng: np.random.Generator,
) -> LinearModel:
    """Train a linear model from the seed scores, then again on its own confident predictions.

    `given` holds the user's labels: a category, one past the last for `other`, or -1 for none.
    """
    texts, categories = seed_scores.shape
    counts = np.where(given >= 0, _GIVEN_WEIGHT, 1).astype(np.float32)
    penalty = max(texts * (_PENALTY_IF_SHORT if corpus.is_short else _PENALTY), _LEAST_PENALTY)
    has_seeds = seed_scores.any(0)
    votes = cluster_votes(corpus, features, seed_scores, given, rng)

    def train(outside: Bools) -> LinearModel:
        outside = np.where(given >= 0, given == categories, outside)
        if corpus.is_small:
            labels = confident(
                _spread_by_similarity(corpus, seed_scores, given, outside), _SHARES[1]
            )
        else:
            weak = one_hot(_weak_labels(corpus, features, seed_scores, outside), categories)
            probabilities = _spread_by_words(corpus, weak, given, outside)
            # Where seeds are rare, a group's rate of them is mostly chance.
            is_rare = corpus.is_short or seed_scores[~outside].any(1).mean() < _RARE_SEEDS
            labels = _agreed(probabilities, None if is_rare else votes)
            labels[outside] = categories
        for share in _SHARES[-1:] if corpus.is_small else _SHARES:
            labels = np.where(given >= 0, given, labels)
            model = fit_ridge(features, labels, counts, categories + 1, penalty)
            labels = confident(model.scores(features), share)
        return model

    if other and votes is not None and (outside := votes[:, -1] >= 0.5).any():
        model = train(outside)
        members = one_hot(model.scores(features).argmax(1), categories + 1)
        called_other = given[outside & (given >= 0)] == categories
        confirmed = called_other.sum() >= max(2, 0.7 * len(called_other))
        if confirmed or is_separate_subject(
            corpus, members[:, np.append(has_seeds, True)], seed_scores[:, has_seeds]
        ):
            return model
    return train(np.zeros(texts, np.bool_))


def _weak_labels(corpus: Corpus, features: Floats, seed_scores: Floats, outside: Bools) -> Ints:
    """Make the first labels from the seed scores.

    For whole articles, a strongly regularised fit then removes seeds that are used in passing.
    """
    categories = seed_scores.shape[1]
    labels = confident(seed_scores * ~outside[:, None], _WEAK_SHARE)
    if corpus.is_short or (labels < 0).all():
        return labels
    evenly = 1 / np.bincount(labels + 1)[labels + 1]
    scores = fit_ridge(features, labels, evenly, categories, _CAUTIOUS * categories).scores(
        features
    )
    return confident(scores * ~outside[:, None], _CAUTIOUS_SHARE)


def _spread_by_words(corpus: Corpus, weak: Floats, given: Ints, outside: Bools) -> Floats:
    """Spread the weak labels through the words that their texts share with the rest."""
    known = one_hot(given, weak.shape[1] + 1)[:, :-1]
    probabilities, possible = weak, weak.any(0) | known.any(0) | ~weak.any()
    for _ in range(_MIXTURE_ROUNDS):
        evidence = corpus.evidence(np.where((given >= 0)[:, None], known, probabilities))
        probabilities = softmax(np.where(possible, evidence, -np.inf), axis=1) * ~outside[:, None]
    return probabilities


def _spread_by_similarity(
    corpus: Corpus, seed_scores: Floats, given: Ints, outside: Bools
) -> Floats:
    """Spread the labels of a small corpus, by each text's similarity to the other texts.

    With few texts, word distributions would only confirm each text's own label. `other` is treated
    as one more class, so that a text can move out of it.
    """
    similarity = corpus.similarity()
    seeded = np.pad(seed_scores / seed_scores[seed_scores > 0].mean(), ((0, 0), (0, 1)))
    classes = seeded.shape[1]
    possible = np.append(seed_scores.any(0), (outside & (given < 0)).any())
    weak = np.minimum(seeded, 1) * one_hot(seeded.argmax(1), classes)
    probabilities: Floats = np.where(
        outside[:, None], one_hot(np.array([classes - 1]), classes), weak
    )
    for _ in range(_MIXTURE_ROUNDS):
        probabilities = np.where((given >= 0)[:, None], one_hot(given, classes), probabilities)
        near = similarity @ probabilities / (probabilities.sum(0) - probabilities + 1)
        near -= near.mean(0)
        near /= max(near[:, possible].std(), 1e-9)
        evidence = _SIMILARITY_WEIGHT * near + _SEED_WEIGHT * np.sqrt(seeded)
        probabilities = softmax(np.where(possible, evidence, -np.inf), axis=1)
    return probabilities


def _agreed(probabilities: Floats, votes: Floats | None) -> Ints:
    """Keep the spread labels that the cluster votes agree with, and add the decisive votes.

    The votes are a check on spreading, which favours categories of equal size.
    """
    if votes is None:
        return confident(probabilities, _SHARES[0])
    votes = votes[:, :-1]
    labels = confident((probabilities + votes) * probabilities.any(1, keepdims=True), _SHARES[0])
    labels[(probabilities.argmax(1) != votes.argmax(1)) & votes.any(1)] = -1
    return np.where(votes.max(1) >= _DECISIVE, votes.argmax(1), labels)
