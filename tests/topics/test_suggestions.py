"""Which topics are junk, and which are alike."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.topics.merges import article_similarity, suggested_merges
from newstide.topics.suggestions import TopicProfile, junk_reasons, residual_idf


def profile(terms, share=0.01, recurs=0.6, articles=500, outlet="Large", shared=0.9):
    words = [word.replace("_", " ") for word in terms.split()]
    table = pl.DataFrame({"written": words, "words": list(map(str.lower, words))}).with_columns(
        idf=1 - np.log(share), residual_idf=recurs, weight=0.95 ** np.arange(len(words))
    )
    return TopicProfile(table, np.ones(articles), [outlet] * 40, shared)


@pytest.mark.parametrize(
    ("topic", "language", "reason"),
    [
        (profile("subscribe newsletter inbox"), "en", "boilerplate"),
        (profile("AFP group Britain"), "en", "label “AFP”"),
        (profile("quince marzipan ladle", outlet="Small"), "en", "only in Small"),
        (profile("think know thing"), "en", "too generic"),
        (profile("Leute Zeit Sache", share=0.4, recurs=0.1), "de", "too generic"),
        (profile("comet orbit tail", articles=2), "en", "rests on about 2 articles"),
        (profile("sky shadow tale", shared=0.07), "en", "a mixture"),
        (profile("metro briefing metro_briefing"), "en", "label “metro briefing”"),
        (profile("comet orbit tail"), "en", ""),
        (profile("vaccine dose trial", articles=7), "en", ""),  # a small story
        (profile("Credit_Suisse credit Credit_Agricole"), "en", ""),
        (profile("Lincoln Union Congress time", recurs=0.05), "en", ""),  # every article names him
        (profile("society community identity", recurs=0), "en", ""),
        (profile("climate carbon warming", share=0.7), "en", ""),  # a narrow corpus's subject
        (profile("Klima Kohle Wetter", share=0.7), "de", ""),
    ],
)
def test_junk_has_a_reason_and_a_subject_has_none(topic, language, reason):
    others = [profile("ferry harbour tide")] * 4
    said, *rest = junk_reasons([topic, *others], {"Large": 0.6, "Small": 0.4}, language)
    assert reason in said
    assert bool(said) == bool(reason)
    assert not any(rest)


def test_an_outlet_with_a_beat_of_its_own_is_not_boilerplate():
    topics = [profile("bond yield coupon", outlet=name) for name in ("Wire", "Wire", "Large")]
    assert not any(junk_reasons(topics, {"Large": 0.8, "Wire": 0.2}, "en"))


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
