"""Mixtures of word distributions (naive Bayes, by expectation-maximisation) over TF-IDF rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.products import sparse_dot
from newstide.numeric.simd import padded

_BACKGROUND = 0.3  # the share of any text's words that says nothing of its subject
_SHORT_TERMS, _FEW_TEXTS = 50, 300
_SHARPNESS = 2  # rows have unit length, so this stands in for the number of independent words


def dot(X: Sparse, dense: Floats) -> Floats:
    return sparse_dot(X, padded(dense))[:, : dense.shape[1]]


def log_ratios(sums: Floats, background: Floats) -> Floats:
    """(terms, groups): how much likelier each term is in each group than in the background."""
    shares = sums / np.maximum(sums.sum(0), 1e-9)
    ratios: Floats = np.log(
        (1 - _BACKGROUND) * shares / (background[:, None] + 1e-12) + _BACKGROUND
    )
    return ratios


@dataclass(frozen=True)
class Corpus:
    """X is (texts, terms). `members` is always (texts, groups), with weights from 0 to 1."""

    X: Sparse
    embedded: Floats | None = None  # (texts, dimensions)

    @cached_property
    def XT(self) -> Sparse:
        return self.X.T.tocsr()

    @property
    def is_few(self) -> bool:
        return bool(self.X.shape[0] < _FEW_TEXTS)

    @cached_property
    def is_short(self) -> bool:
        """Whether the usual text is a headline or a paragraph, and no whole article."""
        return bool(np.median(self.X.getnnz(1)) < _SHORT_TERMS)

    @cached_property
    def background(self) -> Floats:
        sums = np.asarray(self.X.sum(0)).ravel()
        shares: Floats = sums / sums.sum()
        return shares

    def likeness(self) -> Floats:
        """(texts, texts): cosines, with none between a text and itself."""
        cosines: Floats = (self.X @ self.XT).toarray()
        if self.embedded is not None:
            centred = self.embedded - self.embedded.mean(0)
            cosines += centred @ centred.T
        np.fill_diagonal(cosines, 0)
        return cosines

    def sums(self, members: Floats) -> Floats:
        """(terms, groups)"""
        return dot(self.XT, members)

    def centroids(self, members: Floats) -> Floats:
        """(terms, groups)"""
        means: Floats = self.sums(members) / np.maximum(members.sum(0), 1e-9)
        return means

    def evidence(self, members: Floats) -> Floats:
        """(texts, groups): log likelihoods, up to a constant for each text."""
        return _SHARPNESS * dot(self.X, log_ratios(self.sums(members), self.background))

    def mixture(self, members: Floats, rounds: int) -> Floats:
        """Each text's probability of belonging to each group, as the groups settle."""
        for _ in range(rounds):
            members = softmax(self.evidence(members), axis=1)
        return members
