"""The passage of an article that is most relevant to a line."""

import polars as pl

from newstide.numeric.arrays import Floats
from newstide.workspace.model import Model
from newstide.workspace.passages import in_passages

_WORDS = 70


def relevant_passages(model: Model, texts: pl.Series, direction: Floats) -> pl.Series:
    """Return the passage of each text whose terms weigh most, or its start if none has weight.

    `direction` has a weight for each of the model's terms.
    """
    pieces = in_passages(texts.fill_null(""), _WORDS)
    strength = model.vocabulary.count(pieces.texts).sqrt() @ direction
    table = pl.DataFrame({"owner": pieces.owners, "passage": pieces.texts, "strength": strength})
    best = pl.col("passage").get(pl.col("strength").arg_max())
    chosen = table.group_by("owner", maintain_order=True).agg(best)["passage"]
    return chosen.str.replace_all(r"\s+", " ").str.strip_chars()
