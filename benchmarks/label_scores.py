"""How closely topics follow labels that the model never saw."""

import numpy as np
import polars as pl
from scipy import sparse


def correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Between each column of `left` and each of `right`."""
    left, right = ((side - side.mean(0)) / (side.std(0) + 1e-12) for side in (left, right))
    return left.T @ right / len(left)


def members(labels: pl.Series, least: int) -> np.ndarray:
    """(articles, labels), for the labels that have from `least` articles to half of them."""
    pairs = labels.to_frame("label").with_row_index().explode("label").drop_nulls()
    pairs = pairs.with_columns(pl.col("label").str.to_lowercase()).unique()
    pairs = pairs.filter(pl.len().over("label").is_between(least, len(labels) // 2))
    cells = pairs["index"].to_numpy(), pairs["label"].rank("dense").to_numpy() - 1
    shape = len(labels), pairs["label"].n_unique()
    return sparse.csr_matrix((np.ones(len(pairs), np.float32), cells), shape).toarray()


def agreement(labelled: np.ndarray, weights: np.ndarray) -> float:
    """The mean correlation between having a label and the weight of its best topic."""
    return float(correlations(labelled, weights).max(1).mean())


def fidelity(labelled: np.ndarray, weights: np.ndarray, dates: pl.Series) -> float:
    """The same pairs' mean correlation as monthly shares, over months of 30 articles or more."""
    months = dates.dt.strftime("%Y-%m")
    busy = months.drop_nulls().value_counts().filter(pl.col("count") >= 30)[dates.name]
    by_month = np.array([(months == month).fill_null(False) for month in busy], np.float32)
    by_month /= by_month.sum(1, keepdims=True)
    best = correlations(labelled, weights).argmax(1)
    return float(correlations(by_month @ labelled, by_month @ weights[:, best]).diagonal().mean())
