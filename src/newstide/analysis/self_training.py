"""From seed scores to a linear classifier: train on the confident texts, relabel, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from newstide.analysis.survey import margins, one_hot, stands_apart, survey
from newstide.arrays import Bools, Floats, Ints
from newstide.models.mixtures import Corpus

_DECISIVE = 0.6  # of the survey's votes
_TRUST_IN_LIKENESS, _TRUST_IN_SEEDS = 1.5, 2
_WEAK_SHARE = 0.7
_SHARES = (0.8, 0.9, 1.0, 1.0)  # of each category's texts that each round trains on
_MIXTURE_ROUNDS = 10
_PENALTY, _LEAST_PENALTY = 0.0007, 0.2  # for each text, and in all
_GIVEN_WEIGHT = 5


@dataclass(frozen=True)
class Linear:
    """Scores near 1 for a text's own class, and near 0 for the rest. The last class is `other`."""

    weights: Floats
    bias: Floats

    def scores(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def confident(scores: Floats, share: float) -> Ints:
    """Each text's best class if it is in the clearest `share` of that class, and else -1."""
    best, lead = scores.argmax(1), margins(scores)
    labels = np.full(len(scores), -1)
    for label in range(scores.shape[1]):
        rows = np.flatnonzero((best == label) & (lead > 0))
        clearest = rows[np.argsort(-lead[rows], kind="stable")]
        labels[clearest[: int(np.ceil(share * len(rows)))]] = label
    return labels


def fit_ridge(features: Floats, labels: Ints, counts: Floats, classes: int) -> Linear:
    """Least squares on the labelled rows, each taken `counts` times."""
    rows = labels >= 0
    inputs, targets, counts = features[rows], one_hot(labels[rows], classes), counts[rows]
    centre, shares = (np.average(part, 0, counts) for part in (inputs, targets))
    weighted = ((inputs - centre) * counts[:, None]).T
    gram = weighted @ (inputs - centre) + max(_PENALTY * counts.sum(), _LEAST_PENALTY) * np.eye(
        len(centre)
    )
    weights = np.linalg.solve(gram, weighted @ targets).astype(np.float32)
    # A class with no example is never the answer.
    return Linear(weights, np.where(shares > 0, shares - centre @ weights, -9).astype(np.float32))


def self_train(
    corpus: Corpus,
    features: Floats,
    seed_scores: Floats,
    given: Ints,
    other: bool,
    rng: np.random.Generator,
) -> Linear:
    """`given` holds the user's labels: a category, one past the last for `other`, or -1."""
    texts, categories = seed_scores.shape
    counts = np.where(given >= 0, _GIVEN_WEIGHT, 1).astype(np.float32)
    alive = seed_scores.any(0)
    votes = survey(corpus, features, seed_scores, given, rng)

    def train(outside: Bools) -> Linear:
        outside = np.where(given >= 0, given == categories, outside)
        if corpus.is_few:
            labels = confident(_spread_by_likeness(corpus, seed_scores, given, outside), _SHARES[1])
        else:
            labels = _agreed(_spread_by_words(corpus, seed_scores, given, outside), votes, corpus)
            labels[outside] = categories
        for share in _SHARES[-1:] if corpus.is_few else _SHARES:
            labels = np.where(given >= 0, given, labels)
            model = fit_ridge(features, labels, counts, categories + 1)
            labels = confident(model.scores(features), share)
        return model

    if other and votes is not None and (outside := votes[:, -1] >= 0.5).any():
        model = train(outside)
        members = one_hot(model.scores(features).argmax(1), categories + 1)
        said = given[outside & (given >= 0)] == categories
        vouched = said.sum() >= max(2, 0.7 * len(said))
        if vouched or stands_apart(
            corpus, members[:, np.append(alive, True)], seed_scores[:, alive]
        ):
            return model
    return train(np.zeros(texts, np.bool_))


def _spread_by_words(corpus: Corpus, seed_scores: Floats, given: Ints, outside: Bools) -> Floats:
    """Spread the weak labels through the words that their texts share with the rest."""
    categories, inside = seed_scores.shape[1], ~outside[:, None]
    known = one_hot(given, categories + 1)[:, :-1]
    beliefs: Floats = one_hot(confident(seed_scores * inside, _WEAK_SHARE), categories)
    for _ in range(_MIXTURE_ROUNDS):
        evidence = corpus.evidence(np.where((given >= 0)[:, None], known, beliefs))
        beliefs = softmax(np.where(seed_scores.any(0), evidence, -np.inf), axis=1) * inside
    return beliefs


def _spread_by_likeness(corpus: Corpus, seed_scores: Floats, given: Ints, outside: Bools) -> Floats:
    """Among few texts, each would only confirm its own label, so here the others judge it.

    `other` takes part, so that a text can leave it.
    """
    likeness = (corpus.X @ corpus.XT).toarray()
    np.fill_diagonal(likeness, 0)
    seeded = np.pad(seed_scores / seed_scores[seed_scores > 0].mean(), ((0, 0), (0, 1)))
    classes = seeded.shape[1]
    possible = np.append(seed_scores.any(0), (outside & (given < 0)).any())
    weak = np.minimum(seeded, 1) * one_hot(seeded.argmax(1), classes)
    beliefs: Floats = np.where(outside[:, None], one_hot(np.array([classes - 1]), classes), weak)
    for _ in range(_MIXTURE_ROUNDS):
        beliefs = np.where((given >= 0)[:, None], one_hot(given, classes), beliefs)
        near = likeness @ beliefs / (beliefs.sum(0) - beliefs + 1)
        near -= near.mean(0)
        near /= max(near[:, possible].std(), 1e-9)
        evidence = _TRUST_IN_LIKENESS * near + _TRUST_IN_SEEDS * np.sqrt(seeded)
        beliefs = softmax(np.where(possible, evidence, -np.inf), axis=1)
    return beliefs


def _agreed(beliefs: Floats, votes: Floats | None, corpus: Corpus) -> Ints:
    """Spreading favours categories of equal size, so the survey's votes must bear it out."""
    if votes is None or corpus.is_short:
        return confident(beliefs, _SHARES[0])
    votes = votes[:, :-1]
    labels = confident((beliefs + votes) * beliefs.any(1, keepdims=True), _SHARES[0])
    labels[(beliefs.argmax(1) != votes.argmax(1)) & votes.any(1)] = -1
    return np.where(votes.max(1) >= _DECISIVE, votes.argmax(1), labels)
