"""Spikes on real headlines: known events, shuffled dates and planted bursts.

python benchmarks/spikes.py DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from studies import run_stages

from newstide.analysis.spikes import find_spikes
from newstide.reports.current import current_series
from newstide.workspace.series import Series

EVENTS = {
    "2001-10": "anthrax",
    "2004-03": "madrid|spain|spanish",
    "2005-07": "london",
    "2008-12": "mumbai",
    "2011-05": "bin laden",
    "2013-04": "boston",
}


def known_events(series: Series) -> None:
    for month, pattern in EVENTS.items():
        about = series.articles["title"].str.contains(f"(?i){pattern}")
        spikes = series.spikes.filter(pl.col("start") <= month, pl.col("end") >= month)
        right = pl.Series([about.gather(rows).sum() for rows in spikes["rows"]], dtype=pl.Int64)
        ranked = spikes.with_columns(right=right).sort("right", "score", descending=True)
        for spike in ranked.head(1).iter_rows(named=True):
            print(f"{month} {pattern}: {spike['right']} of 5 headlines, in {spike['name']!r}")
            print(f"    {spike['start']} to {spike['end']}: {', '.join(spike['terms'])}")
            print(f"    {series.articles['title'][spike['rows'][0]]}")


def shuffled(series: Series, rng: np.random.Generator) -> None:
    shares = []
    for _ in range(20):
        period_of = rng.permutation(series.period_of)
        spikes = find_spikes(series.weights, series.leading, period_of)
        shares.append(len({spike.column for spike in spikes}) / len(series.topics))
    print(f"shuffled dates: a spike in {np.mean(shares):.1%} of topics; at worst {max(shares):.1%}")


def planted(series: Series, rng: np.random.Generator, periods: int = 60) -> None:
    """Draw each topic's own articles, ten a period on average, and thirty in one period."""
    dominant = np.asarray(series.weights.argmax(axis=1)).ravel()
    topics = np.flatnonzero(np.bincount(dominant) >= 50)
    found = {"exactly thirty": [], "thirty on average": []}
    for kind in list(found) * 5:
        counts = rng.poisson(10, (len(topics), periods))
        bursts = rng.integers(0, periods, len(topics))
        size = 30 if kind == "exactly thirty" else rng.poisson(30, len(topics))
        counts[np.arange(len(topics)), bursts] = size
        pools = (np.flatnonzero(dominant == topic) for topic in topics)
        rows = np.concatenate([rng.choice(p, n) for p, n in zip(pools, counts.sum(1), strict=True)])
        period_of = np.concatenate([np.repeat(np.arange(periods), row) for row in counts])
        spikes = find_spikes(series.weights[rows], series.leading[rows], period_of)
        covered = {(s.column, at) for s in spikes for at in range(s.start, s.end + 1)}
        found[kind] += [cell in covered for cell in zip(topics, bursts, strict=True)]
    for kind, hits in found.items():
        print(f"planted bursts of {kind}: {np.mean(hits):.1%} of {len(hits)} found")


def main() -> None:
    file = Path(sys.argv[1]) / "nyt-terrorism-headlines.parquet"
    with tempfile.TemporaryDirectory() as folder:
        series = current_series(run_stages(Path(folder), "", [file]))
        print(f"{len(series.topics)} topics, {len(series.spikes)} spikes")
        known_events(series)
        shuffled(series, np.random.default_rng(0))
        planted(series, np.random.default_rng(0))


if __name__ == "__main__":
    main()
