"""The byte-level kernels, each against a slow and obvious version."""

import re

import numpy as np
import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from newstide.stores.word_counts import word_counts
from newstide.text.chunks import merge_chunks, split_chunks
from newstide.text.duplicates import BINS, signatures
from newstide.text.hashing import HASH_START, mix

TEXTS = st.lists(st.text("aab1 \n\r\t.é’—中", max_size=60), min_size=1, max_size=6)
ALIKE = " ".join("x" * at + "y" + "x" * (size - at) for size in range(26) for at in range(size + 1))
quick = settings(max_examples=40, deadline=None, derandomize=True)


@quick
@given(st.lists(TEXTS, min_size=1, max_size=3))
@example([[ALIKE, " ".join(map(str, range(3000)))], [ALIKE]])  # the table must grow
def test_chunks_are_the_runs_between_white_space(batches):
    split = [split_chunks(pl.Series(texts)) for texts in batches]
    distinct, numbers = merge_chunks(split)
    assert distinct.is_unique().all()
    for texts, chunks, own in zip(batches, split, numbers, strict=True):
        found = [distinct[own[ids]].to_list() for ids in np.split(chunks.ids, chunks.offsets[1:-1])]
        lines = (f"{text}\n".replace("\r", "\n") for text in texts)
        assert found == [re.findall(r"\n|\S+", text) for text in lines]


def hashed(values):
    state = HASH_START
    for value in values:
        state = mix(state, value)
    return state


@quick
@given(TEXTS)
def test_a_signature_has_the_least_hash_of_each_bin_of_shingles(texts):
    for text, found in zip(texts, signatures(texts), strict=True):
        words = [hashed(word.encode()) for word in re.findall("中[ab1é]*|[ab1é]+", text)]
        shingles = [words[at : at + 4] for at in range(len(words) - 3)]
        if 0 < len(words) < 4:
            shingles = [[0, 0, 0, *words][-4:]]
        expected = [0xFFFFFFFF] * BINS
        for shingle in map(hashed, shingles):
            expected[shingle % BINS] = min(expected[shingle % BINS], shingle >> 32)
        assert found.tolist() == expected


@quick
@given(st.lists(st.none() | st.text("ab \n\u00a0\u2003é’中", max_size=30), max_size=6))
def test_word_counts_agree_with_splitting(texts):
    expected = [len(re.sub("’*中’*", " w ", text or "").split()) for text in texts]
    assert word_counts(pl.Series(texts, dtype=pl.String)).to_list() == expected
