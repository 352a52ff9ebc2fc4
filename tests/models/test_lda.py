"""LDA's kernels against slow, obvious versions, and the estimator on known topics."""

import tracemalloc
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from newstide.estimators.lda import LDA
from newstide.models.lda import allocate, cvb
from newstide.models.lda.likelihood import completion, likelihood, mixtures
from newstide.numeric.arrays import unit_rows
from newstide.numeric.simd import padded, padded_zeros
from newstide.topics.matching import pair
from support.corpus import THEMES, news
from support.studies import build_study, topic_of


def drawn(texts=400, terms=300, k=8, tokens=120, alpha=0.2, seed=0):
    rng = np.random.default_rng(seed)
    topics, shares = rng.dirichlet([0.05] * terms, k), rng.dirichlet([alpha] * k, texts)
    return sparse.csr_matrix(rng.multinomial(tokens, shares @ topics), dtype=np.float32), topics


@pytest.mark.parametrize("k", [1, 5, 16, 37, 150])
def test_a_step_equals_the_formula(k):
    rng, X = np.random.default_rng(k), drawn(30, 60, tokens=80)[0]
    alpha, eta, inverse = rng.random(k) + 0.01, np.full(k, 0.05), rng.random(k) + 0.1
    own, other = rng.gamma(0.5, 3, (30, k)) + alpha, rng.gamma(0.5, 3, (60, k)) + eta
    expected = np.zeros((30, k))
    for row, term, count in zip(*sparse.find(X), strict=True):
        itself = own[row] * other[term] * inverse
        itself /= itself.sum()
        shares = np.maximum(own[row] - itself, alpha) * np.maximum(other[term] - itself, eta)
        expected[row] += count * shares * inverse / (shares @ inverse)

    operands = map(padded, (own, other, np.array([alpha, eta, inverse])))
    out, scratch = padded_zeros(30, k), padded_zeros(cvb.SCRATCH_ROWS, k)
    cvb.recount(X.indptr, X.indices, X.data, *operands, out, scratch)
    np.testing.assert_allclose(out[:, :k], expected, rtol=2e-3, atol=1e-4)


def test_mixtures_and_likelihood_equal_dense_arithmetic():
    X, topics = drawn(40, k=20)
    topics = (topics + 1e-4) / (topics + 1e-4).sum(1, keepdims=True)
    shares, dense = np.full((40, 20), 1 / 20), X.toarray()
    for _ in range(2000):
        shares = shares * (dense / (shares @ topics) @ topics.T) + 0.1
        shares /= shares.sum(1, keepdims=True)

    scaled = topics * np.arange(1, 21)[:, None]
    np.testing.assert_allclose(mixtures(X, scaled, 0.1), shares, atol=3e-3)
    expected = (dense * np.log(shares @ topics)).sum()
    assert likelihood(X, shares, scaled).log_likelihood == pytest.approx(expected, rel=1e-5)


def test_uniform_topics_have_the_vocabulary_size_as_perplexity():
    found = completion(X := drawn()[0], np.ones((3, 300)), 0.1, np.random.default_rng(0))
    assert found.perplexity == pytest.approx(300, rel=1e-4)
    assert found.tokens == pytest.approx(X.sum() / 2, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_planted_topics_and_their_prior_are_recovered(seed):
    X, topics = drawn(seed=seed)
    model = LDA(8, random_state=seed).fit(X)
    cosines = unit_rows(topics) @ unit_rows(model.components_).T
    assert cosines[pair(cosines)].min() > 0.95
    assert 0.1 < model.doc_topic_prior_.mean() < 0.4
    assert 0.02 < model.topic_word_prior_ < 0.12
    assert model.n_iter_ < model.max_iter


@pytest.mark.slow
def test_held_out_perplexity_is_no_worse_than_scikit_learns():
    X, _ = drawn(300)
    ours, theirs = (
        completion(X[240:], model.fit(X[:240]).components_, 0.1, np.random.default_rng(0))
        for model in (LDA(8, random_state=0), LatentDirichletAllocation(8, random_state=0))
    )
    assert ours.perplexity <= theirs.perplexity


def test_the_number_of_threads_changes_nothing(monkeypatch):
    X, _ = drawn(1500)
    together = LDA(8, random_state=0, max_iter=20).fit(X).components_
    monkeypatch.setattr(allocate, "thread_map", lambda work, items: [*map(work, items[::-1])][::-1])
    assert np.array_equal(LDA(8, random_state=0, max_iter=20).fit(X).components_, together)


def test_memory_is_far_below_non_zeros_times_topics():
    X = sparse.csr_matrix(np.ones((500, 500), np.float32))
    LDA(200, max_iter=1).fit(X[:2])
    tracemalloc.start()
    LDA(200, max_iter=2).fit(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nnz * 200 * 4 / 10


@pytest.mark.slow
def test_an_lda_study_finds_the_themes_and_ranks_the_topics_that_a_text_has(tmp_path):
    blank = pl.DataFrame({"id": "blank", "date": date(2001, 5, 5), "text": "and the of"})
    study = build_study(
        tmp_path,
        pl.concat([news(), blank], how="diagonal"),
        '[model]\nkind = "lda"\ntopics = 6\n[timeline]\nperiod = "month"\n',
    )
    assert len({topic_of(study, theme) for theme in THEMES}) == 6
    weights = study.export("weights").group_by("id").agg(pl.sum("weight"))
    assert set(weights["id"]) == set(news()["id"])
    three = " ".join(THEMES[theme] for theme in ("sport", "courts", "health"))
    assert [len(study.classify(text)) for text in (THEMES["sport"], three)] == [1, 3]
    np.testing.assert_allclose(weights["weight"], 1, rtol=1e-5)
    assert study.export("spikes").select("topic", "peak").rows() == [
        (topic_of(study, "health"), "2001-10")
    ]


def test_extrapolation_equals_the_formula():
    rng = np.random.default_rng(0)
    new, old, prior = (rng.random((rows, 32), np.float32) for rows in (5, 5, 3))
    counts, ahead = padded(old), padded_zeros(5, 32)
    moved = cvb.extrapolate(new, counts, ahead, prior, 0.6)
    expected = np.maximum(new + 0.6 * (new - old), 0.3 * new) + prior[cvb.OWN_PRIOR]
    np.testing.assert_allclose(ahead, expected, rtol=1e-5)
    np.testing.assert_array_equal(counts, new)
    assert moved == pytest.approx(np.maximum(new - old, 0).sum(), rel=1e-5)
