"""The passage of an article that bears most on a line."""

import polars as pl

from newstide.numeric.arrays import Floats
from newstide.workspace.model import Model
from newstide.workspace.passages import in_passages

_WORDS = 70


def telling_passages(model: Model, texts: pl.Series, direction: Floats) -> pl.Series:
    """`direction` has a weight for each of the model's terms. With none of them, a text's start."""
    pieces = in_passages(texts.fill_null(""), _WORDS)
    strength = model.vocabulary.count(pieces.texts).sqrt() @ direction
    table = pl.DataFrame({"owner": pieces.owners, "passage": pieces.texts, "strength": strength})
    best = pl.col("passage").get(pl.col("strength").arg_max())
    chosen = table.group_by("owner", maintain_order=True).agg(best)["passage"]
    return chosen.str.replace_all(r"\s+", " ").str.strip_chars()
