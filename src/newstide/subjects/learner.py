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
_FEATURES, _KEYWORDS, _MATCH, _INTERCEPT = 15.0, 7.5, 2.0, 25.0
_SEEDS, _SEED_SHARE, _SEEDS_WORTH = 150, 0.02, 6.0  # together they weigh as so many answers
_NOES, _NOES_WORTH = 300, 400.0
_LOW = 0.95  # an article scores low if it is under this quantile
_SLIP = 0.03  # the chance that an answer is wrong
_ODD = 0.15  # an answer that the others make less likely than this is asked again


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


@dataclass(frozen=True)
class Learner:
    features: Features
    match: Floats  # how well each article matches the subject's words
    allowed: Bools  # the articles that can count

    def learn(self, rows: Ints, answers: Bools, times: Ints) -> Learnt:
        """`times` says how often each was asked. An answer that was given again is more certain."""
        kept = self.allowed[rows]
        rows, answers, times = rows[kept], answers[kept], times[kept]
        if not (len(rows) or len(self._known)):
            return Learnt(np.zeros(len(self.allowed)), rows)
        with serial_blas():
            # The words alone miss many articles that belong. The second pass takes fewer as noes.
            scores, _ = self._scores(rows, answers, times, self._scaled_match)
            scores, likelihood = self._scores(rows, answers, times, scores)
        order = np.argsort(likelihood)
        odd = rows[order][(likelihood[order] < _ODD) & (times[order] == 1)]
        return Learnt(expit(scores) * self.allowed, odd)

    @cached_property
    def _known(self) -> Ints:
        return self.features.known[self.allowed[self.features.known]]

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

    def _noes(self, scores: Floats, taken: Ints) -> Ints:
        known = self._known
        if not len(known):
            return known
        is_low = scores[known] <= np.quantile(scores[known], _LOW)
        return known[is_low & ~np.isin(known, taken)][:_NOES]

    def _scores(
        self, rows: Ints, answers: Bools, times: Ints, earlier: Floats
    ) -> tuple[Floats, Floats]:
        """Return each article's log odds, and how likely the other answers make each answer."""
        seeds = np.setdiff1d(self._seeds, rows)
        noes = self._noes(earlier, np.concatenate([rows, seeds]))
        taken, counts = np.concatenate([rows, seeds, noes]), [len(rows), len(seeds), len(noes)]
        weights = np.repeat([1, _SEEDS_WORTH / max(len(self._seeds), 1), self._no_weight], counts)
        targets = np.concatenate([answers, np.repeat([1.0, 0.0], counts[1:])])
        features, match = self.features, self._scaled_match
        dense, keywords = features.dense[taken], features.keywords[taken]
        kernel = (
            _FEATURES * (dense @ dense.T).astype(float)
            + _KEYWORDS * (keywords @ keywords.T).toarray()
            + _MATCH * np.outer(match[taken], match[taken])
            + _INTERCEPT
        )
        fit = fit_logistic(kernel, targets, weights)
        expected = expit(fit.left_out(len(rows)))
        likelihood, slip = np.where(answers, expected, 1 - expected), _SLIP**times
        right = likelihood * (1 - slip) / (likelihood * (1 - slip) + (1 - likelihood) * slip)
        targets[: len(rows)] = np.where(answers, right, 1 - right)
        dual = fit_logistic(kernel, targets, weights, fit.dual).dual
        single = dual.astype(np.float32)  # so that the features are not copied to doubles
        scores = (
            _FEATURES * (features.dense @ (single @ dense))
            + _KEYWORDS * (features.keywords @ (keywords.T @ single))
            + _MATCH * match * (dual @ match[taken])
            + _INTERCEPT * dual.sum()
        )
        return scores, likelihood

    @cached_property
    def _no_weight(self) -> float:
        """Among few articles, the subject is likely to be a large share, so the noes weigh less."""
        return min(_NOES_WORTH, 0.05 * len(self._known)) / min(_NOES, max(len(self._known), 1))


def most_telling(
    probabilities: Floats, eligible: Bools, count: int, rng: np.random.Generator
) -> Ints:
    """Draw rows to ask about, mostly those whose answers are least certain."""
    rows = np.flatnonzero(eligible)
    doubt = (probabilities[rows] * (1 - probabilities[rows]) + 1e-9) ** 3
    return rows[np.argsort(rng.exponential(size=len(rows)) / doubt)[:count]]
