"""The periods and topics that the timeline opens on."""

import numpy as np
import polars as pl
import pytest

from newstide.explorer.opening import opening_smoothing, opening_topics, usual_window


@pytest.mark.parametrize(
    ("volume", "window"),
    [
        ([], (0, 0)),
        ([7], (0, 0)),
        ([1] + [0] * 200 + [100] * 30, (201, 230)),
        ([100] * 30 + [0] * 50 + [1, 1], (0, 29)),
        ([100] * 30 + [2], (0, 30)),
        ([20] * 4 + [100] * 200 + [0, 0, 30], (0, 206)),
        ([1, 0, 0, 1, 0, 0, 0, 0, 1], (0, 8)),
    ],
)
def test_the_opening_window_leaves_out_only_stray_dates(volume, window):
    assert usual_window(np.array(volume, int)) == window


@pytest.mark.parametrize(
    ("volume", "period", "smooth"),
    [
        ([], "month", 1),
        ([400] * 200, "month", 1),
        ([70] * 300, "month", 4),
        ([40] * 150 + [260] * 150, "month", 6),
        ([70] * 24, "month", 1),
        ([30] * 48, "month", 3),
        ([20] * 104, "week", 4),
        ([40] * 365, "day", 7),
        ([3, 0] * 50, "year", 5),
    ],
)
def test_thin_periods_are_smoothed_unless_they_are_few(volume, period, smooth):
    assert opening_smoothing(np.array(volume, int), period) == smooth


def _topics(ids, sums):
    topics = pl.DataFrame({"id": list(ids), "size": sums.mean(0)})
    return topics.with_columns(kind=pl.lit("general"), junk=False)


def test_a_rise_on_many_articles_comes_before_a_higher_one_on_few():
    volume = np.array([20] * 20 + [1000] * 10 + [20] * 10)
    sums = np.outer(volume, [0.01, 0.01])
    sums[5, 0], sums[25, 1] = 6, 100
    assert opening_topics(_topics("ab", sums), sums, volume, 1) == ["b", "a"]


def test_the_opening_lines_rise_at_different_times():
    peaks = [None, 5, 5, 12, 19, 26, 33, 38]
    sums = np.full((40, len(peaks)), 2.0)
    sums[:, 0] = 30
    for column, peak in enumerate(peaks[1:], 1):
        sums[peak, column] = 40 - column
    topics = _topics("abcdefgh", sums)

    def opening(**columns):
        return opening_topics(topics.with_columns(**columns), sums, np.full(40, 100), 1)

    assert opening() == list("bdefg")
    assert opening(junk=pl.col("id").is_in(["b", "c"])) == list("defgh")
    assert opening(kind=pl.Series(["general"] * 6 + ["subject"] * 2)) == list("gh")
