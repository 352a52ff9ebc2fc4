"""Queries and sources run at the same time, within their limits."""

import logging
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise

import pytest

from newstide.crawl import quota
from newstide.crawl.days import DAY
from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError, OutageError
from newstide.flows.launch import launch
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.nyt import days
from support.prefect import flow_runs, related
from support.processes import NEWSTIDE, running, wait_until
from support.studies import new_study, without_prefect

AUTUMN = "2001-09-01", "2001-11-30"
WORDS = ["alpha", "beta", "gamma", "delta"]
QUERIES = [([word], *AUTUMN) for word in WORDS]
ARCHIVE = "nyt-archive"


def _study(folder, settings):
    return Workspace(new_study(folder, settings).folder)


def _fill(nyt):
    """An article a day, which every query finds, in the search and in the archive."""
    text = " ".join(WORDS)
    return {nyt.add(day, text, abstract=text) for day in days(*AUTUMN)}


def _is_finished(folder, kind):
    return not any(stream.left for stream in CrawlPlan(Workspace(folder)).streams_of(kind))


@pytest.fixture
def two_sources(nyt, other_nyt):
    """Settings with a search at `nyt` and an archive at `other_nyt`, of the same articles."""
    assert _fill(nyt) == _fill(other_nyt)
    return nyt.source(*QUERIES[:2]) + other_nyt.source(*QUERIES[2:], kind=ARCHIVE)


def test_the_requests_of_all_queries_are_in_flight_together(nyt, tmp_path):
    everything, together = _fill(nyt), threading.Barrier(len(QUERIES), timeout=20)
    nyt.before_reply = together.wait
    workspace = _study(tmp_path, nyt.source(*QUERIES))

    assert crawl(workspace).added == len(everything)
    assert (together.broken, len(nyt.requests)) == (False, 10 * len(QUERIES))
    assert workspace.articles.read()["queries"].to_list() == [sorted(WORDS)] * len(everything)


def test_sources_of_one_kind_share_the_strictest_pace_and_count(nyt, tmp_path, monkeypatch):
    _fill(nyt)
    granted, put = [], quota.SQLiteBucket.put

    def noting_put(bucket, item):
        if (accepted := put(bucket, item)) and bucket.table == "day":
            granted.append(item.timestamp)
        return accepted

    monkeypatch.setattr(quota.SQLiteBucket, "put", noting_put)
    nyt.before_reply = lambda: time.sleep(0.15)
    sources = nyt.source(*QUERIES[:2], per_day=22) + nyt.source(*QUERIES[2:], per_minute=1220)
    workspace = _study(tmp_path, sources)

    assert crawl(workspace).pause
    assert len(nyt.requests) == len(granted) == 22
    assert min(later - earlier for earlier, later in pairwise(granted)) >= 50
    # The replies that were on their way when the quota ran out are stored too.
    cursors = [stream.checkpoint.cursors for stream in CrawlPlan(workspace).streams]
    assert sum(read for held in cursors for _, read in held.values()) == 220


def test_a_retry_after_holds_back_every_query_of_the_source(nyt, tmp_path, hasty):
    _fill(nyt)
    nyt.script, nyt.retry_after = ["429"], 2
    crawl(_study(tmp_path, nyt.source(*QUERIES, per_minute=120, per_day=2)))
    assert nyt.times[1] - nyt.times[0] >= 2


def test_an_outage_costs_a_source_six_requests_however_many_queries(nyt, tmp_path, hasty):
    nyt.faults = {"503": 1}
    with pytest.raises(OutageError):
        crawl(_study(tmp_path, nyt.source(*QUERIES, per_minute=200)))
    assert len(nyt.requests) == 6


def test_failures_in_flight_together_are_not_an_outage(nyt, tmp_path, hasty):
    queries = [([f"alpha {n}"], *AUTUMN) for n in range(8)]
    together, nyt.script = threading.Barrier(8, timeout=20), ["503"] * 8
    nyt.before_reply = together.wait
    crawl(_study(tmp_path, nyt.source(*queries)))
    assert _is_finished(tmp_path, "nyt-search")


def test_every_query_finishes_the_training_window_before_any_goes_on(nyt, tmp_path):
    _fill(nyt)
    for day in days("2001-11-01", "2001-11-30") * 3:
        nyt.add(day, "alpha")
    crawl(_study(tmp_path, nyt.source(*QUERIES) + "[model]\ntrain_from = 2001-11-01\n"))
    begins = [request["begin_date"] for request in nyt.requests]
    assert begins == ["20011101"] * (12 + 3 * 3) + ["20010901"] * (4 * 7)


def test_the_archive_gives_each_month_once_and_the_training_months_first(nyt, tmp_path):
    everything = _fill(nyt)
    model = "[model]\ntrain_from = 2001-10-11\ntrain_to = 2001-11-05\n"
    workspace = _study(tmp_path, nyt.source(*QUERIES, kind=ARCHIVE) + model)
    assert crawl(workspace).added == len(everything)
    months = [request["path"].rpartition("/")[2] for request in nyt.requests]
    assert months == ["10.json", "11.json", "9.json"]


def test_a_source_finishes_beside_a_stalled_one(nyt, tmp_path, two_sources, caplog):
    workspace, released = _study(tmp_path, two_sources), threading.Event()
    nyt.before_reply = released.wait
    with caplog.at_level(logging.DEBUG), ThreadPoolExecutor() as pool:
        crawled = pool.submit(crawl, workspace)
        try:
            wait_until(lambda: _is_finished(tmp_path, ARCHIVE), "the archive", 30)
            wait_until(lambda: len(nyt.requests) == 2, "the stalled requests", 30)
        finally:
            released.set()

    assert crawled.result().added == 91
    assert workspace.articles.read()["queries"].to_list() == [sorted(WORDS)] * 91
    # The search's requests were logged after the archive's client had closed.
    assert caplog.text.count("HTTP Request") == 20 + 3
    assert nyt.key not in caplog.text


@pytest.mark.parametrize("fault", ["500", "400"])
def test_a_source_finishes_beside_a_failed_one(nyt, other_nyt, tmp_path, two_sources, hasty, fault):
    nyt.faults, other_nyt.before_reply = {fault: 1}, lambda: time.sleep(0.2)
    study = new_study(tmp_path, two_sources)
    with without_prefect(), pytest.raises(NewstideError, match=f"HTTP {fault}"):
        study.crawl()
    assert _is_finished(tmp_path, ARCHIVE)


def test_a_source_reads_new_days_while_another_stays_paused(nyt, other_nyt, tmp_path):
    today = date.today()
    query = ["alpha"], today - 20 * DAY
    for day in days(str(query[1]), str(today)):
        nyt.add(day, "alpha")
    workspace = _study(
        tmp_path, nyt.source(query, per_day=1) + other_nyt.source(query, kind=ARCHIVE)
    )
    assert crawl(workspace).pause
    late = other_nyt.add(today, abstract="alpha", uri="nyt://late", _id="nyt://late")
    assert crawl(workspace).pause
    assert late in workspace.articles.read()["id"]


def test_a_paused_backfill_does_not_repeat_the_source_that_finished(
    nyt, other_nyt, tmp_path, two_sources
):
    crawl(_study(tmp_path, two_sources))
    workspace = _study(tmp_path, two_sources.replace("per_day = 100000", "per_day = 22", 1))
    for _ in range(2):
        assert "backfill" in crawl(workspace, only=(date(2001, 10, 1), date(2001, 10, 31))).pause
    assert len(other_nyt.requests) == 3 + 1


def test_ctrl_c_ends_a_long_wait_and_leaves_no_thread(nyt, tmp_path, two_sources):
    nyt.faults, nyt.retry_after = {"429": 1}, 120
    workspace = _study(tmp_path, two_sources)
    before = set(threading.enumerate())

    def interrupt():
        wait_until(lambda: nyt.requests and _is_finished(tmp_path, ARCHIVE), "the archive", 30)
        signal.raise_signal(signal.SIGINT)

    (interrupter := threading.Thread(target=interrupt)).start()
    with pytest.raises(KeyboardInterrupt):
        crawl(workspace)
    interrupter.join()
    assert time.monotonic() - nyt.times[0] < 40
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


def test_each_source_is_a_task_with_its_own_retries(
    prefect_server, nyt, other_nyt, tmp_path, two_sources, hasty
):
    together = threading.Barrier(2, timeout=60)
    nyt.before_reply = lambda: len(nyt.requests) == 1 and together.wait()
    other_nyt.before_reply = lambda: len(other_nyt.requests) == 1 and together.wait()
    other_nyt.script = ["500"] * 6
    sources = nyt.source(QUERIES[0]) + other_nyt.source(QUERIES[1], kind=ARCHIVE)
    new_study(tmp_path, sources + "[fetch]\nenabled = false\n[model]\ntopics = 3\n")
    (tmp_path / "one.csv").write_text("date,text\n2001-09-02,The judge and the jury\n")
    launch("run", study=str(tmp_path), files=[str(tmp_path / "one.csv")])
    (run,) = flow_runs(prefect_server, tmp_path)

    def ended():
        tasks = {task["name"]: task for task in related(prefect_server, "task_runs", run)}
        return tasks if tasks.get("build", {}).get("state_type") == "COMPLETED" else None

    tasks = wait_until(ended, "the task runs")
    search, archive = tasks["crawl nyt-search"], tasks[f"crawl {ARCHIVE}"]

    def upstream(task):
        return {given["id"] for given in task["task_inputs"]["wait_for"]}

    assert not together.broken
    assert (search["run_count"], archive["run_count"]) == (1, 2)
    assert tasks["import"]["id"] in upstream(search) & upstream(archive)
    assert {search["id"], archive["id"]} <= upstream(tasks["fetch"])
    assert search["id"] not in upstream(archive)
    assert nyt.key not in str([tasks, related(prefect_server, "logs", run)])


def test_ctrl_c_ends_the_wait_for_a_retry(prefect_server, nyt, tmp_path, two_sources, monkeypatch):
    monkeypatch.setenv("PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS", "600")
    nyt.faults, log = {"null": 1}, tmp_path / "log"
    folder = new_study(tmp_path / "study", two_sources).folder
    with running([*NEWSTIDE, "crawl", "--study", folder], log) as process:
        wait_until(lambda: "Waiting to try again" in log.read_text(), "the retry", 90)
        wait_until(lambda: _is_finished(folder, ARCHIVE), "the archive", 30)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) != 0
    assert "Traceback" not in log.read_text()
    assert "Warning" not in log.read_text()
