"""Give each topic its automatic name, kind, suggestion and top terms."""

from collections.abc import Collection

import numpy as np
import polars as pl

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.ranking import column_of, top_positions
from newstide.topics.people import is_person
from newstide.topics.suggestions import suggestion
from newstide.topics.terms import as_written, automatic_name

_TOP_TERMS, _SAMPLED_ARTICLES = 30, 40


def describe_topics(
    basis: Floats,
    terms: pl.DataFrame,
    weights: Sparse,
    articles: pl.DataFrame,
    given_names: Collection[str],
) -> pl.DataFrame:
    """`weights` is CSC, with a row for each of `articles` (source, title, snippet)."""
    snippets = articles.select(pl.coalesce("snippet", "title", pl.lit(""))).to_series()
    outlets = articles["source"].fill_null("")
    outlet_shares = dict(outlets.value_counts(normalize=True).rows())
    term_shares = np.exp(1 - terms["idf"].to_numpy())
    rows = []
    for column, vector in enumerate(np.ascontiguousarray(basis.T)):
        top = top_positions(vector, _TOP_TERMS)
        words, strengths = terms["term"].gather(top).to_list(), vector[top].tolist()
        members, values = column_of(weights, column)
        strongest = members[top_positions(values, _SAMPLED_ARTICLES)]
        sample = "\n".join(snippets.gather(strongest))
        publishers = outlets.gather(strongest).to_list()
        proper = as_written(words[0], sample)[:1].isupper()
        rows.append(
            {
                "name": automatic_name(words, strengths, sample),
                "kind": "person" if proper and is_person(words, given_names, sample) else "general",
                "suggestion": suggestion(
                    words, vector[top], term_shares[top], values, publishers, outlet_shares, proper
                ),
                "terms": words,
                "weights": strengths,
            }
        )
    return pl.DataFrame(rows).with_columns(junk=pl.col("suggestion").str.starts_with("drop:"))
