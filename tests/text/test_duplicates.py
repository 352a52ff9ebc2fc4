"""Finding the texts that repeat each other."""

from itertools import product

import numpy as np

from newstide.text.duplicates import originals, share_a_band, signatures


def test_signatures_agree_with_comparing_every_pair_of_shingle_sets():
    rng = np.random.default_rng(0)
    texts = []
    for _, changed in product(range(40), (5, 150)):
        words = rng.integers(0, 10**6, 300).astype(str)
        texts += [
            " ".join(words),
            " ".join([*words[changed:], *(f"x{w}" for w in words[:changed])]),
        ]
    shingles = [set(zip(*(text.split()[n:] for n in range(4)), strict=False)) for text in texts]
    slow = [
        next(at for at, other in enumerate(shingles) if len(own & other) / len(own | other) > 0.65)
        for own in shingles
    ]
    fast = originals(signatures(texts), np.zeros(len(texts), int), np.full(len(texts), 300))
    assert fast.tolist() == slow != list(range(len(texts)))


def test_the_texts_that_share_a_band_are_those_that_comparing_every_pair_finds():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.integers(0, 6, size).astype(str)) for size in rng.integers(0, 9, 200)]
    hashes = signatures(texts)
    bands = hashes.reshape(len(texts), -1, 4)
    agree = (bands[:, None] == bands).all(3) & (bands != 0xFFFFFFFF).any(2)
    slow = agree.any(2).sum(1) > 1
    assert 0 < slow.sum() < len(texts)
    assert share_a_band([hashes[:70], hashes[70:]]).tolist() == slow.tolist()
