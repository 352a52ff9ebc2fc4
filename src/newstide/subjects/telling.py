"""The passage of an article that bears most on a line."""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Floats
from newstide.text.passages import split
from newstide.workspace.model import Model

_WORDS = 70


def telling_passages(model: Model, texts: pl.Series, direction: Floats) -> pl.Series:
    """`direction` has a weight for each of the model's terms. With none of them, a text's start."""
    pieces = [
        split(text, max(round(len(text.split()) / _WORDS), 1)) for text in texts.fill_null("")
    ]
    counts = model.vocabulary.count([piece for own in pieces for piece in own])
    values = np.split(counts.sqrt() @ direction, np.cumsum([len(own) for own in pieces])[:-1])
    best = [
        " ".join(own[value.argmax()].split()) for own, value in zip(pieces, values, strict=False)
    ]
    return pl.Series("passage", best, pl.String)
