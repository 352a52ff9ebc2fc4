"""Each topic's share of each period, with its interval."""

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


def by_period(values: Sparse, period_of: Ints, periods: int) -> Floats:
    """Sum (articles, topics) to (periods, topics). An article in period -1 counts nowhere."""
    dated = np.flatnonzero(period_of >= 0)
    spread = (np.ones(len(dated)), (period_of[dated], dated))
    sums: Floats = (sparse.csr_matrix(spread, (periods, len(period_of))) @ values).toarray()
    return sums


def rolling_mean(share: Floats, window: int) -> Floats:
    """Over the last `window` periods that have data. Nothing later moves an earlier point."""
    filled = np.flatnonzero(~np.isnan(share).all(1))
    sums = np.vstack([np.zeros(share.shape[1]), np.cumsum(share[filled], 0)])
    stop = np.arange(1, len(filled) + 1)
    start = np.maximum(stop - window, 0)
    smoothed = np.full_like(share, np.nan)
    smoothed[filled] = (sums[stop] - sums[start]) / (stop - start)[:, None]
    return share if window == 1 else smoothed


def interval(sums: Floats, squares: Floats, totals: Floats | None) -> tuple[Floats, Floats]:
    """Wilson's 95% interval of sums / totals, or Poisson's score interval of the sums alone.

    A sum of fractional weights varies like a count of pieces of size sum(w^2) / sum(w). That size
    is estimated from the periods up to each one, and is 1 for whole articles.
    """
    so_far = np.cumsum(sums, 0)
    piece = np.divide(np.cumsum(squares, 0), so_far, out=np.ones_like(sums), where=so_far > 0)
    z2 = _Z**2 * piece
    if totals is None:
        centre, half = sums + z2 / 2, np.sqrt(z2 * (sums + z2 / 4))
        return np.clip(centre - half, 0, sums), centre + half
    share = sums / totals
    centre = (sums + z2 / 2) / (totals + z2)
    half = np.sqrt(z2 * (sums * np.maximum(1 - share, 0) + z2 / 4)) / (totals + z2)
    return np.clip(centre - half, 0, share), np.maximum(np.minimum(centre + half, 1), share)


def timeline(
    periods: pl.DataFrame,
    period_of: Ints,
    topics: pl.DataFrame,
    values: Sparse,
    members: Sparse,
    totals: Floats | None,
    smooth: int,
) -> pl.DataFrame:
    """The `timeline` table, from each article's `values` and top-three `members` for `topics`.

    `totals` is each period's denominator. With None, `share` is the sum itself and `total` is 1.
    """
    sums, squares, articles = (
        by_period(matrix, period_of, len(periods)) for matrix in (values, values.power(2), members)
    )
    empty = np.bincount(period_of[period_of >= 0], minlength=len(periods)) == 0
    stated = np.ones(len(periods)) if totals is None else totals
    divisor = np.where(empty | (stated == 0), np.nan, stated)[:, None]
    share = sums / divisor
    low, high = (
        np.where(np.isnan(share), np.nan, bound)
        for bound in interval(sums, squares, None if totals is None else divisor)
    )
    total = pl.Series(stated).fill_nan(None)
    rows = periods.select(
        "period",
        total=total.cast(pl.Int64) if (total % 1 == 0).all() else total,
        status=pl.when(pl.Series(empty)).then(pl.lit("empty")).otherwise("status"),
    )
    numbers = {"share": share, "smoothed": rolling_mean(share, smooth), "low": low, "high": high}
    return (
        rows.join(topics.select("topic", "name"), how="cross", maintain_order="left_right")
        .with_columns(
            pl.Series("articles", articles.ravel().astype(np.int64)),
            *(pl.Series(name, grid.ravel()).fill_nan(None) for name, grid in numbers.items()),
        )
        .select("period", "topic", "name", "articles", "total", *numbers, "status")
    )
