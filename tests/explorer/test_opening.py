"""The periods and topics that the timeline opens on."""

import numpy as np
import polars as pl
import pytest

from newstide.explorer.opening import opening_topics, usual_window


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


def test_the_opening_lines_rise_at_different_times_in_different_colours():
    peaks = [None, 5, 5, 12, 19, 26, 33, 38]
    sums = np.full((40, len(peaks)), 2.0)
    sums[:, 0] = 30
    for column, peak in enumerate(peaks[1:], 1):
        sums[peak, column] = 40 - column
    topics = pl.DataFrame(
        {"id": list("abcdefgh"), "colour": [0, 1, 2, 1, 4, 5, 6, 7], "size": sums.mean(0)}
    ).with_columns(kind=pl.lit("general"), junk=False)

    def opening(**columns):
        return opening_topics(topics.with_columns(**columns), sums, np.full(40, 100), 1)

    assert opening() == list("befgh")
    assert opening(junk=pl.col("id").is_in(["b", "c"])) == list("defgh")
    assert opening(kind=pl.Series(["general"] * 6 + ["subject"] * 2)) == list("gh")
