"""The learner, the choice of questions and the audit, against slow or known answers."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from newstide.numeric.arrays import unit_rows
from newstide.subjects import questions
from newstide.subjects.audit import accuracy, draw
from newstide.subjects.learner import (
    FEATURE_VARIANCE,
    INTERCEPT_VARIANCE,
    Features,
    Learner,
    Learnt,
)
from newstide.subjects.logistic import fit_logistic
from newstide.subjects.questions import next_questions, span_means


def examples():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 5))
    return X, (rng.random(80) < expit(X[:, 0] * 2)).astype(float), rng.uniform(0.2, 2, 80)


def test_the_dual_fit_is_scikit_learns_logistic_regression():
    X, y, weights = examples()
    peer = LogisticRegression(C=3, fit_intercept=False, tol=1e-8).fit(X, y, weights)
    fit = fit_logistic(3 * X @ X.T, y, weights)
    assert fit.kernel @ fit.dual == pytest.approx(peer.decision_function(X), abs=0.01)


def test_left_out_odds_are_those_of_a_fit_without_the_example():
    X, y, weights = examples()
    kernel = X @ X.T
    refits = [fit_logistic(kernel, y, weights * (np.arange(80) != n)).dual for n in range(10)]
    exact = [kernel[n] @ dual for n, dual in enumerate(refits)]
    assert fit_logistic(kernel, y, weights).left_out(10) == pytest.approx(exact, abs=0.06)


@pytest.mark.parametrize(("base", "noise"), [(-5, 1), (-2, 2)])
def test_an_audits_intervals_cover_the_truth(base, noise):
    rng = np.random.default_rng(1)
    odds = rng.normal(base, 2.5, 3000)
    belongs, chances = rng.random(3000) < expit(odds), expit(odds + rng.normal(0, noise, 3000))
    counted, covered, shares = chances >= 0.5, [], []
    truths = belongs[counted].mean(), counted[belongs].mean(), belongs.mean()
    for _ in range(100):
        doubt = np.sqrt(chances * (1 - chances))
        rows, weights = draw(counted, doubt, np.ones(3000, bool), 60, rng)
        answers = np.full(3000, np.nan)
        answers[rows] = belongs[rows]
        found = accuracy(counted, answers, rows, weights)
        estimates = found.precision, found.recall, found.share
        covered.append([e.low <= t <= e.high for e, t in zip(estimates, truths, strict=True)])
        shares.append(found.share.value)
    assert np.mean(covered, 0).min() >= 0.9
    assert np.mean(shares) == pytest.approx(truths[2], rel=0.1)


def test_a_subject_that_is_half_of_a_small_corpus_is_not_held_down_by_the_pseudo_negatives():
    levels, rows = [], np.arange(1000)
    for rng in map(np.random.default_rng, range(4)):
        dense = unit_rows(rng.normal(size=(1000, 20)).astype(np.float32))
        belongs = rng.random(1000) < expit(10 * dense[:, 0])
        features = Features(dense, sparse.csr_matrix((1000, 1)), rows)
        learner = Learner(features, dense[:, :2].sum(1).clip(0), np.ones(1000, bool))
        learnt = learner.learn(rows[:20], belongs[:20], np.ones(20, int))
        levels.append(learnt.probabilities.mean() / belongs.mean())
    assert np.mean(levels) == pytest.approx(1, abs=0.3)


def test_an_audit_of_every_article_is_exact():
    counted, belongs = np.arange(30) < 10, np.arange(30) % 3 == 0
    rows, weights = draw(counted, np.ones(30), np.ones(30, bool), 99, np.random.default_rng(0))
    found = accuracy(counted, belongs.astype(float), rows, weights)
    assert sorted(rows) == list(range(30))
    assert (found.precision.low, found.recall.high, found.share.value) == (0.4, 0.4, 1 / 3)


def test_each_question_lowers_the_lines_variance_most():
    rng, unit = np.random.default_rng(2), (INTERCEPT_VARIANCE / FEATURE_VARIANCE) ** 0.5
    dense, chances = rng.normal(size=(120, 4)), rng.uniform(0.1, 0.9, 120)
    spans, doubt = span_means(np.arange(120) // 10), chances * (1 - chances)
    assert spans.toarray() == pytest.approx(np.kron(np.eye(4), np.full(30, 1 / 30)))
    X = np.column_stack([dense, np.full(120, unit)])
    slopes = spans @ (X * doubt[:, None])
    slopes -= questions._SHAPE * slopes.mean(0)
    precision = X[:5].T @ X[:5] + np.eye(5) / FEATURE_VARIANCE
    told = [
        np.outer(x, x) / (1 / d + questions._OWN_VARIANCE) for x, d in zip(X, doubt, strict=True)
    ]
    left, expected = list(range(120)), []
    for _ in range(6):
        variances = [
            np.trace(slopes @ np.linalg.solve(precision + told[n], slopes.T)) for n in left
        ]
        expected.append(left.pop(np.argmin(variances)))
        precision += told[expected[-1]]
    learnt = Learnt(chances, np.arange(0), np.arange(5), np.ones(5))
    assert next_questions(learnt, dense, spans, np.ones(120, bool), 6, rng).tolist() == expected
