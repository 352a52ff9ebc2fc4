"""Schedules, a real worker, and `newstide serve`."""

import os
import signal
import subprocess
import sys
import threading
import time
from datetime import date
from pathlib import Path

import httpx
import psutil
import pytest
from prefect.settings import get_current_settings

from newstide.flows.serving import _reporting_to, study_deployments
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.nyt import days
from support.prefect import flow_runs, has_ended, related, shown, task_states, without_server
from support.processes import NEWSTIDE, free_port, newstide, running, wait_until
from support.studies import SETTINGS, new_study, run_stages

FILE = Path(__file__).parents[2] / "deployments" / "prefect.yaml"
PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
QUERY = ["Qaeda"], "2001-09-01", "2001-11-30"


def _study(nyt, folder):
    for day in days(*QUERY[1:]):
        nyt.add(day, "Qaeda")
    return new_study(folder, nyt.source(QUERY) + SETTINGS)


def _ended(server, study, name, attempt=1):
    """The run of that name, once that attempt at it is over."""

    def over():
        time.sleep(0.5)  # the server has work to do
        ended = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        runs = [run for run in flow_runs(server, study.folder) if run["name"].startswith(name)]
        return [run for run in runs if run["state_type"] in ended and run["run_count"] >= attempt]

    return wait_until(over, name, 600)[0]


@pytest.mark.slow
def test_serve_has_the_deployments_of_the_file(tmp_path):
    assert {
        item.entrypoint: [
            (entry.schedule.cron, entry.schedule.timezone) for entry in item.schedules or []
        ]
        for item in study_deployments(tmp_path)
    } == {
        "newstide.flows.refresh.refresh": [("0 6 2 * *", "UTC")],
        "newstide.flows.resume.resume": [("0 9 * * *", "UTC")],
        "newstide.flows.poll.poll": [("*/15 * * * *", "UTC")],
        "newstide.flows.backfill.backfill": [],
    }


def test_two_studies_in_folders_of_one_name_have_their_own_deployments(tmp_path):
    deployed = [item for owner in "ab" for item in study_deployments(tmp_path / owner / "s11")]
    assert len({item.name for item in deployed}) == 8


def test_a_program_that_has_run_flows_reports_to_serve_only_while_it_serves():
    before = get_current_settings().api.url, dict(os.environ)
    with _reporting_to("http://127.0.0.1:9"):
        inherited = get_current_settings().to_environment_variables(exclude_unset=True) | os.environ
        assert inherited["PREFECT_API_URL"] == "http://127.0.0.1:9/api"
    assert (get_current_settings().api.url, os.environ) == before


@pytest.mark.large
def test_a_worker_runs_a_scheduled_refresh_a_backfill_and_a_retry(prefect_server, nyt, tmp_path):
    study = _study(nyt, tmp_path / "s11")
    crawl(Workspace(study.folder))
    run_stages(study)
    model = Workspace(study.folder).state.model
    late, lost = nyt.add(date(2001, 11, 29), "Qaeda"), nyt.add(date(2001, 9, 20), "Qaeda")
    api = httpx.Client(base_url=prefect_server, timeout=120)
    api.post("/work_pools/", json={"name": "newstide", "type": "process"}).raise_for_status()
    env = os.environ | {"NEWSTIDE_STUDY": str(study.folder), "PREFECT_WORKER_QUERY_SECONDS": "1"}
    # A flow that an earlier test ran in this process has silenced Prefect's console.
    env["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "INFO"
    every_minute = FILE.read_text().replace("0 6 2 * *", "* * * * *")
    (tmp_path / "prefect.yaml").write_text(every_minute)
    deploy = [*PREFECT, "deploy", "--all", "--prefect-file", tmp_path / "prefect.yaml"]
    subprocess.run(deploy, cwd=tmp_path, env=env, check=True)
    monthly, daily, on_demand = (
        api.get(f"/deployments/name/{name}").json()["id"]
        for name in ("refresh/monthly", "resume/daily", "backfill/on-demand")
    )
    for id_ in (daily, api.get("/deployments/name/poll/quarter-hourly").json()["id"]):
        api.delete(f"/deployments/{id_}")  # its time may come during the test

    worker = [*PREFECT, "worker", "start", "--pool", "newstide", "--limit", "1"]
    with running(worker, tmp_path / "log", cwd=tmp_path, env=env):
        wait_until(lambda: "submitted" in (tmp_path / "log").read_text(), "the minute", 600)
        api.post(f"/deployments/{monthly}/pause_deployment").raise_for_status()
        refreshed = _ended(prefect_server, study, "refresh s11")
        assert (refreshed["state_type"], refreshed["auto_scheduled"]) == ("COMPLETED", True)
        assert set(study.export("articles")["id"]) & {late, lost} == {late}

        sheet = study.folder / "topics.csv"
        names = sheet.read_text()
        sheet.write_text(names + names.splitlines()[-1] + "\n")
        september = {"parameters": {"first": "2001-09-01", "last": "2001-09-30"}}
        api.post(f"/deployments/{on_demand}/create_flow_run", json=september).raise_for_status()
        failed = _ended(prefect_server, study, "backfill s11 2001-09-01 to 2001-09-30")
        assert failed["state_type"] == "FAILED"
        assert "Keep one of them" in failed["state"]["message"]

        sheet.write_text(names)
        asked = len(nyt.requests)
        subprocess.run([*PREFECT, "flow-run", "retry", failed["id"]], env=env, check=True)
        retried = _ended(prefect_server, study, "backfill", attempt=2)
    assert (retried["id"], retried["state_type"]) == (failed["id"], "COMPLETED")
    assert len(nyt.requests) == asked
    assert lost in study.export("weights")["id"]
    assert Workspace(study.folder).state.model == model
    told = [related(prefect_server, "logs", run) for run in (refreshed, retried)]
    assert nyt.key not in f"{told}{retried}{(tmp_path / 'log').read_text()}"


def test_serve_carries_a_new_study_to_its_site(prefect_server, nyt, tmp_path):
    study, port = _study(nyt, tmp_path / "my study"), free_port()
    address, env = f"http://127.0.0.1:{port}", without_server(tmp_path / "prefect")
    command = [*NEWSTIDE, "serve", "--study", study.folder, "--port", port]
    with running(command, tmp_path / "log", port, env=env, cwd=tmp_path) as process:
        assert _ended(f"{address}/api", study, "resume")["state_type"] == "COMPLETED"
        assert (study.folder / "site" / "index.html").exists()
        assert "Prefect" in httpx.get(address, follow_redirects=True, timeout=120).text

        def scheduled():
            time.sleep(0.5)
            runs = flow_runs(f"{address}/api", study.folder)
            return len({run["deployment_id"] for run in runs if run["auto_scheduled"]}) == 2

        wait_until(scheduled, "both schedules")
        assert "--port" in newstide(*command[3:], ok=False).stderr
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        process.wait(60)
        assert children
        assert all(map(has_ended, children))
    assert "Traceback" not in (tmp_path / "log").read_text()


@pytest.mark.large
@pytest.mark.parametrize("stop", ["Ctrl-C", "interrupt", "terminate", "kill", "kill the run"])
def test_a_run_that_is_stopped_with_serve_ends_and_can_be_retried(nyt, tmp_path, stop):
    study, port, answering = _study(nyt, tmp_path / "s11"), free_port(), threading.Event()
    nyt.before_reply, server = answering.wait, f"http://127.0.0.1:{port}/api"
    env = os.environ | {"PREFECT_HOME": str(tmp_path), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    command = [*NEWSTIDE, "serve", "--study", study.folder, "--port", port]

    def crawling():
        time.sleep(0.5)
        runs = [run for run in flow_runs(server, study.folder) if run["state_type"] == "RUNNING"]
        return runs and related(server, "task_runs", runs[0]) and runs[0]

    with running(command, tmp_path / "log", port, env=env) as process:
        run = wait_until(crawling, "the crawl")
        children = psutil.Process(process.pid).children(recursive=True)
        if stop == "kill the run":
            psutil.Process(int(Workspace(study.folder).lock_holder.split()[1])).kill()
            wait_until(lambda: shown(server, run["id"])[0] == "interrupted in crawl", "the bar")
        if stop in ("Ctrl-C", "kill"):
            os.killpg(process.pid, signal.SIGINT if stop == "Ctrl-C" else signal.SIGKILL)
        else:
            process.send_signal(signal.SIGINT if stop == "interrupt" else signal.SIGTERM)
        process.wait(90)
        wait_until(lambda: all(map(has_ended, children)), "every process to end", 30)
    answering.set()

    def stopped():
        return httpx.get(f"{server}/flow_runs/{run['id']}", timeout=120).json()

    with running(command, tmp_path / "second log", port, env=env):
        wait_until(lambda: "Prefect UI" in (tmp_path / "second log").read_text(), "serve")
        assert stopped()["state_type"] in ("CRASHED", "CANCELLED")
        assert shown(server, run["id"])[0] == "interrupted in crawl"
        assert task_states(server, run["id"], "crawl nyt-search") == {"crawl nyt-search": "Crashed"}
        retry = {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}}
        httpx.post(f"{server}/flow_runs/{run['id']}/set_state", json=retry, timeout=120)
        wait_until(lambda: time.sleep(0.5) or stopped()["state_type"] == "COMPLETED", "Retry", 600)
        assert shown(server, run["id"])[0] == "finished"
