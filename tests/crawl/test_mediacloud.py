"""The mediacloud source, against a stand-in with faults."""

import logging
from datetime import date

import pytest

from newstide.crawl.days import DAY
from newstide.crawl.estimate import estimates, plan_table
from newstide.errors import NewstideError, OutageError
from newstide.reports.status import status
from newstide.stages.crawl import counted_plan, crawl
from support.crawling import BY_OUTLET, is_missing, stored, workspace_with
from support.nyt import days
from support.studies import new_study, without_prefect

SPRING = "2024-03-01", "2024-05-31"
QUERY = 'collections = [50]\nqueries = [{ any = ["sea wall", "harbour"], to = 2024-05-31 }]'


def _fill(mediacloud, span=SPRING):
    """Returns the addresses that QUERY finds: two of each day's three stories in the collection."""
    wanted = []
    for day in days(*span):
        wanted += [mediacloud.add(day, "The sea wall."), mediacloud.add(day, "A harbour.", 2)]
        mediacloud.add(day), mediacloud.add(day, "A harbour.", 3)
    return sorted(wanted)


def _urls(workspace):
    return sorted(workspace.articles.read()["url"])


def test_stories_are_found_fetched_and_divided_by_the_totals(mediacloud, tmp_path, caplog):
    wanted = _fill(mediacloud, ("2024-04-16", "2024-05-31"))
    mediacloud.script = ["429", None, "unavailable", "502", None, "garbage", "early end"]
    study = new_study(tmp_path, mediacloud.settings(QUERY) + BY_OUTLET)
    with without_prefect(), caplog.at_level(logging.DEBUG):
        study.run()

    assert (_urls(study._workspace), mediacloud.script) == (wanted, [])
    assert (
        stored(study._workspace)["text"].str.contains("sea wall|harbour").to_list() == [True] * 92
    )
    periods = study.export("timeline").select("period", "total", "status").unique().sort("period")
    assert periods.rows() == [("2024-04", 45, "partial"), ("2024-05", 93, "ok")]
    assert mediacloud.key not in caplog.text + "".join(mediacloud.server.asked)
    pages = [r for r in mediacloud.server.requests if not r.path.startswith("/api/")]
    assert not any("Authorization" in request.headers for request in pages)


def test_the_weekly_quota_is_a_pause_and_a_lasting_fault_is_loud(mediacloud, tmp_path):
    wanted = _fill(mediacloud)
    workspace = workspace_with(tmp_path, mediacloud.settings(QUERY))
    mediacloud.script = [None] * 3 + ["spent"]
    monday = date.today() + DAY * (7 - date.today().weekday())
    assert f"after {monday}" in crawl(workspace).pause
    assert (workspace.articles.count(), is_missing(workspace, "2024-04-01")) == (20, True)

    mediacloud.script = ["unavailable"] * 6
    with pytest.raises(OutageError, match="unavailable"):
        crawl(workspace)
    mediacloud.script = ["bad", "bad"]  # the first is taken for a token that has expired
    with pytest.raises(NewstideError, match="parse error"):
        crawl(workspace)
    assert crawl(workspace).pause is None
    assert (_urls(workspace), is_missing(workspace, "2024-04-01")) == (wanted, False)
    mediacloud.key = "another"
    with pytest.raises(NewstideError, match="refused the key in MEDIACLOUD_API_KEY"):
        crawl(workspace, "late")


def test_unlisted_stories_and_silent_weeks_are_gaps_until_a_backfill(mediacloud, tmp_path):
    march = _fill(mediacloud, ("2024-03-01", "2024-03-31"))
    _fill(mediacloud, ("2024-04-15", "2024-05-31"))
    mediacloud.unlisted = {march[4]}
    crawl(workspace := workspace_with(tmp_path, mediacloud.settings(QUERY)))
    assert "2024-03-03: 1 of 70 stories" in status(workspace)
    assert "2024-04-01 to 2024-04-14: Media Cloud has no story at all" in status(workspace)
    assert [is_missing(workspace, f"2024-0{month}-03") for month in (3, 4, 5)] == [
        True,
        True,
        False,
    ]

    mediacloud.unlisted.clear()
    assert crawl(workspace, only=(date(2024, 3, 1), date(2024, 3, 31))).added == 1
    assert not is_missing(workspace, "2024-03-03")
    mediacloud.add("2024-05-25", "A late harbour.")
    assert crawl(workspace, "late").added == 1


def test_the_plan_counts_every_story_of_outlets_named_in_words(mediacloud, tmp_path):
    _fill(mediacloud)
    scope = 'outlets = "Courier.example"\ncollections = ["coast - local radio"]\nto = 2024-05-31'
    plan = counted_plan(workspace := workspace_with(tmp_path, mediacloud.settings(scope)))
    assert plan_table(plan).select("days", "hits").rows() == [(92, 276)]
    mediacloud.asked.clear()
    assert crawl(workspace).added == 276
    assert estimates(plan)[0].requests == pytest.approx(len(mediacloud.asked), abs=3)


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ("", "needs `outlets` or `collections`"),
        ('outlets = [1]\nurl = "courier.example"', "no use for `url`"),
        ('collections = ["Coast"]', r"one of these ids: 50 \(Coast - Local\), 51"),
        ('outlets = ["nowhere.example"]', "no sources named"),
    ],
)
def test_a_wrong_scope_names_its_cause(mediacloud, tmp_path, scope, message):
    with pytest.raises(NewstideError, match=message):
        crawl(workspace_with(tmp_path, mediacloud.settings(scope)))
