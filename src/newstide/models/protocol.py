"""What the stages, `tune` and `compare` need of any kind of topic model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Protocol, Self, get_args

import numpy as np
from scipy import sparse

from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.settings.schema import ModelKind

KINDS: tuple[str, ...] = get_args(ModelKind)


@dataclass(frozen=True)
class TextFeatures:
    """What a model reads of some texts, each of which is an article or a passage of one."""

    counts: Sparse  # (texts, terms)
    idf: Floats
    embeddings: Floats | None = None  # (texts, dimensions), for a kind that `embeds`
    sublinear_tf: bool = True  # whether NMF reads 1 + log count, or the count
    idf_power: float = 1  # to which NMF raises the IDF
    are_passages: bool = False

    @cached_property
    def X(self) -> Sparse:
        """The TF-IDF matrix, whose rows have unit length."""
        from newstide.text.tfidf import tfidf

        return tfidf(self.counts, self.idf)

    @cached_property
    def factorised(self) -> Sparse:
        """The TF-IDF matrix that NMF reads."""
        from newstide.text.tfidf import tfidf

        if self.sublinear_tf and self.idf_power == 1:
            return self.X
        return tfidf(self.counts, self.idf**self.idf_power, self.sublinear_tf)

    def take(self, rows: Ints) -> "TextFeatures":
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        return replace(self, counts=self.counts[rows], embeddings=embeddings)


def stacked(parts: Sequence[TextFeatures]) -> TextFeatures:
    embeddings = [part.embeddings for part in parts if part.embeddings is not None]
    counts = sparse.vstack([part.counts for part in parts], "csr")
    return replace(
        parts[0], counts=counts, embeddings=np.vstack(embeddings) if embeddings else None
    )


@dataclass(frozen=True)
class TopicSet:
    """Topics of any kind. All have terms, by which they are named and matched between fits."""

    H: Floats  # (topics, terms); each row has unit length, or is zero
    # For a kind that `embeds`: (topics, dimensions) unit vectors, seen from the texts' `centre`.
    directions: Floats | None = field(default=None, kw_only=True)
    centre: Floats | None = field(default=None, kw_only=True)

    def take(self, topics: Ints) -> Self:
        directions = None if self.directions is None else self.directions[topics]
        return replace(self, H=self.H.T.take(topics, 1).T, directions=directions)


@dataclass(frozen=True)
class FittedTopics(TopicSet):
    error: float  # on the training texts, in the kind's own measure
    iterations: int


OnIteration = Callable[[int, float], None]
# From texts to their weights, of any scale, and their projections: their cosines with the topics.
Transform = Callable[[TextFeatures], tuple[Floats, Floats]]


class TopicModel(Protocol):
    """A kind of topic model, such as NMF.

    Methods import their kernels when they are called, so reading the attributes loads no Numba.
    """

    method: str  # as the paragraph to cite names it
    error_name: str  # the column or key that holds its error
    error_label: str  # the same, for a person
    embeds: bool  # whether it reads sentence embeddings

    def fit(
        self, texts: TextFeatures, topics: int, seed: int, on_iteration: OnIteration = ...
    ) -> FittedTopics: ...

    def extend(self, texts: TextFeatures, kept: TopicSet, more: int, seed: int) -> FittedTopics:
        """Return the kept topics, and then `more` for what those leave unexplained in the texts."""

    def fit_with_scikit_learn(self, texts: TextFeatures, topics: int, seed: int) -> TopicSet:
        """Fit scikit-learn's model of this kind, with its default settings."""

    def transform(self, topics: TopicSet) -> Transform:
        """Return a function that gives any texts their weights under these fixed topics."""

    def without_traces(self, W: Floats, of_passages: bool) -> Floats:
        """The transform's weights, with zero for each topic that a text is not about."""

    def errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        """Measure how well the topics reproduce these texts. The keys name the measures."""

    def held_out_errors(self, texts: TextFeatures, topics: TopicSet) -> dict[str, float]:
        """Return only measures that are fair to compare between numbers of topics."""


def topic_model(kind: str) -> TopicModel:
    """Return the `MODEL` that the `model` module defines in the folder named after this kind."""
    if kind not in KINDS:
        raise NewstideError(f"There is no kind of model {kind!r}. Choose {' or '.join(KINDS)}.")
    model: TopicModel = import_module(f"newstide.models.{kind}.model").MODEL
    return model
