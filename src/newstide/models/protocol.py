"""What the stages, `tune` and `compare` need of any kind of topic model.

`counts` and its TF-IDF, `X`, are (texts, terms). `H` is (topics, terms), and `basis` is H'.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, get_args

from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Sparse
from newstide.settings.schema import ModelKind

KINDS: tuple[str, ...] = get_args(ModelKind)

OnIteration = Callable[[int, float], None]
# From `counts` and X to the texts' weights, of any scale, and their projections X H'.
Transform = Callable[[Sparse, Sparse], tuple[Floats, Floats]]


@dataclass(frozen=True)
class FittedTopics:
    H: Floats  # each row has unit length, or is zero
    error: float  # on the training texts, in the kind's own measure
    iterations: int


class TopicModel(Protocol):
    """A kind of topic model, such as NMF.

    Methods import their kernels when they are called, so reading the attributes loads no Numba.
    """

    method: str  # as the paragraph to cite names it
    error_name: str  # the column or key that holds its error
    error_label: str  # the same, for a person

    def fit(
        self, counts: Sparse, idf: Floats, topics: int, seed: int, on_iteration: OnIteration = ...
    ) -> FittedTopics: ...

    def fit_with_scikit_learn(self, counts: Sparse, idf: Floats, topics: int, seed: int) -> Floats:
        """Return H from scikit-learn's model of this kind, with its default settings."""

    def transform(self, basis: Floats) -> Transform:
        """Return a function that gives any texts their weights under these fixed topics."""

    def without_traces(self, W: Floats) -> Floats:
        """The transform's weights, with zero for each topic that a text is not about."""

    def errors(self, counts: Sparse, idf: Floats, H: Floats) -> dict[str, float]:
        """Measure how well the topics reproduce these texts. The keys name the measures."""

    def held_out_errors(self, counts: Sparse, idf: Floats, H: Floats) -> dict[str, float]:
        """Return only measures that are fair to compare between numbers of topics."""


def topic_model(kind: str) -> TopicModel:
    """Return the `MODEL` that the `model` module defines in the folder named after this kind."""
    if kind not in KINDS:
        raise NewstideError(f"There is no kind of model {kind!r}. Choose {' or '.join(KINDS)}.")
    model: TopicModel = import_module(f"newstide.models.{kind}.model").MODEL
    return model
