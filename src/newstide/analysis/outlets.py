"""Outlets that enter and leave a corpus, and so move its lines without any news."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl
from scipy import ndimage

from newstide.analysis.timeline import by_period, period_sizes
from newstide.numeric.arrays import Floats, Ints, Sparse

_LEAST_IN_A_PERIOD, _LEAST_IN_ALL = 5, 20  # articles; an outlet with neither is small
_MOST_OUTLETS = 1000
_LARGEST_SUCCESSIVE, _MOST_OVERLAP = 0.25, 0.25  # of the articles, and of the time
_RIDGE = 0.001
_LEAST_CHANGE = 0.1  # of the articles, for all the outlets that enter or leave together
_WINDOW = 6  # the periods next to a change, over which an outlet's share is taken
_ABSENT_BELOW = 0.05  # of the outlet's highest count in the nearby periods
_LEAST_MISSED = 10  # articles that an outlet would have had in its absence
_LEAST_GAP = 45  # days; a weekly or a monthly does not leave between its issues
_NAMED = 3


def outlets(sources: pl.Series, period_of: Ints) -> tuple[Ints, list[str]]:
    """Each article's outlet, and their names. The small ones are pooled in the last."""
    placed = pl.DataFrame({"source": sources.fill_null(""), "period": period_of})
    cells = placed.filter(pl.col("period") >= 0).group_by("source", "period").len()
    span = pl.max("period") - pl.min("period")
    sizes = cells.group_by("source").agg(total=pl.sum("len"), most=pl.max("len"), span=span)
    if cells.is_empty() or _are_successive(sizes, cells.select(span).item()):
        return np.zeros(len(sources), int), ["all sources"]
    large = sizes.filter(
        (pl.col("most") >= _LEAST_IN_A_PERIOD) | (pl.col("total") >= _LEAST_IN_ALL)
    )
    names = large.sort("total", "source", descending=[True, False])["source"][
        :_MOST_OUTLETS
    ].to_list()
    numbers = placed["source"].cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int64)
    shown = [name or "articles with no source" for name in names]
    return numbers.fill_null(len(names)).to_numpy(), [*shown, "small outlets"]


def _are_successive(sizes: pl.DataFrame, span: int) -> bool:
    """Say whether many small sources follow one another, as presidents do, and so are no mix."""
    totals = sizes["total"].to_numpy()
    overlap = sizes["span"].sum() - span
    return bool(
        totals.max() < _LARGEST_SUCCESSIVE * totals.sum() and overlap <= _MOST_OVERLAP * span
    )


def mix_effects(values: Sparse, sources: pl.Series, period_of: Ints, periods: int) -> Floats | None:
    """How far its mix of outlets raises each line's share in each period: (periods, lines).

    An article's weight is fitted as its outlet's effect plus its period's, by least squares
    (two-way fixed effects). It is None if there is only one outlet.
    """
    outlet_of, names = outlets(sources, period_of)
    counts = _counts(outlet_of, len(names), period_of, periods)
    sizes, volume = counts.sum(1), counts.sum(0).clip(1)
    if np.count_nonzero(sizes) < 2:
        return None
    # Where no outlet spans a step, outlet and period are confounded; the ridge favours the outlet.
    shrunk = counts / (volume * (1 + _RIDGE))
    sums = by_period(values, np.where(period_of >= 0, outlet_of, -1), len(names))
    own = np.linalg.solve(
        np.diag(sizes.clip(1)) - shrunk @ counts.T,
        sums - shrunk @ by_period(values, period_of, periods),
    )
    effects: Floats = (counts / volume).T @ (own - sizes @ own / sizes.sum())
    return effects


def outlet_changes(
    sources: pl.Series, periods: pl.DataFrame, period_of: Ints
) -> list[tuple[date, str]]:
    """The first day of each period in which outlets with a tenth of the articles enter or leave."""
    outlet_of, names = outlets(sources, period_of)
    filled = (periods["articles"] > 0).to_numpy()
    if not filled.any():
        return []
    counts = _counts(outlet_of, len(names), period_of, len(periods))[:, filled]
    starts, volume = periods["start"].filter(filled), counts.sum(0)
    days = starts.to_physical().to_numpy()
    steps = np.zeros(counts.shape)  # an outlet's share as it enters, or negated as it leaves
    for outlet, own in enumerate(counts):
        for at, share in _steps(own, volume, days):
            steps[outlet, at] = share
    changes = []
    # Outlets that arrive in the last days of a period are first noticed in that one or the next.
    while (sizes := _shares_moving(steps)).max(initial=0) >= _LEAST_CHANGE:
        near = slice(first := int(sizes.argmax()), first + 2)
        moved = np.diff(np.sign(steps[:, near].sum(1)) @ counts / volume, prepend=np.inf)
        at = first + int(moved[near].argmax())
        changes.append((starts[at], _describe_change(steps[:, near], names)))
        steps[:, near] = 0
    return sorted(changes)


def _counts(outlet_of: Ints, outlets: int, period_of: Ints, periods: int) -> Floats:
    cell_of = np.where(period_of >= 0, outlet_of * periods + period_of, -1)
    return period_sizes(cell_of, outlets * periods).reshape(outlets, periods).astype(float)


def _steps(own: Floats, volume: Floats, days: Ints) -> Iterator[tuple[int, float]]:
    """Yield each period in which an outlet enters, with its share, or leaves, with minus that."""
    absent = own <= _ABSENT_BELOW * ndimage.maximum_filter1d(own, 2 * _WINDOW + 1)
    runs = [run for (run,) in ndimage.find_objects(ndimage.label(absent)[0])]
    # A short absence at either end counts only if it is longer than those between its issues.
    inner = [run for run in runs if run.start > 0 and run.stop < len(own)]
    pauses = [r.stop - r.start for r in inner if days[r.stop] - days[r.start] < _LEAST_GAP]
    longest = max(pauses, default=0)
    gaps = [run for run in runs if run.stop - run.start > longest]
    ends = [0, *(edge for gap in gaps for edge in (gap.start, gap.stop)), len(own)]
    for number, gap in enumerate(gaps):
        before = slice(max(ends[2 * number], gap.start - _WINDOW), gap.start)
        after = slice(gap.stop, min(ends[2 * number + 3], gap.stop + _WINDOW))
        for at, sign, present in [(gap.start, -1, before), (gap.stop, 1, after)]:
            share = own[present].sum() / max(volume[present].sum(), 1)
            missed = share * volume[gap].sum()
            has_evidence = min(own[present].sum(), missed) >= _LEAST_MISSED
            if has_evidence and own[gap].sum() <= 2 * _ABSENT_BELOW * missed:
                yield at, sign * share


def _shares_moving(steps: Floats) -> Floats:
    """For each period and the next, return the larger of the shares that enter and that leave."""
    sizes = np.stack([steps.clip(0).sum(0), (-steps).clip(0).sum(0)])
    sizes[:, :-1] += sizes[:, 1:].copy()
    largest: Floats = sizes.max(0)
    return largest


def _describe_change(steps: Floats, names: list[str]) -> str:
    parts = []
    for verb, shares in [("entered", steps.clip(0).sum(1)), ("left", (-steps).clip(0).sum(1))]:
        ranked = [names[at] for at in np.argsort(-shares, kind="stable") if shares[at]]
        if shares.sum() >= _LEAST_CHANGE / 2:
            more = f" and {len(ranked) - _NAMED:,} more" if len(ranked) > _NAMED else ""
            part = f"{min(shares.sum(), 1):.0%} of articles"
            parts.append(f"{', '.join(ranked[:_NAMED])}{more} {verb} ({part})")
    return "; ".join(parts)
