"""All that is said of a topic automatically."""

import numpy as np
import polars as pl

from newstide.analysis.examples import column_of
from newstide.arrays import Floats, Sparse
from newstide.topics.terms import automatic_name, top_positions

_TOP_TERMS, _SAMPLED_ARTICLES = 30, 40


def describe_topics(
    basis: Floats, terms: pl.DataFrame, weights: Sparse, articles: pl.DataFrame
) -> pl.DataFrame:
    """`weights` is CSC, with a row for each of `articles` (source, title, snippet)."""
    rows = []
    snippets = articles.select(pl.coalesce("snippet", "title", pl.lit(""))).to_series()
    for column, vector in enumerate(np.ascontiguousarray(basis.T)):
        top = top_positions(vector, _TOP_TERMS)
        words, strengths = terms["term"].gather(top).to_list(), vector[top].tolist()
        members, values = column_of(weights, column)
        sample = "\n".join(snippets.gather(members[top_positions(values, _SAMPLED_ARTICLES)]))
        rows.append(
            {
                "name": automatic_name(words, strengths, sample),
                "kind": "general",
                "suggestion": "",
                "terms": words,
                "weights": strengths,
            }
        )
    return pl.DataFrame(rows)
