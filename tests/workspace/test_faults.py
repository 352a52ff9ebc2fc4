"""Crashes, full disks, rival runs and moved studies, with real processes."""

import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys

import polars as pl
import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.processes import newstide, running, wait_until
from support.studies import SETTINGS, new_study, run_stages

# `newstide run`, killed the first time that it is about to put a file of this name in place.
KILLED = """
import os, signal, sys
from newstide.cli.app import main

victim = sys.argv.pop()

def die_at_rename(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]).startswith(victim):
        os.kill(os.getpid(), signal.SIGKILL)

def die_in_transaction(frame, event, function):
    if event == "return" and frame.f_code.co_qualname == "_replace":
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die_at_rename)
if victim == "import":
    import newstide.flows.run  # profiling Prefect's import would take long
    sys.setprofile(die_in_transaction)
main()
"""


def run_and_kill(study, victim):
    command = [sys.executable, "-c", KILLED, "run", "articles.parquet", victim]
    assert subprocess.run(command, cwd=study.folder).returncode == -signal.SIGKILL


def outputs(study):
    tables = [study.export(table).rows() for table in ("topics", "weights", "timeline", "spikes")]
    # Each study's feed has ids of its own. This file names every other by its content.
    (contents,) = (study.folder / "site" / "assets").glob("study.*.js")
    return tables, re.sub(rb"feed\.\w+\.xml", b"", contents.read_bytes())


VICTIMS = {
    "import": "import",
    "select": "select-",
    "vectorize": "vectorize-",
    "fit": "model-",
    "score": "scores-",
    "timeseries": "timeseries-",
    "build": "index.html",
}


@pytest.mark.parametrize(
    "stages",
    [["import", "build"], pytest.param(list(VICTIMS), marks=pytest.mark.large)],
    ids=["two", "all"],
)
def test_a_run_killed_in_stage_after_stage_ends_as_an_undisturbed_one(
    prefect_server, built, tmp_path, stages
):
    study = new_study(tmp_path / "killed")
    news().write_parquet(study.folder / "articles.parquet")
    for stage in stages:
        run_and_kill(study, VICTIMS[stage])
        assert f"interrupted in {stage}" in study.status()
    study.rerun()

    assert outputs(study) == outputs(built)
    assert not list(study.folder.rglob("*draft*"))


def test_a_refit_killed_before_it_rewrites_topics_csv_keeps_the_names(prefect_server, built):
    sheet = built.folder / "topics.csv"
    pl.read_csv(sheet).with_columns(name="Mine " + pl.col("name")).write_csv(sheet)
    names, page = set(built.topics()["name"]), (built.folder / "site" / "index.html").read_bytes()
    new_study(built.folder, "[text]\nngrams = 1\n" + SETTINGS)

    run_and_kill(built, "topics.csv")
    assert (built.folder / "site" / "index.html").read_bytes() == page
    built.run()
    assert set(built.topics()["name"]) == names


def _no_room():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_loses_nothing(built):
    sheet = built.folder / "topics.csv"
    pl.read_csv(sheet).with_columns(name="Mine " + pl.col("name")).write_csv(sheet)
    saved = sheet.read_bytes(), (built.folder / "site" / "index.html").read_bytes()
    news(1).with_columns(id="b" + pl.col("id")).write_parquet(more := built.folder / "more.parquet")

    for command in (["build"], ["import", more]):
        failed = newstide(*command, cwd=built.folder, ok=False, preexec_fn=_no_room)
        assert "disk space" in failed.stderr
    assert (sheet.read_bytes(), (built.folder / "site" / "index.html").read_bytes()) == saved
    assert len(built.export("articles")) == len(news())
    built.build()
    assert built.export("timeline")["name"].str.starts_with("Mine").all()


@pytest.mark.parametrize("kind", ["texts", "select", "model", "scores", "timeseries"])
def test_a_truncated_artifact_is_made_again(built, kind):
    before = built.export("timeline").drop("topic")
    (artifact,) = (built.folder / "data" / "artifacts").glob(f"{kind}-*")
    os.truncate(max(artifact.iterdir(), key=lambda path: path.stat().st_size), 10)
    run_stages(built)
    assert built.export("timeline").drop("topic").equals(before)


HOLDER = """
import sys, time
from newstide.workspace.folder import Workspace
with Workspace(sys.argv[1]).lock():
    print("holding", flush=True)
    time.sleep(600)
"""


def test_a_second_run_names_the_holder_and_a_dead_holder_blocks_nobody(built, tmp_path):
    log = tmp_path / "log"
    with running([sys.executable, "-c", HOLDER, built.folder], log) as holder:
        wait_until(lambda: "holding" in log.read_text(), "the lock")
        with pytest.raises(NewstideError, match=f"in use by process {holder.pid}"):
            built.build()
        sheet = built.folder / "topics.csv"
        pl.read_csv(sheet).with_columns(name="Mine " + pl.col("name")).write_csv(sheet)
        assert built.export("timeline")["name"].str.starts_with("Mine").all()
    assert built.build().exists()


def test_a_moved_study_opens_and_makes_nothing_again(built, tmp_path):
    before, kept = outputs(built), Workspace(built.folder).artifacts.keys()
    moved = Study(shutil.move(built.folder, tmp_path / "é [moved] *"))
    run_stages(moved)
    assert outputs(moved) == before
    assert Workspace(moved.folder).artifacts.keys() == kept


def test_a_newer_format_is_refused_by_name(built):
    database = sqlite3.connect(built.folder / "data" / "articles.sqlite")
    database.execute("PRAGMA user_version = 9")
    database.close()
    with pytest.raises(NewstideError, match=r"articles\.sqlite has format version 9"):
        built.export("articles")
    (built.folder / "data" / "state.json").write_text(json.dumps({"format": 9, "latest": 1}))
    with pytest.raises(NewstideError, match=r"state\.json has format version 9"):
        built.topics()
