"""Contrasts' false alarms, and what the mix of outlets does: python benchmarks/groups.py STUDY

STUDY is a fitted study with several outlets, such as one of the reference corpus. It is only read.
"""

import argparse
import logging
from collections.abc import Callable
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy import signal

from newstide.analysis.differences import Tally, between_groups, between_times
from newstide.analysis.outlets import mix_effects, outlets
from newstide.analysis.spikes import find_spikes
from newstide.analysis.timeline import by_period
from newstide.reports.contrast import contrast
from newstide.reports.current import current_series
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series


def differing(series: Series, labels: np.ndarray) -> float:
    """The share of lines that differ at 5% between the articles labelled 0 and 1."""
    with patch.object(Series, "groups", return_value=pl.Series("group", labels).cast(pl.String)):
        return (contrast(series, series.lines, by="group", groups=["0", "1"])["p"] < 0.05).mean()


def contrasts(series: Series, rng: np.random.Generator, repeats: int) -> None:
    period_of, everyone = series.period_of, np.arange(len(series.articles))
    outlet_of, names = outlets(series.articles["source"], period_of)
    pair = np.where(np.isin(outlet_of, [1, 2]), outlet_of - 1, 2)
    tally = Tally.of(series.lines.weights, period_of, len(series.periods))
    tally = tally.within(tally.totals > 0)

    def shuffled(labels: np.ndarray) -> float:
        return differing(series, rng.permutation(labels))

    def swapped(run: int) -> float:
        flips = rng.integers(2, size=len(series.periods) + 1)[period_of // run]
        return differing(series, np.where(pair < 2, pair ^ flips, 2))

    def reordered() -> float:
        before, after = np.array_split(rng.permutation(len(tally.totals)), 2)
        return np.mean(between_times(tally.within(after), tally.within(before)).p < 0.05)

    def planted() -> float:
        """A fifth of each line's weight is taken from one half of the articles."""
        halves = rng.integers(2, size=len(everyone))
        scaled = series.lines.weights.multiply(1 - 0.2 * halves[:, None]).tocsr()
        with patch.dict(series.lines.__dict__, weights=scaled):
            return differing(series, halves)

    trials: dict[str, Callable[[], float]] = {
        "articles shuffled into halves": lambda: shuffled(everyone % 2),
        "shuffled, with two outlets' sizes": lambda: shuffled(pair),
        "shuffled, 200 against the rest": lambda: shuffled((everyone < 200).astype(int)),
        "shuffled, 100 against 100": lambda: shuffled(everyone // 100),
        "two outlets, swapped in random periods": lambda: swapped(1),
        "two outlets, swapped in random runs of 12": lambda: swapped(12),
        "before and after, periods shuffled": reordered,
        "a planted difference of a fifth": planted,
    }
    print(f"{names[1]} against {names[2]}: {differing(series, pair):.1%} of lines differ")
    for name, trial in trials.items():
        rates = [trial() for _ in range(repeats)]
        print(f"{name}: {np.mean(rates):.1%} of lines differ; at most {max(rates):.1%}")


def drifting(rng: np.random.Generator, lines: int = 1000) -> None:
    """Made-up lines with the same mean in both groups, whose rates wander around it."""
    for periods, rho in product((12, 60, 160), (0, 0.5, 0.8)):
        noise = rng.normal(0, 0.05 * np.sqrt(1 - rho**2), (2, periods + 100, lines))
        rates = 0.2 + signal.lfilter([1], [1, -rho], noise, axis=1)[:, 100:]
        counts = rng.binomial(100, rates.clip(0, 1)).astype(float)
        a, b = (Tally(sums, sums, np.full(periods, 100.0)) for sums in counts)
        late = np.arange(periods) >= periods // 2
        found = between_groups(a, b), between_times(a.within(late), a.within(~late))
        groups, times = (np.mean(difference.p < 0.05) for difference in found)
        print(f"{periods} periods, autocorrelation {rho}: groups {groups:.1%}, times {times:.1%}")


def mix(series: Series, rng: np.random.Generator, repeats: int) -> None:
    """Shuffling dates within each outlet keeps the mix of outlets, and takes away all news."""
    sources, lines, count = series.articles["source"], series.lines, len(series.periods)
    outlet_of, _ = outlets(sources, series.period_of)
    stories, dated = series.scores.selection.stories, np.flatnonzero(series.period_of >= 0)
    filled, codes = np.unique(series.period_of[dated]), sources.fill_null("").rank("dense")
    codes = codes.to_numpy()[dated]

    def spikes(period_of: np.ndarray) -> list[int]:
        arguments = lines.weights, lines.leading, period_of, stories
        return [len(find_spikes(*arguments, given)) for given in (None, outlet_of)]

    def rises(period_of: np.ndarray, end: int) -> list[float]:
        """The largest "recent rise" of a view that ends there, as the page works it out."""
        shown = filled[filled <= end]
        recent = max(1, round(len(shown) / 10))
        share = by_period(lines.weights, period_of, count)
        share /= series.periods["articles"].to_numpy().clip(1)[:, None]
        raw, adjusted = (
            line[shown[-recent:]].mean(0) - line[shown[-4 * recent : -recent]].mean(0)
            for line in (share, share - mix_effects(lines.weights, sources, period_of, count))
        )
        return [raw.max(), np.median([raw, adjusted, 0 * raw], axis=0).max()]

    shuffles = [series.period_of.copy() for _ in range(repeats)]
    for period_of in shuffles:
        ordered, drawn = np.argsort(codes), np.lexsort((rng.random(len(dated)), codes))
        period_of[dated[ordered]] = series.period_of[dated[drawn]]
    print("spikes, plain and adjusted:", *spikes(series.period_of))
    print("  dates shuffled within outlets:", *np.mean([spikes(p) for p in shuffles], 0))
    for day, change in series.facts["outlet_changes"]:
        end = series.periods["start"].cast(pl.String).index_of(day) + 11
        plain, adjusted = 100 * np.mean([rises(period_of, end) for period_of in shuffles], 0)
        print(f"{day}: {change}")
        print(f"  shuffled, the largest rise 12 periods on: {plain:.2f} and {adjusted:.2f} points")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    series = current_series(Workspace(options.study))
    for trials in (contrasts, mix):
        trials(series, np.random.default_rng(0), options.repeats)
    drifting(np.random.default_rng(0))


if __name__ == "__main__":
    main()
