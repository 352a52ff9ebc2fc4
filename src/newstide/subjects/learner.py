"""Learn from a few answers how likely each article is to be about a subject.

It is a logistic regression. Beside the answers, it learns from pseudo-labels of small weight: the
articles that best match the subject's words as positives, and a sample of those that score low as
negatives. The result depends only on the features, the words and the answers, so anyone who has
those gets the same line.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.fixed_point import FixedPointMatrix
from newstide.numeric.threads import serial_blas
from newstide.subjects.logistic import fit_logistic

# The prior variances of the coefficients.
FEATURE_VARIANCE, INTERCEPT_VARIANCE, _KEYWORD_VARIANCE, _MATCH_VARIANCE = 15.0, 25.0, 7.5, 2.0
# The pseudo-labels. Each weight is that of all of them together, where one answer weighs 1.
_POSITIVES, _POSITIVE_SHARE, _POSITIVES_WEIGHT = 150, 0.02, 2.5
_NEGATIVES, _NEGATIVES_WEIGHT, _FALSE_NEGATIVES_WEIGHT = 300, (10.0, 130.0), 3.0
_NEGATIVES_FADE_FROM = 75  # answers
# The articles that score highest are excluded from the negatives: at first a twentieth, and then a
# multiple of the subject's share. The words alone miss many that belong, so that takes some passes.
_FIRST_EXCLUDED, _EXCLUDED_MULTIPLE, _MOST_EXCLUDED, _MOST_PASSES = 0.05, 2.0, 0.8, 4
_LABEL_NOISE = 0.03  # the chance that an answer is wrong
_SHRINKAGE = 0.5  # of leave-one-out log odds, which a few answers make too extreme
_SUSPECT_BELOW = 0.25  # an answer that the others make less likely than this is asked again


@dataclass(frozen=True)
class Features:
    """A row for each article."""

    dense: Floats | FixedPointMatrix
    keywords: Sparse
    # The rows of the articles that the study had at its fit, in a fixed random order. Only these
    # get pseudo-labels, so that a new article moves no other's score.
    known: Ints


@dataclass(frozen=True)
class Learnt:
    probabilities: Floats  # of each article
    suspect: Ints  # the rows whose answers look like mistakes, the least likely first
    examples: Ints  # the rows that it learnt from, answered or not
    sqrt_curvature: Floats  # of the loss, at each of them


@dataclass(frozen=True)
class Learner:
    features: Features
    match: Floats  # how well each article matches the subject's words
    allowed: Bools  # the articles that can count

    def learn(self, rows: Ints, answers: Bools, times: Ints) -> Learnt:
        """`times` says how often each was asked. An answer that was given again is more certain."""
        kept = self.allowed[rows]
        rows, answers, times = rows[kept], answers[kept], times[kept]
        if not len(known := self._known):
            return Learnt(np.zeros(len(self.allowed)), rows[:0], rows[:0], np.zeros(0))
        ranking, excluded = self._scaled_match, _FIRST_EXCLUDED
        with serial_blas():
            for done in range(_MOST_PASSES):
                low = known[ranking[known] <= np.quantile(ranking[known], 1 - excluded)]
                weight = self._negatives_weight(excluded / _EXCLUDED_MULTIPLE, len(rows))
                learnt = self._fit(rows, answers, times, low, weight)
                ranking, before = learnt.probabilities, excluded
                excluded = min(_EXCLUDED_MULTIPLE * float(ranking[known].mean()), _MOST_EXCLUDED)
                if done and excluded < max(1.2 * before, _FIRST_EXCLUDED):
                    break
        return learnt

    @cached_property
    def _known(self) -> Ints:
        known = self.features.known[self.allowed[self.features.known]]
        return known if len(known) else np.flatnonzero(self.allowed)

    @cached_property
    def _pseudo_positives(self) -> Ints:
        count = int(np.clip(_POSITIVE_SHARE * len(self._known), 5, _POSITIVES))
        best = self._known[np.argsort(-self.match[self._known], kind="stable")[:count]]
        return best[self.match[best] > 0]

    @cached_property
    def _scaled_match(self) -> Floats:
        least = self.match[self._pseudo_positives[-1]] if len(self._pseudo_positives) else 1
        scaled: Floats = np.minimum(self.match / least, 1.5)
        return scaled

    def _negatives_weight(self, share: float, answers: int) -> float:
        """Return the pseudo-negatives' total weight, which falls as `share` and `answers` grow.

        In a large subject more of them are wrong, and they would pull its level down. So would
        keeping their full weight as real negatives come in. In a small corpus they weigh less too,
        since its share is less certain.
        """
        least, most = _NEGATIVES_WEIGHT
        most = min(
            most * _NEGATIVES_FADE_FROM / max(answers, _NEGATIVES_FADE_FROM),
            0.05 * len(self._known),
        )
        return min(most, max(least, _FALSE_NEGATIVES_WEIGHT / max(share, 1e-9)))

    def _fit(
        self, rows: Ints, answers: Bools, times: Ints, low: Ints, negatives_weight: float
    ) -> Learnt:
        """Fit once, soften each answer by its chance of being a mistake, and fit again.

        `low` are the rows that may be taken as negatives.
        """
        positives = np.setdiff1d(self._pseudo_positives, rows)
        negatives = low[~np.isin(low, np.concatenate([rows, positives]))][:_NEGATIVES]
        examples, counts = (
            np.concatenate([rows, positives, negatives]),
            [len(rows), len(positives), len(negatives)],
        )
        each = [
            1,
            _POSITIVES_WEIGHT / max(len(self._pseudo_positives), 1),
            negatives_weight / max(len(negatives), 1),
        ]
        weights = np.repeat(each, counts)
        targets = np.concatenate([answers, np.repeat([1.0, 0.0], counts[1:])])
        features, match = self.features, self._scaled_match
        dense, keywords = features.dense[examples], features.keywords[examples]
        kernel = (
            FEATURE_VARIANCE * (dense @ dense.T).astype(float)
            + _KEYWORD_VARIANCE * (keywords @ keywords.T).toarray()
            + _MATCH_VARIANCE * np.outer(match[examples], match[examples])
            + INTERCEPT_VARIANCE
        )
        fit = fit_logistic(kernel, targets, weights)
        expected = expit(_SHRINKAGE * fit.left_out(len(rows)))
        likelihood, noise = np.where(answers, expected, 1 - expected), _LABEL_NOISE**times
        is_right = likelihood * (1 - noise) / (likelihood * (1 - noise) + (1 - likelihood) * noise)
        targets[: len(rows)] = np.where(answers, is_right, 1 - is_right)
        dual = (fit := fit_logistic(kernel, targets, weights, fit.dual)).dual
        single = dual.astype(np.float32)  # so that the features are not copied to doubles
        scores = (
            FEATURE_VARIANCE * (features.dense @ (single @ dense))
            + _KEYWORD_VARIANCE * (features.keywords @ (keywords.T @ single))
            + _MATCH_VARIANCE * match * (dual @ match[examples])
            + INTERCEPT_VARIANCE * dual.sum()
        )
        order = np.argsort(likelihood)
        suspect = rows[order][(likelihood[order] < _SUSPECT_BELOW) & (times[order] == 1)]
        return Learnt(expit(scores) * self.allowed, suspect, examples, fit.sqrt_curvature)
