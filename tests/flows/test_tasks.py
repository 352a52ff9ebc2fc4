"""What Prefect is told of a flow's tasks: their order, their edges and their retries."""

from itertools import pairwise

import pytest

from newstide.errors import NewstideError, OutageError
from newstide.stages.timeseries import timeseries
from support.corpus import news
from support.prefect import flow_runs, related
from support.processes import wait_until
from support.studies import SETTINGS, new_study


def task_runs(server, study, count):
    """Of the newest flow run, by name."""

    def ended():
        runs = related(server, "task_runs", flow_runs(server, study.folder)[0])
        runs = [run for run in runs if run["state_type"] in ("COMPLETED", "FAILED")]
        return len(runs) >= count and {run["name"]: run for run in runs}

    return wait_until(ended, "the task runs", 60)


def test_the_graph_has_an_edge_from_each_stage_to_the_next(prefect_server, s3, tmp_path):
    study = new_study(tmp_path / "study", f'{SETTINGS}[publish]\nto = "{s3.url}/site"\n')
    news().write_parquet(tmp_path / "news.parquet")
    study.run(tmp_path / "news.parquet")

    stages = "import fetch select vectorize fit score timeseries build publish".split()
    runs = task_runs(prefect_server, study, len(stages) + 1)
    assert runs.keys() == {*stages, "decide"}
    for before, after in pairwise(stages):
        upstream = {item["id"] for items in runs[after]["task_inputs"].values() for item in items}
        assert runs[before]["id"] in upstream, f"{before} -> {after}"


@pytest.mark.parametrize("error", [TypeError, MemoryError, NewstideError])
def test_a_fault_that_would_happen_again_gets_no_retry(prefect_server, built, monkeypatch, error):
    calls = []

    def fail(*arguments):
        calls.append(arguments)
        raise error("it is broken")

    monkeypatch.setattr("newstide.tasks.pipeline.timeseries", fail)
    with pytest.raises(error):
        built.refresh()
    assert len(calls) == 1
    assert "failed in timeseries" in built.status()


def test_an_outage_is_retried_and_the_user_is_told(prefect_server, built, monkeypatch, caplog):
    outages = [OutageError("S3 did not answer."), ConnectionResetError()]

    def falter(*arguments):
        if outages:
            raise outages.pop()
        return timeseries(*arguments)

    monkeypatch.setattr("newstide.tasks.pipeline.timeseries", falter)
    assert built.refresh() == built.page
    assert "S3 did not answer.\nWaiting to try again" in caplog.text
    assert task_runs(prefect_server, built, 7)["timeseries"]["run_count"] == 3


def test_by_default_the_first_retry_waits_a_minute(prefect_server):
    from prefect import flow
    from prefect.context import TaskRunContext
    from prefect.settings import temporary_settings

    from newstide.tasks.stage import TaskGraph, recording, stage_task

    with temporary_settings({"tasks.default_retry_delay_seconds": 0}):

        @stage_task("fetch")
        def policy():
            return TaskRunContext.get().task_run.empirical_policy

    @flow
    def ask():
        with recording(TaskGraph()):
            return policy()

    assert ask().retry_delay == [60, 300, 900]
