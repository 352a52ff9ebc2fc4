"""A brief text is scored by interpreted kernels and NumPy, and must get what any other does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from newstide.models.nmf.brief import greedy_descent
from newstide.numeric.threads import INTERPRETING
from newstide.stages.score import Scorer
from newstide.text.languages import load_lexicon
from newstide.text.vocabulary import learn_vocabulary
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from support.corpus import THEMES

PIECES = [
    *"war on terror of the U.S. WHO May may Mr. Smith's 9/11 1,000 naïve 中国 THE HAGUE".split(),
    *["war on terror", "health care", "govern-\nment", ".", ",", "\n", "\r\n", "", "x" * 40],
]


def interpreting(work, *arguments):
    token = INTERPRETING.set(True)  # `interpreted` would not, as the tests have loaded Numba
    try:
        return work(*arguments)
    finally:
        INTERPRETING.reset(token)


@pytest.fixture(scope="module")
def vocabulary():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(PIECES, 40)) for _ in range(50)]
    return learn_vocabulary([texts], load_lexicon("en"), (1, 3), cased=True)[0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=9)).map(" ".join), max_size=3))
def test_interpreted_kernels_count_as_compiled_ones_do(vocabulary, texts):
    texts = [*texts, " ".join(PIECES)]
    counts = interpreting(vocabulary.count, texts)
    assert counts.nnz
    np.testing.assert_array_equal(counts.toarray(), vocabulary.count(texts).toarray())


def test_brief_texts_get_the_weights_that_they_would_among_many(built):
    model, themes = current_model(Workspace(built.folder)), list(THEMES.values())
    texts = [themes[0], f"{themes[0]} {themes[1]}", "Zzyzx", ""]
    assert model.packed_basis
    brief, among_many = interpreting(Scorer(model), texts), Scorer(model)(texts * 100)
    for name in ("weights", "X"):
        expected = getattr(among_many, name)[: len(texts)].toarray()
        np.testing.assert_allclose(getattr(brief, name).toarray(), expected, atol=1e-5)


@pytest.mark.parametrize("text", ["", "Zzyzx"])
def test_a_brief_text_with_no_known_term_has_no_weights(built, text):
    scorer = Scorer(current_model(Workspace(built.folder)))
    assert interpreting(scorer, [text]).weights.nnz == 0


@pytest.mark.parametrize("seed", range(5))
def test_greedy_descent_finds_the_least_error_even_with_empty_and_equal_topics(seed):
    rng = np.random.default_rng(seed)
    H, x = rng.random((30, 200)) ** 8, rng.random(200) ** 8
    H[3], H[4] = 0, H[5]
    w = greedy_descent(H @ H.T, H @ x)
    assert w.min() >= 0
    assert np.linalg.norm(x - w @ H) == pytest.approx(nnls(H.T, x)[1])
