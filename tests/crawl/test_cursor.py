"""The date cursor, against a search held in memory."""

import random
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newstide.crawl.date_cursor import CAP, Cursor
from newstide.crawl.days import DAY, Days

START = date(2001, 9, 1)


def _hits(sizes):
    return [
        (f"{day}-{n}", START + day * DAY) for day, size in enumerate(sizes) for n in range(size)
    ]


def _crawl(hits, days, arrange=lambda found, _: found, falters=lambda: False, shown_as=None):
    """The ids seen, the shortfall reported, and the number of requests."""
    seen, short, requests = set(), 0, 0
    first, last = START, START + (days - 1) * DAY
    while first <= last:
        cursor = Cursor.over(first, last)
        while cursor.requests:
            request, requests = cursor.requests[0], requests + 1
            assert request.page < 100
            assert requests < 20_000
            found = [hit for hit in hits if request.first <= hit[1] <= request.last]
            found = arrange(found[::-1] if request.order == "newest" else found, request)
            page = [] if falters() else found[10 * request.page :][:10]
            seen |= {id_ for id_, _ in page}
            cursor.advance(
                [shown_as(hit) if shown_as else hit for hit in page], min(len(found), 10_000)
            )
            if requests % 37 == 0:
                cursor = Cursor.model_validate_json(cursor.model_dump_json())
        first, short = cursor.last + DAY, short + cursor.shortfall
    return seen, short, requests


_sizes = st.lists(st.one_of(st.integers(0, 40), st.integers(0, CAP)), min_size=1, max_size=12)


@pytest.mark.slow
@given(_sizes)
@settings(max_examples=30)
def test_every_hit_is_read_within_the_budget(sizes):
    hits = _hits(sizes)
    seen, short, requests = _crawl(hits, len(sizes))
    assert (len(seen), short) == (len(hits), 0)
    assert requests <= max(1.15 * len(hits) / 10, len(hits) / 10 + 2)


@given(_sizes, st.integers(0, 99).map(random.Random))
@settings(max_examples=15)
def test_empty_pages_and_another_time_zone_lose_nothing(sizes, rng):
    hits = _hits(sizes)

    def in_utc(hit):
        return hit[0], hit[1] + DAY * hit[0].endswith(("7", "8", "9"))

    seen, short, _ = _crawl(hits, len(sizes), falters=lambda: rng.random() < 0.05, shown_as=in_utc)
    assert (len(seen), short) == (len(hits), 0)


@given(st.lists(st.integers(0, 25), min_size=1, max_size=60), st.integers(0, 99))
@settings(max_examples=25)
def test_ties_that_change_places_are_recovered_or_reported(sizes, seed):
    hits, rng = _hits(sizes), random.Random(seed)

    def shuffled(found, request):
        by_chance = rng.sample(found, len(found))
        return sorted(by_chance, key=lambda hit: hit[1], reverse=request.order == "newest")

    seen, short, _ = _crawl(hits, len(sizes), shuffled)
    assert len(seen) + short == len(hits)
    assert short <= 1 + 0.01 * len(hits)


def test_a_day_over_the_cap_is_read_from_both_ends_and_the_rest_is_reported():
    assert [_crawl(_hits([5, size, 5]), 3)[1] for size in (1500, 2000, 2300)] == [0, 0, 300]


def test_a_burst_in_a_long_range_stays_within_the_budget():
    hits = _hits([0] * 4000 + [400] * 4 + [0] * 4000)
    seen, _, requests = _crawl(hits, 8004)
    assert len(seen) == 1600
    assert requests <= 1.15 * 160


def test_an_article_that_arrives_behind_the_cursor_is_found():
    hits, calls = _hits([30, 30, 30]), iter(range(999))

    def arrives():
        if next(calls) == 4:
            hits.insert(0, ("late", START))

    seen, short, _ = _crawl(hits, 3, falters=arrives)
    assert (len(seen), short) == (91, 0)


@pytest.mark.parametrize("sizes", [[45], [15, 15, 15]])
@pytest.mark.parametrize("place", [3, 25, 44])
@pytest.mark.parametrize("call", [1, 2, 4])
def test_a_withdrawn_article_takes_no_other_with_it(sizes, place, call):
    hits, calls = _hits(sizes), iter(range(1, 999))

    def withdraws():
        if next(calls) == call:
            del hits[place]

    seen, short, _ = _crawl(hits, len(sizes), falters=withdraws)
    assert ({id_ for id_, _ in hits} - seen, short) == (set(), 0)


_spans = st.lists(st.tuples(st.integers(0, 90), st.integers(-1, 20)), max_size=5)


@given(_spans, _spans)
def test_sets_of_days_agree_with_plain_sets(these, those):
    def both(spans):
        dated = [(START + timedelta(at), START + timedelta(at + n)) for at, n in spans]
        return Days.of(dated), listed(dated)

    def listed(spans):
        return {a + timedelta(n) for a, b in spans for n in range((b - a).days + 1)}

    (a, plain_a), (b, plain_b) = both(these), both(those)
    for days, plain in (
        (a | b, plain_a | plain_b),
        (a & b, plain_a & plain_b),
        (a - b, plain_a - plain_b),
    ):
        assert (listed(days.spans()), len(days)) == (plain, len(plain))
        assert listed(days.pieces("week")) == plain
        assert all(x.isocalendar()[:2] == y.isocalendar()[:2] for x, y in days.pieces("week"))
