"""One real Prefect server for all tests."""

import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest

from support.processes import free_port, running, wait_until

# Prefect reads its address when it is first imported, which may be before the server is up.
PORT = free_port()
URL = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{PORT}/api"
# `python -m prefect`, with fewer of the garbage collections that its many objects make slow.
_PREFECT = "import gc; gc.set_threshold(100_000); from prefect.cli import app; app()"
_UNUSED = [
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED",
]


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """Every test that runs a flow, in this process or another, needs this. Gives the API's URL."""
    command = [sys.executable, "-c", _PREFECT, "server", "start", "--no-ui"]
    address = ["--host", "127.0.0.1", "--port", PORT]
    env = os.environ | dict.fromkeys(_UNUSED, "false")
    with running([*command, *address], tmp_path_factory.mktemp("prefect") / "log", PORT, env=env):
        yield URL
        # Or the last logs would be sent again and again at exit, when the server is gone.
        from prefect.logging.handlers import APILogHandler

        APILogHandler().flush()


def without_server(home):
    """An environment that names no server. Its database is a copy, so it needs no migrating."""
    home.mkdir()
    shared = Path(os.environ["PREFECT_HOME"], "prefect.db")
    with (
        closing(sqlite3.connect(shared)) as old,
        closing(sqlite3.connect(home / shared.name)) as new,
    ):
        old.backup(new)
    kept = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    return kept | {"PREFECT_HOME": str(home)}


def flow_runs(server, study):
    """The newest first."""
    runs = httpx.post(f"{server}/flow_runs/filter", json={"sort": "START_TIME_DESC"}, timeout=120)
    return [run for run in runs.json() if run["parameters"].get("study") == str(study)]


def related(server, kind, run):
    """A flow run's logs, artifacts or task_runs."""
    wanted = {kind: {"flow_run_id": {"any_": [run["id"]]}}}
    return httpx.post(f"{server}/{kind}/filter", json=wanted, timeout=120).json()


def shown(server, run_id):
    """The description of a run's one bar, and its one summary."""
    artifacts = related(server, "artifacts", {"id": str(run_id)})
    bars = [item["description"] for item in artifacts if item["type"] == "progress"]
    summaries = [item["data"] for item in artifacts if item["type"] == "markdown"]
    (bar,), (summary,) = bars or [None], summaries or [None]
    return bar, summary


def task_states(server, run_id, last):
    """By name, once the server has heard that the task `last` has ended."""

    def states():
        time.sleep(0.2)  # the server has work to do
        tasks = related(server, "task_runs", {"id": str(run_id)})
        ended = any(task["name"] == last and task["end_time"] for task in tasks)
        return ended and {task["name"]: task["state_name"] for task in tasks}

    return wait_until(states, f"the task {last}")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
