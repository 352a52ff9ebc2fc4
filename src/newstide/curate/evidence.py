"""What a person needs in view to name a topic, or to drop it."""

from typing import Any

import numpy as np
import polars as pl

from newstide.analysis.timeline import by_period, rolling_mean
from newstide.explorer.cards import local_cards
from newstide.explorer.details import related
from newstide.explorer.opening import usual_window
from newstide.workspace.best_passages import best_passages
from newstide.workspace.series import Series

_TERMS, _HEADLINES, _SMOOTHED_POINTS = 15, 8, 60


def evidence(series: Series) -> dict[str, Any]:
    lines, periods, period_of = series.lines, series.periods, series.period_of
    volume = periods["articles"].to_numpy()
    first, last = usual_window(volume)
    window = slice(first, last + 1)
    totals = np.where(volume > 0, volume, np.nan)[window, None]
    shares = by_period(lines.weights, period_of, len(volume))[window] / totals
    smooth = max(1, len(shares) // _SMOOTHED_POINTS)
    smoothed = rolling_mean(shares, smooth).T.round(5)
    shown = _headlines(series)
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
                "headlines": shown.filter(topic=topic["topic"]).drop("topic").to_dicts(),
            }
            for topic, line in zip(topics.to_dicts(), smoothed, strict=True)
        ],
    }


def _headlines(series: Series) -> pl.DataFrame:
    """Each topic's best articles. A long one comes with the passage that shows the topic best."""
    best = pl.col("best").list.head(_HEADLINES)
    wanted = series.lines.table.select("topic", "terms", "weights", row=best)
    wanted = wanted.explode("row").drop_nulls("row")
    cards = local_cards(series.articles[wanted["row"]])
    return cards.with_columns(wanted["topic"], best_passages(series.scores, wanted))
