"""Which words count: capitals as evidence, a user's own lists, broken words, numbers and dates."""

import polars as pl
import pytest

from newstide import Vectorizer
from newstide.text.cleaning import snippet
from newstide.text.languages import function_words, languages, load_lexicon, spacy_stop_words
from newstide.text.lexicon import Lexicon
from newstide.text.vocabulary import Vocabulary, learn_vocabulary


def terms(*texts, longest=2, **settings):
    return set(Vectorizer(ngram_range=(1, longest), **settings).fit(texts).get_feature_names_out())


def written(*texts, longest=3):
    vocabulary, _ = learn_vocabulary([texts], load_lexicon(), (1, longest), cased=True)
    return set(vocabulary.terms["written"])


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Firms race to build AI models.", "ai"),
        ("On masks, the WHO's advice changed.", "who"),
        ("The health agency (WHO) spoke.", "who"),
        ("An IT outage closed the port.", "it outage"),
        ("Airline Blames IT Outage for Delays", "it outage"),
        ("Ministers told Theresa May to resign.", "theresa may"),
        ("Crowds filled Downing Street.", "downing street"),
        ("The coal mine closed.", "coal mine"),
    ],
)
def test_subjects_that_look_like_stop_words_are_terms(text, term):
    assert term in terms(text)


def test_a_name_counts_only_where_its_capitals_say_so():
    vectorizer = Vectorizer().fit(["Critics say the WHO and Theresa May failed."])
    others = ["Nobody knows who may come.", "WHO MAY COME", "May we go?", "Ferry May Sail Soon"]
    assert vectorizer.transform(others).nnz == 0
    assert vectorizer.transform(["They asked the WHO, and then May."]).nnz == 2


def test_headlines_and_datelines_make_no_names():
    found = terms(
        "Who Will Pay for the Ferry",
        "THIS IS A TEST OF WHO PAYS",
        "THE HAGUE (Reuters) - The court told Mr. Ames that it will NOT wait.",
    )
    assert not found & {"who", "will", "is", "the", "not", "mr", "this"}


def test_a_name_is_not_lemmatised_but_a_plural_with_a_capital_is():
    texts = ["They told Bill Gates about a gate.", "Some Americans met an American."]
    assert {"gates", "gate"} <= terms(*texts)
    assert len({"americans", "american"} & terms(*texts)) == 1
    assert {"fed", "feed"} <= terms("Farmers told the Fed about feed.")
    assert len(terms("Die Häuser und das Haus", language="de", longest=1)) == 1


@pytest.mark.parametrize(
    ("language", "text", "nouns"),
    [
        ("it", "Il governo e il ministro del lavoro", {"governo", "ministro", "lavoro"}),
        ("es", "El acuerdo con el estado", {"acuerdo", "estado"}),
        ("pt", "O povo e o poder do sistema", {"povo", "poder", "sistema"}),
        ("de", "Das Recht auf die Zeit", {"recht", "zeit"}),
        ("nb", "Det er en kamp om kroner", {"kamp", "kroner"}),
        ("sv", "Ett beslut av en vänster", {"beslut", "vänster"}),
    ],
)
def test_only_function_words_are_stopped(language, text, nouns):
    assert terms(text, language=language, longest=1) == nouns


def test_every_listed_language_still_has_function_words():
    assert all(function_words(language) for language in languages())


def test_keep_words_are_never_stopped_or_lemmatised():
    keep = ["will", "arms", "IS", "X", "1984", "The Who"]
    found = terms("The Will, arms and an arm: IS is on X in 1984", longest=1, keep_words=keep)
    assert found == {"will", "arms", "arm", "is", "x", "1984"}
    vectorizer = Vectorizer(ngram_range=(1, 2), keep_words=keep).fit(["The Who Played"])
    assert "the who" in vectorizer.vocabulary_
    assert vectorizer.transform(["The man. Who? the who"]).nnz == 0


def test_a_stop_phrase_leaves_its_words_alone_elsewhere():
    lexicon = load_lexicon(more_stop_words=["All rights  reserved", "white house", "Acme"])
    text = "Civil rights. ALL RIGHTS RESERVED. The White House lawn, by Acme. A white houseboat."
    found = set(learn_vocabulary([[text]], lexicon)[0].terms["term"])
    assert found == {"civil", "rights", "lawn", "white", "houseboat"}


def test_words_broken_at_the_end_of_a_line_are_joined():
    text = "The govern-\nment's delega- \r\n tion was anti-\nAmerican -\nsadly"
    assert terms(text, longest=1) == {"government", "delegation", "anti-american", "sadly"}
    assert pl.select(snippet(pl.lit(text))).item().startswith("The government's delegation")
    assert terms("pre-\nand post-war", longest=1) == {"pre", "post-war"}


def test_bare_numbers_and_dates_are_not_terms():
    text = (
        "119, 123 and 3.5 on 2019-03-01, 12/25/2019 at 10:30. The 119th, the 1990s. Monday, Jan. 5,"
        " March 2019. It rose 12. After 9/11, web2.0 and a Boeing 737; Black Friday; Covid-19"
    )
    assert terms(text) == {
        *("9/11", "web2.0", "boeing", "boeing 737", "black", "black friday", "covid-19"),
        *("rose", "jan", "march"),
    }


def test_weekdays_and_months_of_other_languages_are_not_terms():
    assert terms("Am Montag, dem 3. März, kam die Fähre", language="de") == {"fähre"}
    assert terms("El lunes de enero, Santo Domingo", language="es") == {"santo", "santo domingo"}


def test_a_model_of_the_first_release_reads_texts_as_it_did():
    lemmas = pl.DataFrame({"word": ["ai", "fed"], "lemma": ["have", "feed"]})
    lexicon = Lexicon.from_json(["en", ["have", "the", "who"], []], lemmas)
    words = ["119", "ai", "feed", "govern", "government", "web2", "who"]
    counts = Vocabulary(lexicon, pl.DataFrame({"words": words})).count(
        ["Ask the WHO, the Fed and the govern-\nment about AI, web2.0 and 119."]
    )
    assert counts.toarray().tolist() == [[1, 0, 1, 1, 0, 1, 0]]


def test_terms_have_the_capitals_of_running_text():
    found = written(
        "Bomb Kills Two In New Harbour",
        "LONDON - Police officers in London say a bomb kills, as ISIS and Osama bin Laden know.",
        "A new ferry took John F. Kennedy to the New Harbour today, and an iPhone too.",
    )
    assert {"bomb kills", "London", "ISIS", "Osama bin Laden", "John F. Kennedy"} <= found
    assert {"new ferry", "New Harbour", "iPhone"} <= found


def test_an_acronym_is_cased_apart_from_the_word_that_it_looks_like():
    text = "Envoys of the UN met Kim Jong Un at a UN office, on an Ice Age site. " + (
        "They saw an ICE raid and an ICE van."
    )
    assert {"Kim Jong Un", "UN office", "Ice Age", "ICE raid"} <= written(text)
    assert "New York" in written(*["NEW YORK - Ferries ran."] * 2, "They left New York by sea.")
    found = written("WHO Warns of Virus", "Who Pays?", "Fed Raises Rates")
    assert {"WHO warns", "Fed raises"} <= found


def test_a_name_that_mostly_opens_a_headline_keeps_its_capital():
    texts = [*["White House sees a gap"] * 12, "Talks fail, White House says"]
    assert "White House" in written(*texts)


def test_headlines_alone_are_cased_by_a_dictionary():
    found = written("Bomb Kills Police Officers in Libya", "F.B.I. Warns White House of ISIS")
    assert {"bomb kills", "police officers", "Libya", "F.B.I.", "White House", "ISIS"} <= found


@pytest.mark.slow
def test_the_stop_lists_are_those_of_spacys_public_interface():
    from spacy.util import get_lang_class

    for language in ("en", "de", "es", "fr", "ru", "ar", "pt"):
        assert spacy_stop_words(language) == get_lang_class(language).Defaults.stop_words
