"""Learn from a few answers how likely each article is to be about a subject.

It is a logistic regression. Beside the answers, it takes the articles that best match the subject's
words as faint yeses, and a sample of those that score low as noes. The result depends only on the
features, the words and the answers, so anyone who has those gets the same line.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.threads import serial_blas
from newstide.subjects.logistic import fit_logistic

# The prior variances of the coefficients.
FEATURE_VARIANCE, INTERCEPT_VARIANCE, _KEYWORDS, _MATCH = 15.0, 25.0, 7.5, 2.0
_SEEDS, _SEED_SHARE, _SEEDS_WORTH = 150, 0.02, 2.5  # a worth is in answers, for all together
_NOES, _NOES_WORTH, _WRONG_NOES = 300, (10.0, 130.0), 3.0
_NOES_FADE_FROM = 75  # answers
# No noes come from the articles that score highest: at first a twentieth, and then a multiple of
# the subject's share. The words alone miss many that belong, so that takes a few passes.
_FIRST_SPARED, _SPARED, _MOST_SPARED, _MOST_PASSES = 0.05, 2.0, 0.8, 4
_SLIP = 0.03  # the chance that an answer is wrong
_MODERATION = 0.5  # log odds from a few answers are too extreme to judge another answer by
_ODD = 0.25  # an answer that the others make less likely than this is asked again


@dataclass(frozen=True)
class Features:
    """A row for each article."""

    dense: Floats
    keywords: Sparse
    # The rows of the articles that the study had at its fit, in a fixed random order. Only these
    # are taken as seeds or noes, so that a new article moves no other's score.
    known: Ints


@dataclass(frozen=True)
class Learnt:
    probabilities: Floats  # of each article
    odd: Ints  # the rows whose answers look like slips, the oddest first
    examples: Ints  # the rows that it learnt from, answered or not
    roots: Floats  # of the loss's curvature at each of them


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
        ranking, spared = self._scaled_match, _FIRST_SPARED
        with serial_blas():
            for done in range(_MOST_PASSES):
                low = known[ranking[known] <= np.quantile(ranking[known], 1 - spared)]
                worth = self._noes_worth(spared / _SPARED, len(rows))
                learnt = self._pass(rows, answers, times, low, worth)
                ranking, before = learnt.probabilities, spared
                spared = min(_SPARED * float(ranking[known].mean()), _MOST_SPARED)
                if done and spared < max(1.2 * before, _FIRST_SPARED):
                    break
        return learnt

    @cached_property
    def _known(self) -> Ints:
        known = self.features.known[self.allowed[self.features.known]]
        return known if len(known) else np.flatnonzero(self.allowed)

    @cached_property
    def _seeds(self) -> Ints:
        count = int(np.clip(_SEED_SHARE * len(self._known), 5, _SEEDS))
        best = self._known[np.argsort(-self.match[self._known], kind="stable")[:count]]
        return best[self.match[best] > 0]

    @cached_property
    def _scaled_match(self) -> Floats:
        least = self.match[self._seeds[-1]] if len(self._seeds) else 1
        scaled: Floats = np.minimum(self.match / least, 1.5)
        return scaled

    def _noes_worth(self, share: float, answers: int) -> float:
        """The larger the subject's `share`, the more noes are wrong, and they would hold it down.

        Among few articles, it is also likelier to be larger than it seems. And as answers
        add real noes, the assumed ones give way, or the level would sink with every check.
        """
        least, most = _NOES_WORTH
        most = min(most * _NOES_FADE_FROM / max(answers, _NOES_FADE_FROM), 0.05 * len(self._known))
        return min(most, max(least, _WRONG_NOES / max(share, 1e-9)))

    def _pass(
        self, rows: Ints, answers: Bools, times: Ints, low: Ints, noes_worth: float
    ) -> Learnt:
        """`low` are the rows that may be taken as noes."""
        seeds = np.setdiff1d(self._seeds, rows)
        noes = low[~np.isin(low, np.concatenate([rows, seeds]))][:_NOES]
        taken, counts = np.concatenate([rows, seeds, noes]), [len(rows), len(seeds), len(noes)]
        each = [1, _SEEDS_WORTH / max(len(self._seeds), 1), noes_worth / max(len(noes), 1)]
        weights = np.repeat(each, counts)
        targets = np.concatenate([answers, np.repeat([1.0, 0.0], counts[1:])])
        features, match = self.features, self._scaled_match
        dense, keywords = features.dense[taken], features.keywords[taken]
        kernel = (
            FEATURE_VARIANCE * (dense @ dense.T).astype(float)
            + _KEYWORDS * (keywords @ keywords.T).toarray()
            + _MATCH * np.outer(match[taken], match[taken])
            + INTERCEPT_VARIANCE
        )
        fit = fit_logistic(kernel, targets, weights)
        expected = expit(_MODERATION * fit.left_out(len(rows)))
        likelihood, slip = np.where(answers, expected, 1 - expected), _SLIP**times
        right = likelihood * (1 - slip) / (likelihood * (1 - slip) + (1 - likelihood) * slip)
        targets[: len(rows)] = np.where(answers, right, 1 - right)
        dual = (fit := fit_logistic(kernel, targets, weights, fit.dual)).dual
        single = dual.astype(np.float32)  # so that the features are not copied to doubles
        scores = (
            FEATURE_VARIANCE * (features.dense @ (single @ dense))
            + _KEYWORDS * (features.keywords @ (keywords.T @ single))
            + _MATCH * match * (dual @ match[taken])
            + INTERCEPT_VARIANCE * dual.sum()
        )
        order = np.argsort(likelihood)
        odd = rows[order][(likelihood[order] < _ODD) & (times[order] == 1)]
        return Learnt(expit(scores) * self.allowed, odd, taken, fit.roots)
