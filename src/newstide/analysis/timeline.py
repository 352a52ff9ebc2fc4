"""Each topic's share of each period, with its interval."""

import numpy as np
import polars as pl

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.row_sums import row_sums

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations
_TINY = 1e-9


def by_period(values: Sparse, period_of: Ints, periods: int, power: int = 1) -> Floats:
    """Sum (articles, topics) to (periods, topics). An article in period -1 counts nowhere."""
    dated = np.flatnonzero(period_of >= 0)
    return row_sums(values, dated, period_of[dated], periods, power)


def period_sizes(period_of: Ints, periods: int) -> Ints:
    """Count each period's articles. An article in period -1 counts nowhere."""
    return np.bincount(period_of + 1, minlength=periods + 1)[1:]


def rolling_mean(share: Floats, window: int) -> Floats:
    """The mean over those of the last `window` rows that have data; NaN where a row has none."""
    if window == 1:
        return share
    known = ~np.isnan(share)

    def trailing_sum(values: Floats) -> Floats:
        running: Floats = np.cumsum(values, 0)
        running[window:] = running[window:] - running[:-window]
        return running

    sums, counts = trailing_sum(np.where(known, share, 0)), trailing_sum(known.astype(float))
    return np.where(known, sums / np.maximum(counts, 1), np.nan)


def interval(sums: Floats, squares: Floats, totals: Floats | None) -> tuple[Floats, Floats]:
    """Wilson's 95% interval of sums / totals, or Poisson's score interval of the sums alone.

    Rows are periods, in order. Fractional weights vary less than whole articles do, so the
    variance is scaled by their dispersion.
    """
    z2 = _Z**2 * _dispersion(sums, squares, np.inf if totals is None else totals)
    if totals is None:
        centre, half = sums + z2 / 2, np.sqrt(z2 * (sums + z2 / 4))
        return np.clip(centre - half, 0, sums), centre + half
    share = sums / totals
    centre = (sums + z2 / 2) / (totals + z2)
    half = np.sqrt(z2 * (sums * np.maximum(1 - share, 0) + z2 / 4)) / (totals + z2)
    return np.clip(centre - half, 0, share), np.maximum(np.minimum(centre + half, 1), share)


def _dispersion(sums: Floats, squares: Floats, totals: Floats | float) -> Floats:
    """The variance of the weights, over that of whole articles with the same mean.

    Each period is pooled with one pseudo-observation that has the dispersion of the period before,
    or 1 at first. So it is continuous at zero, follows a topic whose weights change, and depends
    on no later period.
    """
    n = np.broadcast_to(totals, sums.shape)
    # A period with no total has NaN for both, and `fmax` makes it count for nothing.
    found, whole = (np.fmax(grid - sums**2 / n, 0) for grid in (squares, sums))
    dispersion: Floats = np.empty(sums.shape)
    latest = np.ones(sums.shape[1])
    for at in range(len(sums)):
        # A few weights vary less around their own mean than around the true one.
        bias = np.fmax(1 - (1 - latest) / np.maximum(n[at] - latest, _TINY), 0)
        dispersion[at] = latest = np.minimum((found[at] + latest) / (whole[at] * bias + 1), 1)
    return dispersion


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
    sums, squares = (by_period(values, period_of, len(periods), power) for power in (1, 2))
    articles = by_period(members, period_of, len(periods))
    stated = np.ones(len(periods)) if totals is None else totals
    # A group with no articles in a period has no share of its own, but its count there is zero.
    empty = (periods["status"] == "empty").to_numpy() | (stated == 0)
    divisor = np.where(empty, np.nan, stated)[:, None]
    share = sums / divisor
    low, high = (
        np.where(np.isnan(share), np.nan, bound)
        for bound in interval(sums, squares, None if totals is None else divisor)
    )
    rows = periods.select(
        "period",
        total=pl.Series(stated).fill_nan(None).round().cast(pl.Int64),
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
