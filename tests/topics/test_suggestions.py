"""Which topics are junk, and which are alike."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.topics.merges import article_similarity, suggested_merges
from newstide.topics.suggestions import TopicProfile, junk_reasons, residual_idf


def profile(terms, share=0.01, recurs=0.6, articles=500, outlet="Large"):
    words = terms.split()
    table = pl.DataFrame({"written": words, "words": terms.lower().split()}).with_columns(
        idf=1 - np.log(share), residual_idf=recurs, weight=0.95 ** np.arange(len(words))
    )
    return TopicProfile(table, np.ones(articles), [outlet] * 40)


@pytest.mark.parametrize(
    ("topic", "language", "reason"),
    [
        (profile("subscribe newsletter inbox"), "en", "boilerplate"),
        (profile("AFP group Britain"), "en", "label “AFP”"),
        (profile("quince marzipan ladle", outlet="Small"), "en", "only in Small"),
        (profile("think know thing"), "en", "too generic"),
        (profile("Leute Zeit Sache", share=0.4, recurs=0.1), "de", "too generic"),
        (profile("comet orbit tail", articles=2), "en", "rests on about 2 articles"),
        (profile("comet orbit tail"), "en", ""),
        (profile("climate carbon warming", share=0.7), "en", ""),  # a narrow corpus's subject
        (profile("Klima Kohle Wetter", share=0.7), "de", ""),
    ],
)
def test_junk_has_a_reason_and_a_subject_has_none(topic, language, reason):
    others = [profile("ferry harbour tide")] * 4
    said, *rest = junk_reasons([topic, *others], {"Large": 0.9, "Small": 0.1}, language)
    assert reason in said
    assert bool(said) == bool(reason)
    assert not any(rest)


def test_a_word_that_recurs_in_few_texts_has_the_higher_residual_idf():
    counts = np.zeros((100, 2), np.float32)
    counts[:2, 0], counts[:10, 1] = 5, 1
    idf = 1 + np.log(100 / np.count_nonzero(counts, 0))
    expected = np.log(1 - np.exp(-0.1)) - np.log([0.02, 0.1])
    assert residual_idf(sparse.csr_matrix(counts), idf) == pytest.approx(expected)


def test_like_topics_point_to_the_first_of_them_that_is_eligible():
    counts = sparse.csr_matrix(np.float32([[3, 1, 0], [0, 0, 2], [3, 2, 0], [2, 2, 0], [3, 1, 0]]))
    cosines = article_similarity(counts, np.ones(3, np.float32), np.arange(5)[:, None])
    assert suggested_merges(cosines, np.arange(5) > 0) == [None, None, None, 2, 2]
