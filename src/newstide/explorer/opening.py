"""The periods, smoothing and topics that the timeline shows when it opens."""

import numpy as np
import polars as pl

from newstide.analysis.timeline import rolling_mean
from newstide.numeric.arrays import Floats, Ints
from newstide.settings.schema import Period

# The numbers of periods that the page offers to average.
SMOOTHING: dict[Period, tuple[int, ...]] = {
    "day": (1, 3, 7, 14, 28),
    "week": (1, 2, 4, 8, 13),
    "month": (1, 2, 3, 4, 6, 12),
    "quarter": (1, 2, 4, 8),
    "year": (1, 2, 3, 5, 10),
}
_STEADY = 240  # articles behind a point, with which a share of 5% is known to about a quarter
_FEWEST_SPANS = 15  # that the chart must still be wide
_FEWEST_LINES, _MOST_LINES = 3, 5
_MOST_SUBJECTS = 8
_MOST_TRAVEL = 45  # how far all lines may rise and fall, in heights of the chart
_OUTLYING = 0.01  # at most this share of the articles, at either end
_THIN = 0.1  # of the volume around the typical article


def usual_window(volume: Ints) -> tuple[int, int]:
    """The first and last period, less the stray dates that would squeeze the rest."""
    if not volume.any():
        return 0, 0
    running = np.cumsum(volume) / volume.sum()
    first, last = np.searchsorted(running, [_OUTLYING, 1 - _OUTLYING]).tolist()
    core = volume[first : last + 1]
    least, reach = _THIN * np.median(core[core > 0]), max(2, len(core) // 50)

    def extended(edge: int, step: int) -> int:
        for at in range(edge, len(volume) if step > 0 else -1, step):
            if abs(at - edge) > reach + 1:
                break
            if volume[at] >= least:
                edge = at
        return edge

    while volume[first] < least:
        first += 1
    while volume[last] < least:
        last -= 1
    first, last = extended(first, -1), extended(last, 1)
    # An unfinished last period is thin, but it is no outlier.
    return first - (first == 1), last + (last == len(volume) - 2)


def opening_smoothing(volume: Ints, period: Period) -> int:
    """The shortest mean that steadies three points in four, but none that blurs a short study."""
    if not volume.any():
        return 1
    first, last = usual_window(volume)
    usual = volume[first : last + 1]
    thin = np.quantile(usual[usual > 0], 0.25)
    spans = [span for span in SMOOTHING[period] if span <= max(1, len(usual) / _FEWEST_SPANS)]
    return next((span for span in spans if span * thin >= _STEADY), spans[-1])


def opening_topics(topics: pl.DataFrame, sums: Floats, volume: Ints, smooth: int) -> list[str]:
    """Topics that rise far, on many articles, at different times. `sums` is by period.

    Jagged lines hide each other, so fewer of those are chosen. A study that has subjects opens on
    those instead, since they are what was asked of it.
    """
    if len(subjects := topics.filter(kind="subject")):
        return subjects["id"].head(_MOST_SUBJECTS).to_list()
    topics, sums = topics.filter(~pl.col("junk")), sums[:, ~topics["junk"].to_numpy()]
    filled = volume > 0
    score = topics["size"].to_numpy().copy()
    alike = np.zeros((len(topics), len(topics)))
    drawn = rolling_mean(sums[filled] / volume[filled, None], smooth)
    if filled.sum() > 2:
        n, sums = volume[filled, None], sums[filled]
        # A thin period is drawn towards the topic's mean, so that one article makes no peak.
        prior = np.median(n) / 2
        share = (sums + prior * sums.sum(0) / n.sum()) / (n + prior)
        # The first means are of fewer periods, and so would peak most easily.
        span = min(max(smooth, len(share) // 50), len(share) - 1)
        share, n = rolling_mean(share, span)[span - 1 :], n[span - 1 :]
        top, usual = share.max(0), np.quantile(share, 0.75, axis=0)
        score = (top - usual) ** 2 / (top + 1e-9) / np.sqrt(_travel(drawn) / (top + 1e-9) + 1)
        # Any mixture of words peaks in some thin period. A story has many articles in its rise.
        score *= (n * np.maximum(share - 2 * np.median(share, 0), 0)).sum(0) + 1
        shape = share - share.mean(0)
        shape /= np.linalg.norm(shape, axis=0) + 1e-9
        alike = np.clip(shape.T @ shape, 0, 1)
    score = (score + 1e-9) * np.where(topics["kind"] == "general", 1, 0.4)
    chosen: list[int] = []
    for _ in range(min(_MOST_LINES, len(topics))):
        lines = drawn[:, [*chosen, best := int(score.argmax())]]
        if len(chosen) >= _FEWEST_LINES and _travel(lines).sum() > _MOST_TRAVEL * lines.max(
            initial=0
        ):
            break
        chosen.append(best)
        score *= (1.001 - alike[best]) ** 2
        score[chosen] = -1
    return topics["id"].gather(chosen).to_list()


def _travel(lines: Floats) -> Floats:
    """How far each line rises and falls in all."""
    travel: Floats = np.abs(np.diff(lines, axis=0)).sum(0)
    return travel
