"""Mixtures of word distributions (naive Bayes, by expectation-maximisation) over TF-IDF rows."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.products import Bands, sparse_dot, transposed
from newstide.numeric.simd import padded
from newstide.numeric.threads import blocks, thread_map

_BACKGROUND = 0.3  # the share of any text's words that says nothing of its subject
_SHORT_TERMS, _FEW_TEXTS = 50, 300
_SHARED_GROUPS = 200
_SHARPNESS = 2  # rows have unit length, so this stands in for the number of independent words


def dot(X: Sparse | Bands, dense: Floats) -> Floats:
    return sparse_dot(X, padded(dense))[:, : dense.shape[1]]


def sampled_rows(count: int, most: int, rng: np.random.Generator) -> Ints:
    """Return all rows, or `most` of them at random, in order."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def log_ratios(sums: Floats, background: Floats) -> Floats:
    """Return (terms, groups): the log ratio of a term's share in a group to its overall share."""
    shares = sums / np.maximum(sums.sum(0), 1e-9)
    ratios: Floats = np.log(
        (1 - _BACKGROUND) * shares / (background[:, None] + 1e-12) + _BACKGROUND
    )
    return ratios


@dataclass(frozen=True)
class Corpus:
    """The training texts, as a TF-IDF matrix X of (texts, terms) and optional embeddings.

    The methods' `members` is always (texts, groups), with weights from 0 to 1.
    """

    X: Sparse
    embedded: Floats | None = None  # (texts, dimensions)

    @cached_property
    def XT(self) -> Bands:
        return transposed(self.X)

    @property
    def is_small(self) -> bool:
        return bool(self.X.shape[0] < _FEW_TEXTS)

    @cached_property
    def is_short(self) -> bool:
        """Tell whether the median text is a headline or a paragraph, and not a whole article."""
        return bool(np.median(self.X.getnnz(1)) < _SHORT_TERMS)

    @cached_property
    def background(self) -> Floats:
        sums = self.sums(np.ones((self.X.shape[0], 1), np.float32)).ravel()
        shares: Floats = sums / sums.sum()
        return shares

    def similarity(self) -> Floats:
        """Return the cosines between all pairs of texts, with zeros on the diagonal."""
        cosines: Floats = (self.X @ self.X.T).toarray()
        if self.embedded is not None:
            centred = self.embedded - self.embedded.mean(0)
            cosines += centred @ centred.T
        np.fill_diagonal(cosines, 0)
        return cosines

    def sums(self, members: Floats) -> Floats:
        """Return the sum of each group's rows, as (terms, groups)."""
        return dot(self.XT, members)

    def centroids(self, members: Floats) -> Floats:
        """Return the mean of each group's rows, as (terms, groups)."""
        means: Floats = self.sums(members) / np.maximum(members.sum(0), 1e-9)
        return means

    def evidence(self, members: Floats) -> Floats:
        """Return log-likelihoods of (texts, groups), up to a constant for each text."""
        return _SHARPNESS * dot(self.X, log_ratios(self.sums(members), self.background))

    def mixtures(self, groupings: list[Floats], rounds: int) -> list[Floats]:
        """Refine each grouping for some rounds, and return each text's probability of each group.

        They are independent, but narrow ones share each pass over X.
        """
        widths, refined = [members.shape[1] for members in groupings], []
        for some in blocks(len(groupings), max(_SHARED_GROUPS // max(widths), 1)):
            shared, cuts = groupings[some], np.cumsum(widths[some])[:-1]
            for _ in range(rounds):
                evidence = np.hsplit(self.evidence(np.hstack(shared)), cuts)
                shared = thread_map(partial(softmax, axis=1), evidence)
            refined += shared
        return refined
