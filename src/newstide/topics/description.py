"""Give each topic its automatic name, kind, suggestion and top terms."""

from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl

from newstide.numeric.arrays import Floats, Sparse
from newstide.numeric.ranking import column_of, top_of_columns, top_positions
from newstide.text.capitals import NOUNS_HAVE_CAPITALS
from newstide.topics.matching import term_similarity
from newstide.topics.merges import article_similarity, suggested_merges
from newstide.topics.people import full_name, is_person
from newstide.topics.suggestions import JUDGED, TopicProfile, junk_reasons, residual_idf
from newstide.topics.terms import SHOWN, automatic_name, in_own_case, whole_phrases

_CANDIDATES, _TOP_TERMS, _SAMPLED_ARTICLES = 100, 30, 40
_USUAL_NAME = 0.25  # uses an article; one "Jeb Bush" must not name his brother's topic


def describe_topics(
    basis: Floats,
    terms: pl.DataFrame,
    counts: Sparse,
    weights: Sparse,
    articles: pl.DataFrame,
    given_names: Collection[str],
    language: str,
    directions: Floats | None = None,
) -> pl.DataFrame:
    """`counts` and `weights` (CSC) have a row for each of `articles` (source, title, snippet).

    `directions` are those of topics that lie among embeddings. In the result,
    `like` is the row of a topic that this one might be merged into.
    """
    snippets = articles.select(pl.coalesce("snippet", "title", pl.lit(""))).to_series()
    outlets, idf = articles["source"].fill_null(""), terms["idf"].to_numpy()
    terms = terms.with_columns(residual_idf=residual_idf(counts, idf))
    columns = dict(zip(terms["term"].to_list(), range(len(terms)), strict=True))

    def mean_uses(texts: Sparse, term: str) -> float:
        uses = texts.data[texts.indices == columns.get(term, -1)]
        return float(uses.sum()) / max(texts.shape[0], 1)

    rows, profiles, samples = [], [], []
    for column, top in enumerate(top_of_columns(basis, _CANDIDATES)):
        own = terms[top].with_columns(weight=basis[top, column])
        members, values = column_of(weights, column)
        samples.append(strongest := members[top_positions(values, _SAMPLED_ARTICLES)])
        publishers = outlets.gather(strongest).to_list()
        texts = counts[strongest]
        shared = texts[:, top[:JUDGED]].getnnz(axis=0).max() / max(len(strongest), 1)
        profiles.append(TopicProfile(own.head(_TOP_TERMS), values, publishers, shared))
        sample = "\n".join(snippets.gather(strongest))
        person = is_person(
            own["written"].head(_TOP_TERMS).to_list(),
            given_names,
            sample,
            partial(mean_uses, texts),
            language in NOUNS_HAVE_CAPITALS,
        )
        whole, strengths = in_own_case(own["whole"].to_list(), sample), own["weight"].to_list()
        if person:
            pairs = zip(whole[1:], own["term"][1:], strict=True)
            usual = [name for name, term in pairs if mean_uses(texts, term) >= _USUAL_NAME]
            whole[0] = full_name([whole[0], *usual])
        shown = whole_phrases(whole, strengths, _TOP_TERMS)
        rows.append((automatic_name(whole, strengths), person, list(shown), list(shown.values())))

    reasons = junk_reasons(profiles, dict(outlets.value_counts(normalize=True).rows()), language)
    junk = np.array(list(map(bool, reasons)))
    topics = pl.DataFrame(rows, ["name", "kind", "terms", "weights"], orient="row")
    lists, people = topics["terms"].list.head(SHOWN).to_list(), topics["kind"].to_numpy()
    if directions is None:
        alike = article_similarity(counts, idf, samples)
    else:
        alike = directions @ directions.T
    alike = (alike + term_similarity(lists, lists)) / 2
    like = suggested_merges(alike, ~junk & ~people)
    return topics.with_columns(
        kind=pl.when(pl.col("kind") & ~junk).then(pl.lit("person")).otherwise(pl.lit("general")),
        suggestion=pl.Series([reason and f"drop: {reason}" for reason in reasons]),
        junk=junk,
        like=pl.Series(like, dtype=pl.Int64),
    )
