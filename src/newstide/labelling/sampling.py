"""Choose the rows that a person should check, and estimate accuracy from their checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from newstide.analysis.timeline import interval


def choose(candidates: pl.DataFrame, count: int) -> pl.DataFrame:
    """Choose up to `count` rows and shuffle them. Half are marked as `random`.

    Candidates have a `category`, the `margin` by which it won, and a `sort_key` that is independent
    of both. The random rows are drawn first, so every row has the same chance. The rest are those
    with the smallest margins, taken from each category in turn.
    """
    drawn = candidates.sort("sort_key").with_columns(
        random=pl.int_range(pl.len()) < ceil(count / 2)
    )
    place = pl.col("margin").rank("ordinal").over("random", "category")
    chosen = drawn.sort(~pl.col("random"), place, "margin", "sort_key").head(count)
    return chosen.sort(pl.col("sort_key").str.reverse())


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
