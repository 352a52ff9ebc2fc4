"""Where in a long article a topic shows best."""

from functools import partial

import polars as pl

from newstide.numeric.threads import thread_map
from newstide.text.cleaning import without_lines
from newstide.text.passages import best_snippets, strongest
from newstide.workspace.model import Model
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
    asked = wanted.select("terms", "weights", id=ids).with_row_index("place")
    asked = asked.filter(pl.col("terms").list.len() > 0)
    parts = thread_map(partial(_in_shard, scores.model, asked), scores.selection.shards)
    if parts := [part for part in parts if len(part)]:
        best = pl.concat(parts)
        found.scatter(best["place"], best_snippets(best["passage"], best))
    return found


def _in_shard(model: Model, asked: pl.DataFrame, shard: str) -> pl.DataFrame:
    """Return the rows of `asked` whose text is in this shard, each with its best `passage`."""
    texts = read_texts(model.artifacts, [shard], asked["id"])
    texts = without_lines(texts, model.repeated_lines).drop_nulls("body")
    asked = asked.join(texts.select("id").with_row_index("owner"), "id")
    if asked.is_empty():
        return asked
    passages = in_passages(texts["body"], model.passage_words)
    best = passages.texts.gather(strongest(passages.texts, passages.owners, asked))
    # Copying them lets the whole texts be freed.
    return asked.drop("owner").with_columns(passage=pl.Series(best.to_list()))
