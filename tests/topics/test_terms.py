"""Automatic names."""

from newstide.topics.terms import automatic_name


def test_an_automatic_name_uses_whole_phrases_and_the_texts_capitals():
    terms = ["laden", "bin laden", "bin", "tapes", "tape", "cave"]
    name = automatic_name(terms, [9, 8, 8, 5, 4, 3], "Tapes show that bin Laden made tapes.")
    assert name == "Bin Laden, tapes, cave"
    assert (
        automatic_name(["aid", "u.n.", "john f kennedy"], [3, 2, 1], "a John F. Kennedy")
        == "Aid, U.N., John F Kennedy"
    )
