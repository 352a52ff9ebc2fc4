"""What a person needs in view to name a topic, or to drop it."""

from typing import Any

import numpy as np
import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.timeline import by_period, rolling_mean
from newstide.explorer.cards import local_cards
from newstide.explorer.details import related
from newstide.explorer.opening import usual_window
from newstide.numeric.arrays import Ints

_TERMS, _HEADLINES, _SMOOTHED_POINTS = 15, 8, 60


def evidence(
    lines: Lines, articles: pl.DataFrame, periods: pl.DataFrame, period_of: Ints
) -> dict[str, Any]:
    volume = periods["articles"].to_numpy()
    first, last = usual_window(volume)
    window = slice(first, last + 1)
    totals = np.where(volume > 0, volume, np.nan)[window, None]
    shares = by_period(lines.weights, period_of, len(volume))[window] / totals
    smooth = max(1, len(shares) // _SMOOTHED_POINTS)
    smoothed = rolling_mean(shares, smooth).T.round(5)
    shown = local_cards(articles)
    topics = lines.table.select(
        pl.col("terms", "weights").list.head(_TERMS),
        "topic",
        "junk",
        size=lines.sizes,
        articles=lines.leading.getnnz(axis=0),
    ).hstack(related(lines))
    return {
        "periods": periods["period"][window].to_list(),
        "smooth": smooth,
        "topics": [
            topic
            | {
                "line": [None if np.isnan(share) else share for share in line.tolist()],
                "headlines": shown[best[:_HEADLINES]].to_dicts(),
            }
            for topic, line, best in zip(
                topics.to_dicts(), smoothed, lines.table["best"], strict=True
            )
        ],
    }
