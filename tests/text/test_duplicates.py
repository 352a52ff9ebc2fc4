"""Finding the texts that repeat each other."""

from itertools import product

import numpy as np

from newstide.text.duplicates import originals, signatures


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
