"""The crawl stage against the stand-in, without Prefect."""

import logging
import os
import signal
import subprocess
import sys
import traceback
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from newstide.crawl import estimate
from newstide.crawl.coverage import coverage
from newstide.crawl.days import DAY
from newstide.crawl.matching import matches_current_queries
from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError, OutageError
from newstide.reports.status import status
from newstide.stages.crawl import counted_plan, crawl
from newstide.workspace.folder import Workspace
from support.crawling import BY_OUTLET, is_missing, workspace_with
from support.nyt import days
from support.processes import newstide, running, wait_until
from support.studies import add, new_study, run_stages

AUTUMN = "2001-09-01", "2001-11-30"
QAEDA = ["Qaeda"], *AUTUMN
CRAWL = "from newstide.stages.crawl import *; import sys; crawl(Workspace(sys.argv[1]))"


def _fill(nyt, each=2, body="Al Qaeda said", span=AUTUMN):
    return {nyt.add(day, body) for day in days(*span) for _ in range(each)}


def _ids(workspace):
    return set(workspace.articles.read()["id"])


@pytest.mark.parametrize("old_shape", [False, True])
def test_each_article_is_stored_once_with_the_queries_that_found_it(nyt, tmp_path, old_shape):
    nyt.old_shape = old_shape
    one, both = _fill(nyt, 1), _fill(nyt, 1, "Qaeda, since Sept. 11")
    _fill(nyt, 1, "nothing of the kind")
    workspace = workspace_with(tmp_path, nyt.source(QAEDA, (["sept 11", "september 11"], *AUTUMN)))

    assert crawl(workspace).added == len(one | both)
    stored = workspace.articles.read(with_text=True)
    found_by = dict(stored.select("id", "queries").rows())
    assert found_by == dict.fromkeys(one, ["Qaeda"]) | dict.fromkeys(  # noqa: RUF024
        both, ["Qaeda", "sept 11 OR september 11"]
    )
    assert stored.select("origin", "text").unique().rows() == [("nyt-search", None)]
    assert not any(stored[name].has_nulls() for name in ("summary", "tags", "date", "url"))
    asked = len(nyt.requests)
    assert (crawl(workspace).added, len(nyt.requests)) == (0, asked)


def test_a_spent_quota_pauses_and_binds_every_study_of_the_key(nyt, tmp_path):
    everything = _fill(nyt)
    first = workspace_with(tmp_path / "first", nyt.source(QAEDA, per_day=5))
    paused = crawl(first)

    assert (paused.added, len(nyt.requests)) == (50, 5)
    assert f"should finish on {date.today() + 3 * DAY}" in paused.pause
    assert "`newstide run`" in paused.pause
    assert is_missing(first, "2001-10-15")
    assert "5 of 5 requests used" in status(first)
    assert crawl(workspace_with(tmp_path / "second", nyt.source(QAEDA, per_day=5))).pause
    assert len(nyt.requests) == 5

    first = workspace_with(tmp_path / "first", nyt.source(QAEDA))
    assert crawl(first).pause is None
    assert (_ids(first), len(nyt.requests)) == (everything, 19)
    assert not is_missing(first, "2001-10-15")


def test_two_processes_share_one_count_and_one_pace(nyt, tmp_path):
    _fill(nyt)
    settings = nyt.source(QAEDA, per_minute=600, per_day=21)
    folders = [new_study(tmp_path / name, settings).folder for name in "ab"]
    processes = [subprocess.Popen([sys.executable, "-c", CRAWL, folder]) for folder in folders]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(nyt.requests) == 21
    # Twenty gaps of a tenth of a second, less what a busy machine may hold up the first request.
    assert nyt.times[-1] - nyt.times[0] > 1.5


def test_a_daily_run_waits_for_a_quota_that_is_about_to_return(nyt, tmp_path, monkeypatch):
    monkeypatch.setattr("newstide.crawl.quota._DAY_MS", 200)
    everything = _fill(nyt)
    workspace = workspace_with(tmp_path, nyt.source(QAEDA, per_day=7))
    assert (crawl(workspace).pause, _ids(workspace)) == (None, everything)


def test_passing_faults_are_retried_and_a_lasting_429_is_a_pause(nyt, tmp_path, hasty):
    everything = _fill(nyt)
    nyt.script = ["nothing", None, "429", "429", "503", None, "outage", "null", "garbage", None]
    nyt.per_day = 12
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    assert "tomorrow" in crawl(workspace).pause
    assert len(_ids(workspace)) == 50

    nyt.per_day, nyt.script, asked = 1000, ["tomorrow"], len(nyt.requests)
    assert f"after {date.today() + DAY}" in crawl(workspace).pause
    assert len(nyt.requests) == asked + 1
    assert (crawl(workspace).pause, _ids(workspace)) == (None, everything)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("500", "HTTP 500"), ("outage", "RemoteProtocolError"), ("400", "`queries`"), (None, "401")],
)
def test_a_lasting_error_is_loud_keeps_the_work_and_hides_the_key(
    nyt, tmp_path, hasty, caplog, fault, cause
):
    everything, key = _fill(nyt), nyt.key
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    nyt.script = [None] * 3 + [fault] * 6
    if not fault:
        crawl(workspace_with(tmp_path, nyt.source(QAEDA, per_day=3)))
        nyt.key = "another"
    with caplog.at_level(logging.DEBUG), pytest.raises(NewstideError, match=cause) as raised:
        crawl(workspace)

    assert isinstance(raised.value, OutageError) == (fault in ("500", "outage"))
    assert len(_ids(workspace)) == 30
    assert "HTTP Request" in caplog.text or fault == "outage"
    assert key not in caplog.text + "".join(traceback.format_exception(raised.value))
    for folder in (tmp_path, Path(os.environ["XDG_STATE_HOME"])):
        for path in filter(Path.is_file, folder.rglob("*")):
            assert key.encode() not in path.read_bytes() + bytes(path)
    nyt.script, nyt.key = [], key
    crawl(workspace)
    assert _ids(workspace) == everything


def test_endless_empty_pages_are_an_outage(nyt, tmp_path):
    everything, nyt.faults = _fill(nyt), {"null": 1}
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    with pytest.raises(OutageError, match="empty pages"):
        crawl(workspace)
    nyt.faults = {}
    crawl(workspace)
    assert _ids(workspace) == everything


def test_a_job_that_all_sources_shared_goes_on_for_each(nyt, tmp_path):
    today = date.today()
    old, new = (nyt.add(today - n * DAY, abstract="Qaeda") for n in (40, 2))
    query = ["Qaeda"], today - 45 * DAY
    workspace = workspace_with(tmp_path, nyt.source(query) + nyt.source(query, kind="nyt-archive"))
    job = {"until": str(today - 35 * DAY), "unfinished": True, "backfill": None}
    workspace.articles.write_notes("crawl", {"job": job})
    crawl(workspace, "open")
    assert (_ids(workspace), CrawlPlan(workspace).is_open) == ({old}, False)
    crawl(workspace)
    assert _ids(workspace) == {old, new}


def test_a_killed_crawl_goes_on_from_its_last_page(nyt, tmp_path):
    everything = _fill(nyt)
    workspace = workspace_with(tmp_path / "study", nyt.source(QAEDA, per_minute=600))
    with running([sys.executable, "-c", CRAWL, workspace.folder], tmp_path / "log") as process:
        wait_until(lambda: len(nyt.requests) >= 6, "some pages")
        process.send_signal(signal.SIGKILL)
    crawl(workspace_with(workspace.folder, nyt.source(QAEDA)))
    assert _ids(workspace) == everything
    assert len(nyt.requests) <= 20


def test_a_day_past_the_cap_is_reported_and_marked(nyt, tmp_path, caplog):
    _fill(nyt, 2010, span=("2001-09-12", "2001-09-12"))
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    assert crawl(workspace).added == 2000
    assert "2001-09-12: 10 of 2,010 hits were not given" in caplog.text
    assert "10 of 2,010" in status(workspace)
    assert is_missing(workspace, "2001-09-12")
    assert not is_missing(workspace, "2001-10-12")


def test_late_arrivals_are_found_and_backfill_keeps_to_its_range(nyt, tmp_path):
    _fill(nyt)
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    crawl(workspace)
    late, lost, far = (nyt.add(date(2001, *day), "Qaeda") for day in [(11, 25), (10, 3), (9, 5)])
    assert crawl(workspace, "late").added == 1
    assert late in _ids(workspace)

    nyt.requests.clear()
    october = date(2001, 10, 1), date(2001, 10, 31)
    assert [crawl(workspace, only=october).added for _ in range(2)] == [1, 0]
    assert _ids(workspace) & {lost, far} == {lost}
    assert {(r["begin_date"], r["end_date"]) for r in nyt.requests} == {("20011001", "20011031")}
    with pytest.raises(NewstideError, match="they cover 2001-09-01 to 2001-11-30"):
        crawl(workspace, only=(date(1999, 1, 1), date(1999, 2, 1)))


def test_a_paused_backfill_resumes_rather_than_starts_again(nyt, tmp_path):
    _fill(nyt)
    crawl(workspace_with(tmp_path, nyt.source(QAEDA)))
    october = date(2001, 10, 1), date(2001, 10, 31)
    paused = crawl(workspace_with(tmp_path, nyt.source(QAEDA, per_day=19 + 4)), only=october)
    assert "backfill 2001-10-01 to 2001-10-31 again" in paused.pause
    crawl(workspace_with(tmp_path, nyt.source(QAEDA)), only=october)
    assert len(nyt.requests) == 19 + 7


def test_a_query_with_no_end_runs_on_to_today(nyt, tmp_path):
    today = date.today()
    _fill(nyt, 1, span=(str(today - 60 * DAY), str(today - 3 * DAY)))
    workspace = workspace_with(tmp_path, nyt.source((["Qaeda"], today - 60 * DAY)) + BY_OUTLET)
    crawl(workspace)
    new = {nyt.add(today, "Qaeda"), nyt.add(today - 10 * DAY, "Qaeda")}
    assert crawl(workspace, "open").added == 0
    assert crawl(workspace).added == 2
    assert new < _ids(workspace)
    assert sum(total for *_, total in coverage(workspace).totals) == 60
    assert is_missing(workspace, str(today))


def test_crawling_again_keeps_text_and_doubles_no_imported_article(nyt, tmp_path):
    _fill(nyt, 1)
    study, (before, after, *_) = new_study(tmp_path, nyt.source(QAEDA)), nyt.records
    add(study, pl.DataFrame({"url": [before["web_url"] + "?smid=x"], "text": ["Licensed first"]}))
    workspace = Workspace(tmp_path)
    crawl(workspace)
    add(study, pl.DataFrame({"url": [after["web_url"]], "text": ["Licensed later"]}))
    after["headline"] = {"main": "Corrected"}
    crawl(workspace, only=(date(2001, 9, 1), date(2001, 9, 30)))

    stored = workspace.articles.read(with_text=True).sort("date")
    assert len(stored) == len(nyt.records)
    assert stored.select("title", "text").rows()[:2] == [
        (before["headline"]["main"], "Licensed first"),
        ("Corrected", "Licensed later"),
    ]


def test_the_outlet_is_counted_past_ten_thousand(nyt, tmp_path):
    _fill(nyt, 1)
    _fill(nyt, 400, "other news", ("2001-10-01", "2001-10-31"))
    workspace = workspace_with(
        tmp_path, nyt.source((["Qaeda"], "2001-09-11", "2001-11-30")) + BY_OUTLET
    )
    crawl(workspace)
    totals = (
        coverage(workspace).totals_table.group_by(pl.col("start").dt.month()).agg(pl.sum("total"))
    )
    assert dict(totals.rows()) == {9: 20, 10: 31 * 401, 11: 30}
    assert is_missing(workspace, "2001-09-10")


def test_the_outlet_is_counted_by_the_period_that_the_dates_suggest(nyt, tmp_path):
    _fill(nyt)
    workspace = workspace_with(tmp_path, nyt.source(QAEDA) + '[timeline]\ndenominator = "outlet"\n')
    crawl(workspace)
    assert workspace.state.default_period == "week"
    assert coverage(workspace).totals[1] == (date(2001, 9, 3), date(2001, 9, 9), 14)


def test_the_training_window_is_read_first(nyt, tmp_path):
    _fill(nyt)
    model = '[model]\ntrain_from = 2001-11-01\n[timeline]\nperiod = "month"\n'
    for quota, held_back in (5, True), (6, False):
        workspace = workspace_with(tmp_path, nyt.source(QAEDA, per_day=quota) + model)
        assert crawl(workspace).pause
        assert CrawlPlan(workspace).training_window_incomplete == held_back


def test_an_edited_query_no_longer_vouches_for_its_articles(nyt, tmp_path):
    _fill(nyt, 1)
    _fill(nyt, 1, "a typo")
    crawl(workspace_with(tmp_path, nyt.source(QAEDA, (["typo"], *AUTUMN))))
    workspace = workspace_with(tmp_path, nyt.source((["Qaeda"], "2001-11-01", "2001-11-30")))
    crawl(workspace)
    assert (
        len(workspace.articles.read().filter(matches_current_queries(workspace.settings.sources)))
        == 30
    )
    assert [label for label, *_ in coverage(workspace).queries] == ["Qaeda"]


def test_a_finished_source_does_not_hide_an_unfinished_one(nyt, tmp_path):
    _fill(nyt)
    queries = QAEDA, (["terror"], "2001-10-01", "2001-11-30")
    sources = nyt.source(*queries, per_day=3) + nyt.source(*queries, kind="nyt-archive")
    workspace = workspace_with(tmp_path, sources)
    assert crawl(workspace).pause
    assert is_missing(workspace, "2001-11-15")
    assert coverage(workspace).changes == [(date(2001, 10, 1), "added terror")]


def test_a_query_that_finds_nothing_is_named(nyt, tmp_path, caplog):
    _fill(nyt, 1)
    crawl(workspace_with(tmp_path, nyt.source(QAEDA, (["Qeada"], *AUTUMN)) + BY_OUTLET))
    assert [r.message for r in caplog.records if r.levelname == "WARNING"] == [
        "nyt-search has no article for Qeada. Check that query's words and dates."
    ]


def test_the_plan_foretells_the_crawl_and_stores_no_article(nyt, tmp_path):
    _fill(nyt, 15)
    workspace = workspace_with(tmp_path, nyt.source(QAEDA, per_day=50) + BY_OUTLET)
    result = newstide("crawl", "--plan", "--format", "csv", "--study", tmp_path)
    assert "nyt-search,Qaeda,91,1365," in result.stdout
    assert "in 2 days" in result.stderr
    assert (_ids(workspace), len(nyt.requests)) == (set(), 1)

    (foretold,) = estimate.estimates(counted_plan(workspace))
    crawl(workspace_with(tmp_path, nyt.source(QAEDA) + BY_OUTLET))
    assert foretold.requests == pytest.approx(len(nyt.requests), rel=0.03)


def test_the_archive_takes_a_request_a_month_and_notices_lost_days(nyt, tmp_path, caplog):
    for day in days("2001-09-01", "2001-11-07") * 3:
        nyt.add(day, "Qaeda only in the body")
    october = date(2001, 10, 5)
    wanted = {
        nyt.add(october, abstract="After Sept. 11, the city"),
        nyt.add(october, headline={"main": "At Guant&aacute;namo"}),
        nyt.add(october, keywords=[{"name": "subject", "value": "AL QAEDA"}]),
    }
    nyt.add(october, abstract="Sept. 110 and alqaeda")
    for _ in range(2):
        nyt.add(october, headline={"main": "One story, two addresses"}, word_count=5)
    queries = QAEDA, (["sept 11", "guantanamo"], "2001-09-11", "2001-11-30")
    workspace = workspace_with(tmp_path, nyt.source(*queries, kind="nyt-archive") + BY_OUTLET)
    assert "about 3 requests" in str(*estimate.estimates(counted_plan(workspace)))
    nyt.script = ["null"]
    crawl(workspace)

    assert (_ids(workspace), len(nyt.requests)) == (wanted, 4)
    assert [total for *_, total in coverage(workspace).totals] == [90, 93 + 5, 21]
    assert "2001-11-08 to 2001-11-30: the archive has no article" in caplog.text
    assert is_missing(workspace, "2001-11-20")


def test_a_short_month_is_asked_for_again_and_then_a_gap(nyt, tmp_path):
    everything = {nyt.add(day, abstract="Qaeda") for day in days(*AUTUMN) * 6}
    workspace = workspace_with(tmp_path, nyt.source(QAEDA, kind="nyt-archive"))
    nyt.script = ["short", None, "short", "short", "short"]
    crawl(workspace)
    assert "2001-10-31: the archive gave 31 of the month's 186 records" in status(workspace)
    assert [is_missing(workspace, f"2001-{month}-02") for month in ("09", 10)] == [False, True]
    crawl(workspace, only=(date(2001, 10, 1), date(2001, 10, 31)))
    assert (_ids(workspace), is_missing(workspace, "2001-10-02")) == (everything, False)


def test_a_month_that_is_not_published_is_no_bad_key(nyt, tmp_path):
    today = date.today()
    day = today.replace(day=1) - DAY
    workspace = workspace_with(tmp_path, nyt.source((["Qaeda"], day), kind="nyt-archive"))
    late, nyt.unpublished = nyt.add(day, abstract="Qaeda"), {f"{day:%Y-%m}", f"{today:%Y-%m}"}
    crawl(workspace)
    assert "has not published this month" in status(workspace)
    nyt.unpublished = {f"{today:%Y-%m}", "2001-09"}
    crawl(workspace)
    assert (_ids(workspace), is_missing(workspace, str(day))) == ({late}, False)
    with pytest.raises(NewstideError, match="refused the key"):
        crawl(workspace_with(tmp_path, nyt.source(QAEDA, kind="nyt-archive")))


def test_an_article_that_is_indexed_four_weeks_late_is_found(nyt, tmp_path):
    _fill(nyt, 1)
    crawl(workspace := workspace_with(tmp_path, nyt.source(QAEDA)))
    nyt.add(date(2001, 11, 1), "Qaeda")
    assert crawl(workspace, "late").added == 1


@pytest.mark.parametrize("bodies_from", ["0", "2001-09-05", "2002"])
def test_phrases_are_asked_singly_where_the_filter_misses_bodies(nyt, tmp_path, bodies_from):
    nyt.bodies_from = bodies_from
    everything = _fill(nyt, 1, "Guantanamo") | _fill(nyt, 1, "Guantánamo")
    query = ["Guantánamo"], *AUTUMN
    assert crawl(workspace_with(tmp_path, nyt.source(query, per_day=3))).pause
    crawl(workspace := workspace_with(tmp_path, nyt.source(query)))
    assert (_ids(workspace), is_missing(workspace, "2001-09-02")) == (everything, False)
    assert len(nyt.requests) <= (22 if bodies_from == "0" else 25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nyt-search", "nyt", "nyt-archive, nyt-search"),
        ('["Qaeda"]', '["a OR b"]', "without OR"),
        ('["Qaeda"]', '[" "]', "a letter or a digit"),
        ("2001-09-01", "2002-01-01", "later than"),
        ("from = 2001-09-01,", "", "needs a first day"),
        ("from =", "form =", "Did you mean `from`"),
        ("per_minute = 600000", "per_minute = inf", "`per_minute`"),
        ("per_minute = 600000", "per_minute = 1e-30", "`per_minute`"),
        ("per_day = 100000", f"per_day = {10**20}", "`per_day`"),
        ("http://", "http://me:secret@", "leave out any key"),
    ],
)
def test_bad_settings_name_their_cause(nyt, tmp_path, old, new, message):
    with pytest.raises(NewstideError, match=message):
        crawl(workspace_with(tmp_path, nyt.source(QAEDA).replace(old, new)))
    assert nyt.requests == []


def test_a_missing_key_names_the_variable(nyt, tmp_path, monkeypatch):
    monkeypatch.delenv("NYT_API_KEY")
    workspace = workspace_with(tmp_path, nyt.source(QAEDA))
    with pytest.raises(NewstideError, match="NYT_API_KEY is not set"):
        crawl(workspace)
    assert "NYT_API_KEY is not set" in status(workspace)


def test_a_damaged_count_of_requests_names_its_file(nyt, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    workspace = workspace_with(tmp_path / "study", nyt.source(QAEDA))
    status(workspace)
    (file,) = tmp_path.glob("state/**/*.sqlite")
    file.write_text("not a database")
    with pytest.raises(NewstideError, match=f"{file.name} .* Delete it"):
        crawl(workspace)


def test_a_newer_journal_is_refused_whatever_its_shape(tmp_path):
    workspace = workspace_with(tmp_path, "")
    (workspace.data / "journal.json").write_text('{"format": 2, "last": []}')
    with pytest.raises(NewstideError, match="format version 2"):
        status(workspace)
    for damaged in (b"[1]", b'{"format": "x"}', b'{"last": []}', b"\xff"):
        (workspace.data / "journal.json").write_bytes(damaged)
        assert "Last run\n  none" in status(workspace)


def test_ctrl_c_ends_the_wait_for_a_request_slot(nyt, tmp_path):
    folder = new_study(tmp_path / "study", nyt.source(QAEDA, per_minute=0.1)).folder
    with running([sys.executable, "-c", CRAWL, folder], tmp_path / "log") as process:
        wait_until(
            lambda: CrawlPlan(Workspace(folder)).streams[0].checkpoint.cursors, "the first page"
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0


def test_an_api_that_will_not_count_still_gives_the_articles_and_a_site(nyt, tmp_path, caplog):
    everything = _fill(nyt, 1)
    study = new_study(tmp_path, nyt.source(QAEDA) + BY_OUTLET)
    workspace, nyt.counts_output = Workspace(tmp_path), False
    crawl(workspace)
    assert (_ids(workspace), coverage(workspace).totals) == (everything, [])
    assert "would not count" in caplog.text
    assert run_stages(study).exists()

    nyt.counts_output = True
    crawl(workspace, only=(date(2001, 9, 1), date(2001, 11, 30)))
    assert [total for *_, total in coverage(workspace).totals] == [30, 31, 30]


def test_a_crawl_into_mongodb_resumes_too(nyt, tmp_path, mongo_url):
    everything, store = _fill(nyt, 1), f'{BY_OUTLET}[store]\narticles = "{mongo_url}"\n'
    assert crawl(workspace_with(tmp_path, nyt.source(QAEDA, per_day=4) + store)).pause
    workspace = workspace_with(tmp_path, nyt.source(QAEDA) + store)
    crawl(workspace)
    assert (_ids(workspace), len(nyt.requests)) == (everything, 10 + 3)
