"""Where in a long article a topic shows best."""

import polars as pl

from newstide.text.cleaning import without_lines
from newstide.text.passages import best_snippets, plain, term_strengths
from newstide.workspace.passages import in_passages
from newstide.workspace.scores import Scores
from newstide.workspace.shards import read_texts


def best_passages(scores: Scores, wanted: pl.DataFrame) -> pl.Series:
    """Return a snippet from the best passage of each article, or nulls if the model has none.

    `wanted` has an article's `row` in the selection, and a topic's `terms` and their `weights`.
    """
    found = pl.repeat(None, len(wanted), dtype=pl.String, eager=True).alias("passage")
    if not scores.model.passage_words or wanted.is_empty():
        return found
    ids = scores.selection.column("id").gather(wanted["row"])
    passages = _passages(scores, ids)
    asked = wanted.select("terms", "weights", id=ids).with_row_index("place")
    for topic in asked.filter(pl.col("terms").list.len() > 0).partition_by("terms"):
        terms, weights = topic.select("terms", "weights").row(0)
        theirs = topic.select("place", "id").join(passages, "id", maintain_order="left_right")
        best = (
            theirs.with_columns(strength=term_strengths(theirs["plain"], terms, weights))
            .group_by("place")
            .agg(pl.col("text").get(pl.col("strength").arg_max()))
            .sort("place")
        )
        found.scatter(best["place"], best_snippets(best["text"].to_list(), terms, weights))
    return found


def _passages(scores: Scores, ids: pl.Series) -> pl.DataFrame:
    model, texts = scores.model, read_texts(scores.artifacts, scores.selection.shards, ids)
    texts = without_lines(texts, model.repeated_lines).drop_nulls("body")
    passages = in_passages(texts["body"], model.passage_words)
    columns = {"id": texts["id"].gather(passages.owners), "text": passages.texts}
    return pl.DataFrame(columns | {"plain": plain(passages.texts)})
