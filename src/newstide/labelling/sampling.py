"""Which rows a person should check, and what their checks say about accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from newstide.analysis.timeline import interval


def choose(candidates: pl.DataFrame, count: int) -> pl.DataFrame:
    """Up to `count` rows, shuffled, with a column that says which are `random`: half of them.

    Candidates have a `category`, the `margin` by which it won, and a `lot` that owes nothing to
    either. The random rows are drawn first, so every row has the same chance. The rest are the
    closest calls of each category in turn.
    """
    drawn = candidates.sort("lot").with_columns(random=pl.int_range(pl.len()) < ceil(count / 2))
    turn = pl.col("margin").rank("ordinal").over("random", "category")
    chosen = drawn.sort(~pl.col("random"), turn, "margin", "lot").head(count)
    return chosen.sort(pl.col("lot").str.reverse())


@dataclass(frozen=True)
class Accuracy:
    right: int
    checked: int
    low: float  # Wilson's 95% interval
    high: float
    confusion: list[list[int]]  # a row for each checked label, a column for each answer


def accuracy(labels: Sequence[str], answers: Sequence[str], classes: Sequence[str]) -> Accuracy:
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    for label, answer in zip(labels, answers, strict=True):
        confusion[classes.index(label), classes.index(answer)] += 1
    right = np.full((1, 1), float(confusion.trace()))
    low, high = interval(right, right, np.full((1, 1), float(len(labels))))
    return Accuracy(int(right.item()), len(labels), low.item(), high.item(), confusion.tolist())
