"""Outlets that enter and leave are marked, and make no spike and no rise."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.analysis.outlets import mix_effects, outlet_changes, outlets
from newstide.analysis.spikes import find_spikes
from newstide.analysis.timeline import by_period

MONTHS = 48


def volume(articles, start=0, stop=MONTHS):
    return np.where((np.arange(MONTHS) >= start) & (np.arange(MONTHS) < stop), articles, 0)


def corpus(**plans):
    """Each outlet has its volume, and the rate of the first of two topics. Rates are exact."""
    rows = [
        (name, month, place < round(rate * count))
        for name, (counts, rates) in plans.items()
        for month, (count, rate) in enumerate(zip(*np.broadcast_arrays(counts, rates), strict=True))
        for place in range(count)
    ]
    sources, period_of, first = pl.DataFrame(rows, orient="row")
    return sparse.csr_matrix(np.c_[first, ~first].astype(float)), sources, period_of.to_numpy()


def changes(interval="1mo", **volumes):
    _, sources, period_of = corpus(**{name: (counts, 0) for name, counts in volumes.items()})
    starts = pl.date_range(date(2001, 1, 1), date(2005, 1, 1), interval, eager=True)[:MONTHS]
    periods = pl.DataFrame({"start": starts, "articles": sum(volumes.values())})
    return [(str(day), text) for day, text in outlet_changes(sources, periods, period_of)]


def test_a_change_is_dated_where_most_of_it_happens():
    early = volume(60, 12) + volume(4, 11, 12)
    assert changes(Wire=volume(100, 0, 36), Post=early, Star=volume(40, 12)) == [
        ("2002-01-01", "Post, Star entered (48% of articles)"),
        ("2004-01-01", "Wire left (50% of articles)"),
    ]


def test_an_outlet_can_leave_and_come_back():
    found = changes(Wire=volume(50), Post=volume(50) - volume(50, 12, 24))
    assert [text for _, text in found] == [
        f"Post {v} (50% of articles)" for v in ("left", "entered")
    ]


def test_chance_a_small_outlet_a_weekly_and_a_gap_in_all_are_no_change():
    rng = np.random.default_rng(0)
    assert changes(**{f"o{n}": rng.poisson(n / 4, MONTHS) for n in range(1, 12)}) == []
    assert changes(Wire=volume(100), Blog=volume(5, 20)) == []
    assert changes("1d", Wire=volume(20), Weekly=40 * (np.arange(MONTHS) % 7 == 0)) == []
    assert changes(**dict.fromkeys(["Wire", "Post"], volume(50) - volume(50, 9, 20))) == []


def peaks(weights, sources, period_of, adjusted=True):
    outlet_of = outlets(sources, period_of)[0] if adjusted else None
    return [spike.peak for spike in find_spikes(weights, weights, period_of, None, outlet_of)]


@pytest.mark.parametrize(
    "plans",
    [
        {"Wire": (volume(100), 0.05), "Post": (volume(100, 20, 21), 0.5)},
        {"Wire": (volume(100), 0.05), "Post": (volume(100, 45), 0.5)},
        {"Wire": (volume(200, 0, 45), 0.05), "Post": (volume(20), 0.5)},
        {"Wire": (volume(100), 0.05), "Post": (volume(4) + volume(96, 20, 22), 0.5)},
        {"Wire": (volume(100, 0, 45), 0.05), "Post": (volume(100, 45), 0.5)},
    ],
    ids=["visits", "enters", "leaves", "grows", "replaces"],
)
def test_the_mix_alone_makes_no_spike_and_no_rise(plans):
    weights, _, period_of = made = corpus(**plans)
    assert peaks(*made, adjusted=False)
    assert peaks(*made) == []
    share = by_period(weights, period_of, MONTHS) / np.bincount(period_of)[:, None]
    assert np.ptp(share[:, 0]) > 0.2
    assert np.ptp((share - mix_effects(*made, MONTHS))[:, 0]) < 1e-6


def test_news_that_comes_with_a_new_outlet_is_still_a_spike_and_a_rise():
    news = volume(0.3, 20, 21)
    made = corpus(Wire=(volume(100), 0.05 + news), Post=(volume(100, 20), 0.2 + news))
    assert peaks(*made) == [20]
    news = volume(0.3, 20)
    made = corpus(Wire=(volume(100), 0.05 + news), Post=(volume(100, 20), 0.2 + news))
    effects = mix_effects(*made, MONTHS)[:, 0]
    assert effects[20] - effects[19] == pytest.approx(0.075, abs=0.002)


def test_sources_that_take_turns_are_no_outlets():
    terms = {f"President {n}": volume(50, 4 * n, 4 * n + 5) for n in range(12)}
    made = corpus(**{name: (own, 0.5 if "7" in name else 0.04) for name, own in terms.items()})
    assert changes(**terms) == []
    assert peaks(*made) == [29]
    assert mix_effects(*made, MONTHS) is None


def test_one_outlet_has_no_mix():
    assert mix_effects(*corpus(Wire=(volume(10), 0.5)), MONTHS) is None
