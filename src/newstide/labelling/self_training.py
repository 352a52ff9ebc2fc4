"""From seed scores to a linear classifier: train on the confident texts, relabel, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from newstide.labelling.cluster_votes import margins, one_hot, stands_apart, survey
from newstide.labelling.mixtures import Corpus
from newstide.numeric.arrays import Bools, Floats, Ints

NEVER = -9  # the score of a class that must not be the answer
_DECISIVE = 0.75  # of the survey's votes
_TRUST_IN_LIKENESS, _TRUST_IN_SEEDS = 1.5, 2
_WEAK_SHARE, _CAUTIOUS_SHARE = 0.7, 0.5
_SHARES = (0.8, 0.9, 1.0, 1.0)  # of each category's texts that each round trains on
_MIXTURE_ROUNDS = 10
_PENALTY, _PENALTY_IF_SHORT, _CAUTIOUS = 0.002, 0.0007, 0.03  # for each text
_LEAST_PENALTY = 0.2
_RARE_SEEDS = 0.45  # of the texts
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


def fit_ridge(
    features: Floats, labels: Ints, counts: Floats, classes: int, penalty: float
) -> Linear:
    """Least squares on the labelled rows, each taken `counts` times."""
    rows = labels >= 0
    inputs, targets, counts = features[rows], one_hot(labels[rows], classes), counts[rows]
    centre, shares = (np.average(part, 0, counts) for part in (inputs, targets))
    weighted = ((inputs - centre) * counts[:, None]).T
    gram = weighted @ (inputs - centre) + penalty * np.eye(len(centre))
    weights = np.linalg.solve(gram, weighted @ targets).astype(np.float32)
    bias = np.where(shares > 0, shares - centre @ weights, NEVER)
    return Linear(weights, bias.astype(np.float32))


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
    penalty = max(texts * (_PENALTY_IF_SHORT if corpus.is_short else _PENALTY), _LEAST_PENALTY)
    alive = seed_scores.any(0)
    votes = survey(corpus, features, seed_scores, given, rng)

    def train(outside: Bools) -> Linear:
        outside = np.where(given >= 0, given == categories, outside)
        if corpus.is_few:
            labels = confident(_spread_by_likeness(corpus, seed_scores, given, outside), _SHARES[1])
        else:
            weak = one_hot(_weak_labels(corpus, features, seed_scores, outside), categories)
            beliefs = _spread_by_words(corpus, weak, given, outside)
            # Where seeds are rare, a group's rate of them is mostly chance.
            is_rare = corpus.is_short or seed_scores[~outside].any(1).mean() < _RARE_SEEDS
            labels = _agreed(beliefs, None if is_rare else votes)
            labels[outside] = categories
        for share in _SHARES[-1:] if corpus.is_few else _SHARES:
            labels = np.where(given >= 0, given, labels)
            model = fit_ridge(features, labels, counts, categories + 1, penalty)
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


def _weak_labels(corpus: Corpus, features: Floats, seed_scores: Floats, outside: Bools) -> Ints:
    """In whole articles, one cautious fit weeds out the seeds that are used in passing."""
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
    beliefs, possible = weak, weak.any(0) | known.any(0) | ~weak.any()
    for _ in range(_MIXTURE_ROUNDS):
        evidence = corpus.evidence(np.where((given >= 0)[:, None], known, beliefs))
        beliefs = softmax(np.where(possible, evidence, -np.inf), axis=1) * ~outside[:, None]
    return beliefs


def _spread_by_likeness(corpus: Corpus, seed_scores: Floats, given: Ints, outside: Bools) -> Floats:
    """Among few texts, each would only confirm its own label, so here the others judge it.

    `other` takes part, so that a text can leave it.
    """
    likeness = corpus.likeness()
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


def _agreed(beliefs: Floats, votes: Floats | None) -> Ints:
    """Spreading favours categories of equal size, so the survey's votes must bear it out."""
    if votes is None:
        return confident(beliefs, _SHARES[0])
    votes = votes[:, :-1]
    labels = confident((beliefs + votes) * beliefs.any(1, keepdims=True), _SHARES[0])
    labels[(beliefs.argmax(1) != votes.argmax(1)) & votes.any(1)] = -1
    return np.where(votes.max(1) >= _DECISIVE, votes.argmax(1), labels)
