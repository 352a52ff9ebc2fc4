"""Words, phrases and TF-IDF."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from newstide import Vectorizer
from newstide.text.languages import load_lexicon
from newstide.text.tokens import tokenise


def terms(*texts, longest=1, **settings):
    return set(Vectorizer(ngram_range=(1, longest), **settings).fit(texts).get_feature_names_out())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("After 9/11, the U.S. hunted al-Qaeda.", {"9/11", "u.s.", "hunted", "al-qaeda"}),
        ("The Red Cross's 1,000 nurses", {"red", "cross", "nurses"}),
        ("The Red Cross’s nurses don’t", {"red", "cross", "nurses"}),
        ("officials said.The mayor", {"officials", "mayor"}),
        ("AT&T fell 3.5 percent", {"at&t", "fell", "percent"}),
        ("Café ZÜRICH cafe\u0301 ﬁnance", {"café", "zürich", "finance"}),
        ("terror\u00adism\u00a0trial", {"terrorism", "trial"}),
        ("Москва и Αθήνα", {"москва", "αθήνα"}),
        ("हिन्दी समाचार", {"हिन्दी", "समाचार"}),
        ("Mail tips@news.example or https://news.example/a-b", {"mail"}),
        ("Tell us of the US", {"tell", "u.s."}),
    ],
)
def test_words_come_out_as_a_reader_would_want(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Towers burned. Crews came.",
        "Towers burned.Crews came.",
        "towers burned! crews came",
        "Towers burned\nCrews came",
        "“Towers burned.” Crews came.",
        "Towers burned in the U.S. Crews came.",
        "Towers burned at Acme Inc. Crews came.",
        "Towers burned vitamin C. Crews came.",
    ],
)
def test_no_phrase_crosses_the_end_of_a_sentence(text):
    assert {term for term in terms(text, longest=3) if "crews" in term} == {"crews", "crews came"}


def test_phrases_go_on_past_abbreviations_initials_and_links():
    found = terms("On Sept. 11 Gen. Ames saw U.S. troops. George W. Bush: war on terror", longest=2)
    assert {"sept 11", "gen ames", "u.s. troops", "george w bush", "war on terror"} <= found


def test_a_term_is_shown_in_its_commonest_spelling():
    found = terms("Osama bin Laden attacks", "attacks; attack; taxes; tax; taxes", longest=3)
    assert {"osama bin laden", "attacks", "taxes"} <= found
    assert not found & {"bin lade", "attack", "tax", "taxis"}


def test_spellings_of_one_word_count_together():
    vectorizer = Vectorizer().fit(["F.B.I. e-mail children"])
    assert (vectorizer.transform(["FBI email child"]).toarray() > 0).all()


def test_other_languages_have_their_own_stop_words_and_lemmas():
    assert terms("L'attentat et les attentats, attentat", language="fr") == {"attentat"}
    assert "北京" in terms("我们在北京。", longest=2, language="zh")


def test_only_stop_words_is_a_clear_error():
    with pytest.raises(ValueError, match="stop_words"):
        terms("the of", "")


WORDS = ["aa", "bb", "cc", "dd", "ee"]
corpora = st.lists(
    st.lists(st.sampled_from([*WORDS, "."]), max_size=25).map(" ".join), min_size=1, max_size=12
).map(lambda texts: [*texts, "aa bb cc"])


def _slow_ngrams(text, shortest, longest):
    return [
        " ".join(words[at : at + length])
        for words in map(str.split, text.split("."))
        for length in range(shortest, longest + 1)
        for at in range(len(words) - length + 1)
    ]


@pytest.mark.slow
@settings(max_examples=25)
@given(corpora, st.integers(1, 3), st.integers(0, 2))
def test_tfidf_equals_scikit_learn_on_the_same_phrases(texts, shortest, more):
    ours = Vectorizer(ngram_range=(shortest, shortest + more), stop_words=None, lemmas=False)
    slow = TfidfVectorizer(analyzer=lambda t: _slow_ngrams(t, *ours.ngram_range), sublinear_tf=True)
    expected = slow.fit_transform(texts).toarray()

    np.testing.assert_allclose(ours.fit_transform(texts).toarray(), expected, atol=1e-6)
    np.testing.assert_allclose(ours.transform(texts).toarray(), expected, atol=1e-6)
    assert list(ours.get_feature_names_out()) == list(slow.get_feature_names_out())


@pytest.mark.slow
@settings(max_examples=25)
@given(corpora, st.integers(1, 20))
def test_the_vocabulary_is_the_terms_in_most_texts_whatever_their_order(texts, limit):
    frequency = Counter(term for text in texts for term in set(_slow_ngrams(text, 1, 3)))
    found = terms(*texts, longest=3, max_features=limit)

    assert sorted(frequency[term] for term in found) == sorted(frequency.values())[-limit:]
    assert found == terms(*reversed(texts), longest=3, max_features=limit)


def test_document_frequency_limits():
    texts = ["aa bb cc", "aa bb", "aa dd", "aa"]
    assert terms(*texts, min_df=2, max_df=0.75, longest=2) == {"bb", "aa bb"}


def _forms(texts):
    tokens = tokenise([texts], load_lexicon())
    return [
        tokens.forms["form"].gather(batch.forms[start:stop]).to_list()
        for batch in tokens.batches
        for start, stop in zip(batch.offsets, batch.offsets[1:], strict=False)
    ]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.text(max_size=40) | st.text("aU.S' -\n9/,é\u2028", max_size=30), min_size=1))
def test_any_text_tokenises_alike_alone_and_among_others(texts):
    together = _forms(texts)

    assert len(together) == len(texts)
    assert together[-1] == _forms(texts[-1:])[0]
    assert all(not forms or forms[-1] is None for forms in together)
    assert not any(re.search(r"\s", form) for forms in together for form in forms if form)


@pytest.mark.parametrize(
    "private",
    [
        "ftp://reader:hunter2@archive.example/secret",
        "file:///home/reader/secret.txt",
        "example.com/?apikey=hunter2&user=reader",
        "/Users/reader/secret.txt",
        r"C:\Users\reader\secret.txt",
    ],
)
def test_no_part_of_an_address_or_a_path_becomes_a_term(private):
    vectorizer = Vectorizer(min_df=1, max_df=1.0).fit([f"The ferry sailed ({private}) at dawn"])
    assert not {"reader", "hunter2", "secret"} & set(
        " ".join(vectorizer.get_feature_names_out()).split()
    )
    assert "dawn" in vectorizer.get_feature_names_out()


@pytest.mark.parametrize("text", ["Bank of England, and the red cross", "nurses", "zebra", ""])
def test_a_brief_text_is_counted_as_by_the_whole_index(text, monkeypatch):
    corpus = ["The Bank of England paid the Red Cross", "Red Cross nurses saw a bank", "A red bank"]
    vocabulary = Vectorizer(ngram_range=(1, 3)).fit(corpus).terms_
    brief = vocabulary.count([text]).toarray()
    monkeypatch.setattr("newstide.text.vocabulary._FEW_FORMS", 0)
    assert np.array_equal(brief, vocabulary.count([text]).toarray())
    assert brief.any() == (text not in ("zebra", ""))
