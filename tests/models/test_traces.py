"""Trace weights count for nothing, and real ones stay."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from newstide.models.protocol import TopicSet
from newstide.models.weights import Weigher


def weights_of(kind, values, are_passages=False):
    """Each term is a topic of its own, so `values` are the raw weights."""
    rows = sparse.csr_matrix(np.array([values], np.float32))
    topics = TopicSet(np.eye(len(values), dtype=np.float32))
    texts = SimpleNamespace(counts=rows, X=rows, factorised=rows, are_passages=are_passages)
    return Weigher(kind, topics)(texts)[0].toarray()[0]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ([0.325, 0.125, 0.02, 1e-14], [0.75, 0.25, 0, 0]),
        ([0.004, 0.004, 0.0001, 0], [0.5, 0.5, 0, 0]),
        ([0, 0], [0, 0]),
    ],
    ids=["a usual text", "a text that fits weakly", "no known term"],
)
def test_nmf_subtracts_the_trace_level(raw, expected):
    np.testing.assert_allclose(weights_of("nmf", raw), expected, atol=1e-6)


def test_a_passage_loses_half_as_much():
    weights = weights_of("nmf", [0.3125, 0.1125, 0.01], are_passages=True)
    np.testing.assert_allclose(weights, [0.75, 0.25, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("words", "kept"),
    [([900, 8, 4, 3, 0], 3), ([50, 20, 20, 10, 1], 4), ([3, 1, 0, 0, 0], 2), ([1, 0], 1), ([0], 0)],
)
def test_lda_keeps_a_second_and_third_topic_that_account_for_a_word(words, kept):
    weights = weights_of("lda", words)
    assert np.flatnonzero(weights).tolist() == list(range(kept))
    assert weights.sum() == pytest.approx(min(kept, 1))
