"""What `robust` found, as the site, the curate page and the methods record are handed it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from newstide.files.plurals import counted

VERDICTS = ("sound", "varies", "fragile")
LEAST_CORRELATION, LEAST_POINTS_KEPT = 0.9, 0.8  # for two fits to draw the same line


@dataclass(frozen=True)
class Robustness:
    """The tables have rows only for kept topics, and for periods that the refits covered."""

    key: str  # changes whenever a number does
    table: pl.DataFrame  # the `robustness` table
    envelope: pl.DataFrame  # topic, period, lowest, highest, smoothed_lowest, smoothed_highest
    spikes: pl.DataFrame  # topic, peak, found_in, kept
    summary: dict[str, Any]  # the fits, and counts of each verdict and of spikes, for methods.json

    @property
    def notes(self) -> dict[int, str]:
        """Each topic's result in words."""
        return {row["topic"]: _note(row) for row in self.table.iter_rows(named=True)}


def robustness_sentence(summary: dict[str, Any]) -> str:
    *most, last = map(str, summary["topics"])
    counts = f"{', '.join(most)} or {last}" if most else last
    topics, spikes = sum(summary[verdict] for verdict in VERDICTS), summary["spikes"]
    same_line = (
        f" with the same line (a correlation of {LEAST_CORRELATION} or more, and "
        f"{LEAST_POINTS_KEPT:.0%} of points within their 95% intervals)"
    )
    said = (
        f"We compared the model with {counted(summary['fits'], 'other fit')}, with other seeds and "
        f"{counts} topics. Of {counted(topics, 'topic')}, {summary['sound']} came back in every "
        f"fit{same_line if summary['lines'] else ''}, and {summary['varies']} more in at least "
        "half."
    )
    if spikes:
        said += f" Of {counted(spikes, 'spike')}, {summary['spikes_kept']} came back in most fits."
    return said


def _note(row: dict[str, Any]) -> str:
    fits = counted(row["fits"], "other fit")
    if not row["found_in"]:
        return f"Found in none of {fits}: the topic depends on this one model."
    if row["line_holds_in"] is None:
        return f"Found in {row['found_in']} of {fits}."
    note = f"Found in {row['found_in']} of {fits}, with the same line in {row['line_holds_in']}."
    if row["line_correlation"] is not None:
        note += (
            f" At worst the lines correlate at {row['line_correlation']:.2f}, and "
            f"{row['points_kept']:.0%} of the points stay within their intervals."
        )
    if row["spikes"]:
        note += f" Spikes that most fits have: {row['spikes_kept']} of {row['spikes']}."
    return note
