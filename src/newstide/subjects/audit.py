"""An audit: a probability sample of articles, and what its answers say about a line.

Articles are drawn more often where the line is likelier to be wrong, and each answer is weighted
by the inverse of its chance (Zrnic and Candès, "Active statistical inference", 2024). Rare
subjects leave too few errors in a sample for their normal intervals, so these are Bayesian.
"""

from dataclasses import dataclass

import numpy as np

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse

_COUNTED_SHARE = 0.35  # the share of a sample that comes from the articles that the line counts
_UNIFORM = 0.4  # on each side, the share that is drawn evenly, so that no answer weighs too much
_REPLICATES = 4000
_TAILS = (0.025, 0.975)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. NaN where the answers say nothing."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class LineAccuracy:
    precision: Estimate  # of the articles that the line counts, the share that belong
    recall: Estimate  # of those that belong, the share that it counts
    share: Estimate  # of all articles, the share that belong


def answer_deviations(weights: Floats, topics: Sparse, is_probability: bool) -> Floats:
    """Guess the standard deviation of each article's answer, from a line's `weights`.

    What a line misses is likeliest to lie in the `topics` that its own articles have.
    """
    rates = (topics.T @ weights) / (np.asarray(topics.sum(0)).ravel() + 1e-9)
    probability = (topics @ rates + weights) / 2 if is_probability else topics @ rates
    deviation: Floats = np.sqrt(np.maximum(probability * (1 - probability), 0))
    return deviation


def draw(
    counted: Bools, deviations: Floats, eligible: Bools, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return the rows of a sample in random order, and each one's weight.

    `deviations` is proportional to the standard deviation of each article's answer. A weight is
    the sample's size over the article's inclusion probability, so it stays valid when only some of
    the sample is answered.
    """
    rows = rng.permutation(np.flatnonzero(eligible))
    size, rates = min(size, len(rows)), np.zeros(len(rows))
    for side, share in ((counted[rows], _COUNTED_SHARE), (~counted[rows], 1 - _COUNTED_SHARE)):
        if side.any():
            own = deviations[rows[side]].astype(float) + 1e-9
            rates[side] = share * (_UNIFORM / len(own) + (1 - _UNIFORM) * own / own.sum())
    probabilities = _inclusion_probabilities(rates, size)
    # Systematic sampling, in random order within each side, so that each side gets its share.
    order = np.argsort(counted[rows], kind="stable")
    places = np.searchsorted(
        np.cumsum(probabilities[order])[:-1], rng.random() + np.arange(size), "right"
    )
    chosen = rng.permutation(order[np.unique(places)])
    return rows[chosen], size / probabilities[chosen]


def _inclusion_probabilities(rates: Floats, size: int) -> Floats:
    """Scale the rates to add up to `size`, with none above one."""
    certain = np.zeros(len(rates), bool)
    while not certain.all():
        probabilities = np.where(certain, 1, rates * (size - certain.sum()) / rates[~certain].sum())
        if (probabilities <= 1).all():
            return probabilities
        certain |= probabilities >= 1
    return np.ones(len(rates))


def accuracy(counted: Bools, answers: Floats, rows: Ints, weights: Floats) -> LineAccuracy:
    """Estimate a line's precision and recall, and the true share of its subject.

    `answers` is 1 or 0 for each article that anyone has judged, and NaN for the rest.
    `rows` are the audit's answered articles, with the `weights` that `draw` gave them.
    """
    # Each sampled article represents itself, and so many of those that nobody has judged.
    represented = np.maximum(weights / len(rows) - 1, 1e-6)
    rng = np.random.default_rng(0)
    hits, misses = (
        _positives(answers[side], answers[rows][side[rows]], represented[side[rows]], rng)
        for side in (counted, ~counted)
    )

    def estimate(values: tuple[Floats, ...]) -> Estimate:
        value, low, high = values
        limits = float(np.quantile(low, _TAILS[0])), float(np.quantile(high, _TAILS[1]))
        return Estimate(float(value), min(limits[0], float(value)), max(limits[1], float(value)))

    value, low, high = misses
    with np.errstate(invalid="ignore"):
        return LineAccuracy(
            estimate(tuple(hit / counted.sum() for hit in hits)),
            estimate(tuple(h / (h + m) for h, m in zip(hits, (value, high, low), strict=True))),
            estimate(tuple((h + m) / len(counted) for h, m in zip(hits, misses, strict=True))),
        )


def _positives(
    answers: Floats, sample: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """How many of these articles belong: the estimate, and replicates for each end of its interval.

    The replicates are a weighted Bayesian bootstrap, with Jeffreys's prior of half a yes and half
    a no. The half that widens the interval gets the largest sampling weight, since a sample may
    well hold none of the rare errors among the articles that are seldom drawn.
    """
    known, unknown = np.nansum(answers), np.isnan(answers).sum()
    if not len(sample):
        return np.array(np.nan if unknown else known), np.array(known), np.array(known + unknown)
    drawn = rng.exponential(size=(_REPLICATES, len(sample))) * weights
    yes, no = drawn @ sample, drawn @ (1 - sample)
    outwards, inwards = rng.gamma(0.5, size=(2, _REPLICATES)) * [[weights.max()], [weights.min()]]
    total = yes + no + outwards + inwards
    low = (yes + inwards) / total * sample.any()
    high = 1 - (no + inwards) / total * (not sample.all())
    value = np.average(sample, weights=weights)
    # Even at a known rate, the number among the unknown is a matter of chance.
    least, most = (known + rng.binomial(unknown, np.clip(rate, 0, 1)) for rate in (low, high))
    return np.asarray(known + unknown * value), least, most
