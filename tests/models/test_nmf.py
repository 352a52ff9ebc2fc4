"""The NMF kernels against slow, obvious versions, and whole fits on known topics."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition

from newstide import NMF, Vectorizer
from newstide.models.nmf import hals, sampling
from newstide.models.nmf.nndsvd import singular_vectors
from newstide.numeric.nnls import descend
from newstide.numeric.simd import padded
from support.corpus import THEMES, news
from support.matrices import random_sparse


@pytest.mark.parametrize("k", [3, 40, 90])
def test_one_sweep_is_textbook_coordinate_descent(k):
    rng = np.random.default_rng(k)
    X, H, W = (
        rng.random((70, 120)),
        random_sparse(k, 120).toarray() + 0.001,
        random_sparse(70, k).toarray(),
    )
    G, B, start = padded(padded(H @ H.T).T), padded(X @ H.T), W.copy()
    fast, ahead, solved = padded(W), padded(W), padded(W)
    gain = descend(fast, G, B, 1, 0.0)
    tiled_gain = hals.step(ahead, solved, B, G, k, np.float32(0.5)) - ((W @ H) ** 2).sum()

    for j in range(k):
        W[:, j] = np.maximum(W[:, j] + (X - W @ H) @ H[j] / (H[j] @ H[j]), 0)
    np.testing.assert_allclose(fast[:, :k], W, atol=1e-4)
    np.testing.assert_allclose(solved[:, :k], W, atol=1e-4)
    np.testing.assert_allclose(ahead[:, :k], np.maximum(W + (W - start) / 2, 0), atol=1e-4)
    assert [gain, tiled_gain] == pytest.approx([(X**2).sum() - ((X - W @ H) ** 2).sum()] * 2, 1e-4)


def test_singular_values_match_a_full_decomposition():
    X = Vectorizer().fit_transform(news()["text"])
    _, scaled = singular_vectors(X, X.T.tocsr(), 6, np.random.default_rng(0))
    exact = np.linalg.svd(X.toarray(), compute_uv=False)
    np.testing.assert_allclose(np.linalg.norm(scaled, axis=0)[:6], exact[:6], rtol=1e-3)


def test_the_fit_is_as_good_as_scikit_learns_and_finds_the_themes():
    vectorizer = Vectorizer()
    X = vectorizer.fit_transform(news()["text"])
    model = NMF(6, random_state=0)
    W = model.fit_transform(X)

    error = np.linalg.norm(X.toarray() - W @ model.components_)
    assert model.reconstruction_err_ == pytest.approx(error, rel=1e-4)
    assert error < 1.0005 * decomposition.NMF(6, random_state=0).fit(X).reconstruction_err_
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1, rtol=1e-5)
    top = vectorizer.get_feature_names_out()[np.argsort(-model.components_)[:, :10]]
    assert set(map(frozenset, top)) == {frozenset(words.split()) for words in THEMES.values()}


def test_the_result_does_not_depend_on_the_number_of_threads(monkeypatch):
    fits = []
    for threads in (1, 3):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        fits.append(NMF(5, random_state=0).fit(random_sparse(5000, 60)).components_)
    np.testing.assert_array_equal(*fits)


def test_the_result_does_not_depend_on_how_many_rows_are_multiplied_at_once(monkeypatch):
    X = random_sparse(5000, 60)
    whole = NMF(5, random_state=0).fit(X).components_
    monkeypatch.setattr("newstide.models.nmf.alternation._ROWS_AT_ONCE", 2048)
    np.testing.assert_array_equal(NMF(5, random_state=0).fit(X).components_, whole)


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
def test_an_exact_factorisation_is_found_at_any_scale(scale):
    X = np.kron(np.eye(3), np.ones((4, 5))) * scale
    model = NMF(3, random_state=0)
    np.testing.assert_allclose(model.inverse_transform(model.fit_transform(X)), X, atol=scale / 1e3)


@pytest.mark.parametrize("X", [np.zeros((4, 5)), np.ones((1, 1)), np.ones((3, 4))])
def test_more_topics_than_the_rank_stays_finite(X):
    model = NMF(6, random_state=0)
    np.testing.assert_allclose(model.inverse_transform(model.fit_transform(X)), X, atol=1e-3)


def test_the_topics_kept_are_those_that_the_others_cannot_stand_in_for():
    rng = np.random.default_rng(0)
    W, H = rng.random((40, 9)) ** 4, rng.random((9, 30)) ** 4
    W[:, 7], H[2] = 0, H[5]

    def unspanned(A, j, kept):
        others = A[:, [other for other in kept if other != j]]
        return ((A[:, j] - others @ np.linalg.lstsq(others, A[:, j])[0]) ** 2).sum()

    kept = [0, 1, 3, 4, 5, 6, 8]
    if unspanned(W, 5, [*kept, 2]) < unspanned(W, 2, [*kept, 2]):
        kept = [0, 1, 2, 3, 4, 6, 8]
    while len(kept) > 4:
        kept.remove(min(kept, key=lambda j: unspanned(W, j, kept) * unspanned(H.T, j, kept)))
    assert sampling.most_useful(W.T @ W, H @ H.T, 4).tolist() == kept


@pytest.mark.parametrize("rows_a_topic", [100, 8])  # one sample; a sample of a sample
def test_a_start_from_a_sample_finds_the_same_topics(monkeypatch, rows_a_topic):
    rng, k = np.random.default_rng(0), 10
    shares = np.geomspace(4, 1, k)
    topics = rng.choice(k, 4000, p=shares / shares.sum())
    own = np.repeat(np.eye(k), 20, axis=1)[topics]
    X = sparse.csr_matrix(rng.poisson(0.01 + 0.7 * own).astype(np.float32))
    whole = NMF(k, random_state=0).fit(X)
    for name, value in {"_ROWS": rows_a_topic, "_NON_ZEROS": 1, "_FEWEST_TOPICS": 1}.items():
        monkeypatch.setattr(sampling, name, value)
    sampled = NMF(k, random_state=0).fit(X)

    assert not np.array_equal(sampled.components_, whole.components_)
    assert sampled.reconstruction_err_ == pytest.approx(whole.reconstruction_err_, rel=1e-4)
    assert (sampled.components_ @ whole.components_.T).max(0).min() > 0.999


def test_no_sample_is_drawn_where_a_few_rows_outweigh_the_rest(monkeypatch):
    X = sparse.random(4000, 60, 0.05, "csr", np.float32, np.random.default_rng(0))
    assert sampling.has_even_rows(X)
    X = sparse.vstack([X, 1e3 * sparse.eye(3, 60), sparse.csr_matrix((1, 60))], "csr")
    whole = NMF(3, random_state=0).fit(X)
    for name in ("_ROWS", "_NON_ZEROS", "_FEWEST_TOPICS"):
        monkeypatch.setattr(sampling, name, 1)
    assert sampling.is_large(X, 3)
    np.testing.assert_array_equal(NMF(3, random_state=0).fit(X).components_, whole.components_)
