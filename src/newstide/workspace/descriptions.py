"""The names and terms of a fit's topics, from what `vectorize` and `fit` stored."""

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats
from newstide.stores.artifacts import Artifacts
from newstide.stores.matrices import load_counts
from newstide.text.languages import given_names
from newstide.topics.description import describe_topics
from newstide.workspace.model import SPACE_FILE
from newstide.workspace.training import training_rows
from newstide.workspace.vocabulary import StoredVocabulary


def described_topics(
    artifacts: Artifacts, vectors: str, factors: str, basis: Floats
) -> pl.DataFrame:
    weights = sparse.load_npz(artifacts.path(factors) / "weights.npz")
    rows = training_rows(artifacts, vectors)
    counts = load_counts(artifacts.path(vectors))
    vocabulary = StoredVocabulary(artifacts, vectors)
    terms = vocabulary.terms.with_columns(
        written=vocabulary.written_terms, whole=vocabulary.whole_terms
    )
    language = vocabulary.lexicon.language
    space = artifacts.path(factors) / SPACE_FILE
    directions = dict(np.load(space))["directions"] if space.exists() else None
    return describe_topics(basis, terms, counts, weights, rows, given_names(), language, directions)
