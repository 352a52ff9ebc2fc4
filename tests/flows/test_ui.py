"""What Prefect's server is told of a deployment's run, which is what its UI shows."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date

import httpx
import pytest
from prefect import get_client
from prefect.flow_engine import run_flow
from prefect.states import AwaitingRetry, Running

from newstide.crawl.report import Crawled
from newstide.errors import NewstideError, StudyInUseError
from newstide.flows.abandoned import close_abandoned, close_all_abandoned
from newstide.flows.backfill import backfill
from newstide.flows.poll import poll
from newstide.flows.refresh import refresh
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRequest, logged_run, read_run_log
from newstide.workspace.run_markers import RunMarker
from support.nyt import days
from support.prefect import related, shown, task_states
from support.processes import wait_until
from support.studies import SETTINGS, new_study, without_prefect

QUERY = ["Qaeda"], "2001-09-01", "2001-11-30"
UNFETCHED = f"[fetch]\nenabled = false\n{SETTINGS}"


@pytest.fixture
def client(prefect_server):
    with get_client(sync_client=True) as client:
        yield client


@pytest.fixture
def study(nyt, tmp_path):
    for day in days(*QUERY[1:]):
        nyt.add(day, "Qaeda")
    return new_study(tmp_path / "s11", nyt.source(QUERY) + UNFETCHED)


@pytest.fixture
def crawled(study):
    with without_prefect():
        study.run()
    return study


def _scheduled(client, flow, study, **parameters):
    deployment = client.create_deployment(client.create_flow(flow), name=study.folder.parent.name)
    parameters["study"] = str(study.folder)
    return client.create_flow_run_from_deployment(deployment, parameters=parameters)


def _carry_out(flow, run):
    """As a worker's process does."""
    with suppress(NewstideError):
        run_flow(flow, flow_run=run, parameters=run.parameters)
    with get_client(sync_client=True) as client:
        return client.read_flow_run(run.id)


def _retry(client, flow, run):
    client.set_flow_run_state(run.id, AwaitingRetry())
    return _carry_out(flow, client.read_flow_run(run.id))


def test_retry_keeps_its_count_and_its_place_though_a_run_came_between(
    prefect_server, client, nyt, crawled
):
    for _ in range(9):
        nyt.add(date(2001, 11, 29), "Qaeda")
    sheet = crawled.folder / "topics.csv"
    names = sheet.read_text()
    sheet.write_text(names + names.splitlines()[-1] + "\n")
    run = _carry_out(refresh, _scheduled(client, refresh, crawled))
    bar, summary = shown(prefect_server, run.id)
    assert (run.state_name, bar) == ("Failed", "failed in select")
    assert "| Articles added | `9` |" in summary

    sheet.write_text(names)
    _start_task(prefect_server, run, "left by a kill")
    with without_prefect():
        crawled.refresh()
    asked, run = len(nyt.requests), _retry(client, refresh, run)
    bar, summary = shown(prefect_server, run.id)
    assert (run.state_name, bar, len(nyt.requests)) == ("Completed", "finished", asked)
    assert "| Articles added | `9` |" in summary
    assert "Failed" not in summary
    assert task_states(prefect_server, run.id, "build")["left by a kill"] == "Crashed"


def test_a_crawl_that_fails_midway_counts_what_it_stored(prefect_server, client, nyt, study):
    for _ in range(25):
        nyt.add(date(2001, 9, 1), "Qaeda")
    nyt.script = [None, None, "400"]
    run = _carry_out(backfill, _scheduled(client, backfill, study, first=QUERY[1], last=QUERY[1]))
    assert 0 < Workspace(study.folder).articles.count() < 26
    _retry(client, backfill, run)
    assert "| Articles added | `26` |" in shown(prefect_server, run.id)[1]


def test_only_the_stages_that_did_work_show_as_completed(prefect_server, client, nyt, crawled):
    stages = "fetch select score timeseries build".split()
    idle = _carry_out(refresh, _scheduled(client, refresh, crawled))
    nyt.add(date(2001, 11, 29), "Qaeda")
    busy = _carry_out(refresh, _scheduled(client, refresh, crawled))

    states = task_states(prefect_server, idle.id, "build")
    assert [states[stage] for stage in stages] == ["Skipped"] * 5
    states = task_states(prefect_server, busy.id, "build")
    assert [states[stage] for stage in stages] == ["Skipped"] + ["Completed"] * 4
    assert "fit" not in states
    assert "| Stages skipped | `fetch, vectorize, fit` |" in shown(prefect_server, busy.id)[1]


def test_a_run_that_the_quota_paused_says_so(prefect_server, client, nyt, study):
    new_study(study.folder, nyt.source(QUERY, per_day=2) + UNFETCHED)
    run = _carry_out(backfill, _scheduled(client, backfill, study, first=QUERY[1], last=QUERY[2]))
    bar, summary = shown(prefect_server, run.id)
    assert (run.state_name, bar) == ("Paused", "paused")
    assert "quota" in run.state.message
    assert "--from" not in run.state.message + summary
    assert task_states(prefect_server, run.id, "decide")["crawl nyt-search"] == "Paused"


def test_messages_name_no_option_that_the_form_lacks(client, study):
    run = _carry_out(backfill, _scheduled(client, backfill, study, first=QUERY[2], last=QUERY[1]))
    assert "The first day, 2001-11-30, is later than the last" in run.state.message
    (study.folder / "study.toml").unlink()
    assert "`study` is" in _retry(client, backfill, run).state.message


def test_a_waiting_run_says_who_holds_the_study(prefect_server, client, built, monkeypatch):
    monkeypatch.setattr("newstide.flows.pipeline._SECONDS_BETWEEN_TRIES", 0.1)
    run, holder = _scheduled(client, refresh, built), 'the run "refresh s11"'
    with ThreadPoolExecutor(1) as worker:
        with Workspace(built.folder).lock(holder), Workspace(built.folder).lock():
            ended = worker.submit(_carry_out, refresh, run)
            wait_until(lambda: holder in (shown(prefect_server, run.id)[0] or ""), "the bar")
        assert ended.result().state_name == "Completed"

    def log():
        return json.dumps(related(prefect_server, "logs", {"id": str(run.id)}))

    wait_until(lambda: "Finished" in log(), "the log")
    assert log().count("Waiting for the study, which is in use by process") == 1


def test_a_run_holds_the_study_under_its_name(prefect_server, built, monkeypatch):
    def intrude(workspace, scores):
        with ThreadPoolExecutor(1) as other:
            other.submit(lambda: workspace.lock().__enter__()).result()

    monkeypatch.setattr("newstide.tasks.pipeline.timeseries", intrude)
    with pytest.raises(StudyInUseError, match='the run "refresh study '):
        built.refresh()


def _running(client, study):
    run = _scheduled(client, refresh, study)
    client.set_flow_run_state(run.id, Running(), force=True)
    return run


def _start_task(server, run, name):
    task = {"flow_run_id": str(run.id), "task_key": "a", "dynamic_key": "0", "name": name}
    httpx.post(f"{server}/task_runs/", json=task | {"state": {"type": "RUNNING"}})


def test_a_run_is_closed_once_its_process_has_gone(prefect_server, client, built):
    run, workspace = _running(client, built), Workspace(built.folder)
    _start_task(prefect_server, run, "fetch")
    record = read_run_log(workspace).next_try(str(run.id), RunRequest(command="refresh"))
    marker = RunMarker(built.folder, run.id)
    with suppress(KeyboardInterrupt), marker.held(), logged_run(workspace, record) as note_stage:
        note_stage("fetch")
        close_all_abandoned(built.folder, [run.deployment_id])
        assert client.read_flow_run(run.id).state_name == "Running"
        raise KeyboardInterrupt

    built.refresh()
    state = client.read_flow_run(run.id).state
    assert state.is_crashed()
    assert "stopped in fetch. Retry goes on" in state.message
    assert task_states(prefect_server, run.id, "fetch") == {"fetch": "Crashed"}
    assert not list((workspace.data / "runs").iterdir())


def test_a_run_that_outlived_its_server_shows_how_it_ended(client, built):
    run, workspace = _running(client, built), Workspace(built.folder)
    record = read_run_log(workspace).next_try(str(run.id), RunRequest(command="refresh"))
    with RunMarker(built.folder, run.id).held(), logged_run(workspace, record):
        pass
    close_abandoned(built.folder)
    assert client.read_flow_run(run.id).state_name == "Completed"


def test_a_copy_of_a_living_runs_marker_does_not_close_it(client, built, tmp_path):
    run, runs = _running(client, built), built.folder / "data" / "runs"
    with RunMarker(built.folder, run.id).held():
        # Another machine that has a copy at the same path sees this.
        shutil.copytree(runs.rename(tmp_path / "original"), runs)
        close_abandoned(built.folder)
    assert client.read_flow_run(run.id).state_name == "Running"


def test_a_killed_run_is_closed_from_the_folder_that_it_worked_in(client, built, tmp_path):
    """`label` keeps a list's pages in a study of their own, and writes no run log."""
    run, pages = _running(client, built), new_study(tmp_path / "pages").folder
    with RunMarker(Workspace(pages).folder, run.id).held():
        pass
    close_abandoned(pages)
    assert "was stopped. Retry" in client.read_flow_run(run.id).state.message


def test_a_mistyped_folder_does_not_stop_serve(client, built):
    run = _running(client, built)
    client.update_flow_run(run.id, parameters={"study": "~no such user/s11"})
    close_all_abandoned(built.folder)
    assert client.read_flow_run(run.id).state_name == "Running"


def test_a_run_with_no_marker_is_closed_only_while_its_deployment_is_idle(client, built):
    run = _running(client, built)
    close_all_abandoned(built.folder)
    assert client.read_flow_run(run.id).state_name == "Running"
    close_all_abandoned(built.folder, [run.deployment_id])
    assert client.read_flow_run(run.id).state_name == "Crashed"


def test_frequent_runs_do_not_push_a_monthly_one_out_of_the_log(built):
    log = read_run_log(Workspace(built.folder))
    for number, command in enumerate(["refresh", *["resume"] * 200]):
        log.begin(log.next_try(str(number), RunRequest(command=command)))
    assert log.find("0")
    assert len(log.earlier) < 60


@pytest.mark.parametrize(
    ("crawled", "state", "bar"),
    [
        (Crawled(failure=NewstideError("The feed has gone.")), "Failed", "failed in crawl"),
        (Crawled(pause="The site asked for a rest."), "Paused", "paused"),
    ],
)
def test_a_poll_shows_how_its_sources_fared(
    prefect_server, client, built, monkeypatch, crawled, state, bar
):
    monkeypatch.setattr("newstide.flows.poll._collect", lambda *_: crawled)
    run = _carry_out(poll, _scheduled(client, poll, built))
    assert (run.state_name, shown(prefect_server, run.id)[0]) == (state, bar)
