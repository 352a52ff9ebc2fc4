"""A stand-in for the pretrained network, so that tests need no download."""

import re
from functools import cache
from zlib import crc32

import numpy as np
import pytest

from newstide.embeddings import encoder
from newstide.numeric.arrays import unit_rows
from support.corpus import THEMES

_THEME_OF = {word: theme for theme, words in THEMES.items() for word in words.split()}


@cache
def _vector(word):
    """The words of a theme lie near each other, as words of like meaning do."""
    own = np.random.default_rng(crc32(word.encode())).normal(size=48).astype(np.float32)
    return own + 2 * _vector(_THEME_OF[word].upper()) if word in _THEME_OF else own


@pytest.fixture
def word_vectors(monkeypatch):
    """Embed a text as the sum of its words' vectors. Gives the list of every text embedded."""
    seen = []

    def embed(texts, model):
        seen.extend(texts)
        words = (re.findall(r"\w+", text.lower()) for text in texts)
        sums = [sum(map(_vector, found), np.zeros(48, np.float32)) for found in words]
        return unit_rows(np.array(sums))

    monkeypatch.setattr(encoder, "embed", embed)
    return seen
