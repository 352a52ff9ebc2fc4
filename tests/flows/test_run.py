"""The command line and the `run` flow, from a file to the site."""

import io
import json
import os
import sqlite3
from contextlib import closing

import httpx
import polars as pl
import pytest
from prefect.settings import temporary_settings

from support.corpus import THEMES, news
from support.processes import newstide
from support.studies import new_study


def _runs_of(server, study):
    runs = httpx.post(f"{server}/flow_runs/filter", json={"sort": "START_TIME_DESC"}).json()
    return [run for run in runs if run["parameters"].get("study") == str(study)]


def test_a_file_becomes_a_site_in_a_folder_with_no_settings(prefect_server, tmp_path):
    news().write_csv(tmp_path / "news.csv")
    result = newstide("run", "news.csv", cwd=tmp_path)

    assert result.stdout == ""
    assert (tmp_path / "study.toml").exists()
    assert "Topics over time" in (tmp_path / "site" / "index.html").read_text()
    assert [run["state_type"] for run in _runs_of(prefect_server, tmp_path)] == ["COMPLETED"]
    timeline = pl.read_csv(io.StringIO(newstide("export", "timeline", cwd=tmp_path).stdout))
    assert timeline.filter(period="2001-10")["total"].unique().to_list() == [70]


@pytest.mark.slow
def test_a_first_run_with_no_server_is_recorded_whole(tmp_path):
    news().write_csv(tmp_path / "news.csv")
    env = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    del env["PREFECT_API_URL"]
    newstide("run", "news.csv", cwd=tmp_path, env=env)

    with closing(sqlite3.connect(tmp_path / "prefect" / "prefect.db")) as database:
        assert list(database.execute("SELECT state_name FROM flow_run")) == [("Completed",)]
        tasks = dict(database.execute("SELECT name, state_name FROM task_run"))
        logged = [message for (message,) in database.execute("SELECT message FROM log")]
    assert (tasks["import"], tasks["fit"], tasks["build"]) == ("Completed",) * 3
    assert any(message.startswith("Fitted") for message in logged)


def test_a_failed_stage_fails_the_flow(prefect_server, tmp_path):
    new_study(tmp_path, "[model]\ntrain_from = 2010-01-01\n")
    news().write_parquet(tmp_path / "news.parquet")
    result = newstide("run", "--study", tmp_path, tmp_path / "news.parquet", ok=False)

    assert "`train_from`" in result.stderr
    assert [run["state_type"] for run in _runs_of(prefect_server, tmp_path)] == ["FAILED"]


def test_a_server_that_is_named_after_prefects_import_is_used(prefect_server, built):
    with temporary_settings({"api.url": None}):
        built.refresh()
    assert [run["state_type"] for run in _runs_of(prefect_server, built.folder)] == ["COMPLETED"]


def test_a_second_run_makes_nothing_again(prefect_server, built):
    def made():
        manifests = (built.folder / "data" / "artifacts").glob("*/manifest.json")
        return {path: path.stat().st_mtime_ns for path in manifests}

    before = made()
    built.run()
    assert made() == before != {}


@pytest.mark.slow
def test_classify_prints_the_top_topics(built):
    text = f"{THEMES['sport']} {THEMES['sport']} judge jury trial"
    result = newstide("--study", built.folder, "classify", text, "--format", "json")
    first, second, *_ = json.loads(result.stdout)

    terms = {topic: " ".join(terms) for topic, terms in built.topics()["topic", "terms"].rows()}
    assert "pitcher" in terms[first["topic"]]
    assert "judge" in terms[second["topic"]]


def test_a_missing_study_names_the_next_step(tmp_path):
    assert "newstide init" in newstide("topics", cwd=tmp_path, ok=False).stderr
    assert list(tmp_path.iterdir()) == []


def test_help_loads_no_heavy_library():
    imported = newstide("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "prefect", "numba", "sklearn", "pydantic", "httpx"}
