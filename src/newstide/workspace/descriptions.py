"""The names and terms of a fit's topics, from what `vectorize` and `fit` stored."""

import numpy as np
import polars as pl
from scipy import sparse

from newstide.stores.artifacts import Artifacts
from newstide.text.languages import given_names
from newstide.topics.description import describe_topics
from newstide.workspace.vocabulary import StoredVocabulary


def described_topics(artifacts: Artifacts, vectors: str, factors: str) -> pl.DataFrame:
    basis = np.load(artifacts.path(factors) / "basis.npy")
    weights = sparse.load_npz(artifacts.path(factors) / "weights.npz")
    rows = pl.read_parquet(artifacts.path(vectors) / "rows.parquet", glob=False)
    terms = StoredVocabulary(artifacts, vectors).terms
    return describe_topics(basis, terms, weights, rows, given_names())
