"""Which languages a corpus is in."""

import json
from itertools import permutations

import pytest

from newstide import Vectorizer
from newstide.errors import NewstideError
from newstide.text.detection import detect
from newstide.text.lexicon import Lexicon
from newstide.text.vocabulary import Vocabulary

ENGLISH = ["The war was about a car, and the man who may die in it.", "The ferry is at the pier."]
GERMAN = "Die Regierung war nicht mit der Fähre zufrieden, und sie hat das auch gesagt."
FRENCH = "Mais dans le port, il y a un navire, car c'est la saison qu'il aime pour la pêche."


def test_the_main_language_is_that_of_most_texts():
    assert detect([GERMAN] * 3 + ENGLISH).main == "de"
    assert detect([*ENGLISH * 3, GERMAN]).main == "en"
    assert detect([GERMAN], "fr").main == "fr"
    assert detect(["12 34", ""]).main == "en"


def test_another_language_loses_its_function_words_only_in_its_own_texts():
    vectorizer = Vectorizer(language="auto").fit([*ENGLISH * 5, GERMAN, FRENCH])
    stored = json.loads(json.dumps(vectorizer.terms_.lexicon.as_json()))
    lexicon = Lexicon.from_json(stored, vectorizer.terms_.lexicon.lemmas)
    counts = Vocabulary(lexicon, vectorizer.terms_.terms).count([ENGLISH[0], GERMAN, FRENCH])

    english, german, french = (set(vectorizer.get_feature_names_out()[r.indices]) for r in counts)
    assert english == {"war", "car", "man", "die"}
    assert german == {"regierung", "fähre", "zufrieden"}
    assert french == {"port", "navire", "saison", "aime", "pêche"}


def test_a_text_partly_in_another_language_loses_the_function_words_that_only_it_has():
    mixed = (
        " ".join(ENGLISH + ENGLISH[1:] * 30) + " Die Fähre ist nicht da, und sie kommt auch nicht."
    )
    texts = [*ENGLISH * 5, GERMAN, mixed]
    vectorizer = Vectorizer(language="auto").fit(texts)
    assert not {"nicht", "und", "auch"} & vectorizer.vocabulary_.keys()
    assert vectorizer.transform([mixed])[0, vectorizer.vocabulary_["war"]] > 0


def test_a_language_with_no_word_lists_stops_its_commonest_short_words():
    nouns = ["serikali", "wakulima", "bandari", "wanafunzi", "hospitali", "uchaguzi"]
    texts = [f"Habari za {a} na {b} katika nchi ya Tanzania" for a, b in permutations(nouns, 2)]
    vectorizer = Vectorizer(language="auto").fit(texts)

    assert vectorizer.terms_.lexicon.language == "sw"
    assert set(nouns) <= vectorizer.vocabulary_.keys()
    assert not {"za", "na", "ya"} & vectorizer.vocabulary_.keys()


def test_an_unknown_language_is_a_clear_error():
    with pytest.raises(NewstideError, match='Use "auto" or one of'):
        detect(ENGLISH, "english")
