"""What is new: its false alarms with dates shuffled, the changes that it finds, and its cost.

python benchmarks/latest.py DATA [--shuffles 50] [--study FOLDER]

With --study, it only times the bulletins and feed of that built study.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from studies import run_stages

from newstide.analysis.latest import News, Recent
from newstide.analysis.lines import SPIKES
from newstide.explorer.bulletins import bulletins
from newstide.explorer.cards import Cards, link_changes
from newstide.reports.current import current_series
from newstide.reports.latest import feed_of, latest_assets, recent
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series

# Each study's files, its last month, and the end of its training window.
STUDIES = {
    "AllSides": ("news-general-*.parquet", "2020-03", "2019-12-31"),
    "NYT headlines": ("nyt-terrorism-headlines.parquet", "2005-07", "2004-12-31"),
}
# Thirty months hold every baseline, while earlier ones keep their real spikes. With twelve, a line
# can lie steadily above its level of the year before.
SHUFFLED_MONTHS = (30, 12)
KINDS = ("spikes", "rose", "fell", "stories")


def cards_of(series: Series) -> Cards:
    return Cards(series.articles, link_changes(series.articles), True, b"key")


def redated(series: Series, usual: Recent, period_of: np.ndarray) -> Recent:
    """The study with its articles in these periods, and its spikes found again."""
    lines, last = usual.lines, period_of.max()
    volume = np.bincount(period_of[period_of >= 0])
    periods = usual.periods[: last + 1].with_columns(articles=volume, status=pl.lit("ok"))
    found = series.scores.selection.find_spikes(lines.weights, lines.leading, period_of)
    ids, labels = lines.table["id"], periods["period"]
    spikes = [
        (
            *(ids[s.column], *labels.gather([s.start, s.peak, s.end])),
            *(s.score, s.ratio, list(s.scores), list(s.ratios), [], []),
        )
        for s in found
    ]
    lines = replace(lines, spikes=pl.DataFrame(spikes, SPIKES, orient="row"))
    return replace(usual, lines=lines, periods=periods, period_of=period_of, tested_in=period_of)


def shuffled(period_of: np.ndarray, months: int, rng: np.random.Generator) -> np.ndarray:
    dealt, chosen = period_of.copy(), period_of > max(period_of.max() - months, -1)
    dealt[chosen] = rng.permutation(period_of[chosen])
    return dealt


def rates(every: list[News]) -> str:
    """Over the months that could be compared."""
    every = [news for news in every if not news.obstacle]
    counts = Counter(kind for news in every for kind in KINDS if getattr(news, kind))
    alarms = sum(any(getattr(news, kind) for kind in KINDS) for news in every)
    marked = sum(bool(news.spikes or news.weak_spikes) for news in every)
    return (
        f"a finding in {alarms} of {len(every)} months ({alarms / len(every):.1%}), "
        f"{dict(counts)}; the timeline marks a new spike in {marked / len(every):.0%}"
    )


def planted(
    series: Series, usual: Recent, period_of: np.ndarray, factor: int, rng: np.random.Generator
) -> Iterator[bool]:
    """Move older articles into the last month, until five topics lead `factor` times as many."""
    dealt, last = shuffled(period_of, len(usual.periods), rng), period_of.max()
    leader = np.asarray(usual.lines.weights.argmax(axis=1)).ravel()
    expected = np.bincount(leader[dealt >= 0]) * np.mean(dealt[dealt >= 0] == last)
    sized = (expected >= 3) & (expected <= 10) & ~usual.ignored[: len(expected)]
    topics = rng.choice(np.flatnonzero(sized), min(5, sized.sum()), replace=False)
    for topic in topics:
        older = np.flatnonzero((leader == topic) & (dealt >= 0) & (dealt < last - 18))
        dealt[rng.choice(older, round((factor - 1) * expected[topic]), replace=False)] = last
    news = redated(series, usual, dealt).news()[0]
    found = {finding.line for finding in (*news.spikes, *news.rose)}
    return (topic in found for topic in topics)


def judge(name: str, series: Series, month: str, shuffles: int) -> None:
    cards = cards_of(series)
    usual = recent(series, series.lines, cards)
    period_of = series.period_of
    period_of = np.where(period_of <= usual.periods["period"].index_of(month), period_of, -1)
    print(f"{name}: {len(usual.lines.table)} topics, {usual.ignored.sum()} of them junk")
    for bulletin in bulletins(redated(series, usual, period_of), cards):
        print(f"    {bulletin['name']}: {bulletin['verdict']}")
    rng = np.random.default_rng(0)
    for months in (len(usual.periods), *SHUFFLED_MONTHS):
        deals = (shuffled(period_of, months, rng) for _ in range(shuffles))
        every = [news for dealt in deals for news in redated(series, usual, dealt).news()]
        which = f"the last {months}" if months in SHUFFLED_MONTHS else "all"
        print(f"  {which} months shuffled: {rates(every)}", flush=True)
    for factor in (3, 5):
        trials = range(-(-shuffles // 5))
        hits = [hit for _ in trials for hit in planted(series, usual, period_of, factor, rng)]
        print(f"  topics of 3 to 10 articles, times {factor}: {sum(hits)} of {len(hits)} found")


def cost(workspace: Workspace) -> None:
    series = current_series(workspace)
    lines, cards = series.lines, cards_of(series)
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        latest_assets(feed_of(workspace), series, lines, cards)
        seconds, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{len(cards):,} articles: {seconds:.2f} s, {cpu:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--shuffles", type=int, default=50)
    parser.add_argument("--study", type=Path)
    options = parser.parse_args()
    if options.study:
        cost(Workspace(options.study))
        return
    for name, (pattern, month, trained) in STUDIES.items():
        settings = f"[fetch]\nenabled = false\n[model]\ntopics = 200\ntrain_to = {trained}\n"
        with tempfile.TemporaryDirectory() as folder:
            workspace = run_stages(Path(folder), settings, sorted(options.data.glob(pattern)))
            judge(name, current_series(workspace), month, options.shuffles)


if __name__ == "__main__":
    main()
