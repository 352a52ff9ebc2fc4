"""The flows and their commands, on a real Prefect server."""

import json
import signal
from datetime import date

import psutil
import pytest

from newstide.errors import NewstideError
from newstide.flows.launch import launch
from newstide.reports.status import status
from newstide.stages import STAGES
from newstide.workspace.folder import Workspace
from support.nyt import days
from support.prefect import flow_runs, has_ended, related, without_server
from support.processes import NEWSTIDE, in_process, newstide, running, wait_until
from support.studies import new_study

QUERY = ["Qaeda"], "2001-09-01", "2002-02-28"
SETTINGS = """
[fetch]
allow_hosts = ["127.0.0.1"]
delay = 0
[model]
topics = 6
train_to = 2001-10-31
[timeline]
period = "month"
denominator = "outlet"
"""


def _fill(nyt):
    for day in days(*QUERY[1:]):
        nyt.add(day, "Qaeda")
        nyt.add(day, "Qaeda")
        nyt.add(day, "other news")


def _made(folder):
    manifests = (folder / "data" / "artifacts").glob("*/manifest.json")
    return {path.parent.name: path.stat().st_mtime_ns for path in manifests}


def _periods(study, column):
    return dict(study.export("timeline").select("period", column).rows())


def test_a_crawl_of_several_days_ends_in_a_site_and_stays_fresh(prefect_server, nyt, tmp_path):
    _fill(nyt)
    folder = tmp_path / "s11"
    study = new_study(folder, nyt.source(QUERY, per_day=8) + SETTINGS)
    first_day = in_process("run", "--study", folder)
    assert "Paused" in first_day.stderr
    assert "training window" in first_day.stderr
    assert Workspace(folder).state.model is None
    with pytest.raises(NewstideError, match="training window"):
        study.fit()

    new_study(folder, nyt.source(QUERY, per_day=28) + SETTINGS)
    assert launch("resume", study=str(folder))
    model, statuses = Workspace(folder).state.model, _periods(study, "status")
    assert (statuses["2001-10"], statuses["2001-12"]) == ("ok", "partial")

    new_study(folder, nyt.source(QUERY) + SETTINGS)
    assert launch("resume", study=str(folder))
    assert set(_periods(study, "status").values()) == {"ok"}
    assert _periods(study, "total")["2001-12"] == 93
    assert set(study.export("articles")["text_kind"]) == {"abstract"}
    asked, made = len(nyt.requests), _made(folder)
    assert launch("resume", study=str(folder)) is None
    assert len(nyt.requests) == asked

    launch("refresh", study=str(folder))
    assert _made(folder) == made
    nyt.add(date(2002, 2, 20), "Qaeda")
    launch("refresh", study=str(folder))
    assert (_periods(study, "total")["2002-02"], Workspace(folder).state.model) == (85, model)

    runs = flow_runs(prefect_server, folder)
    assert runs[0]["name"] == f"refresh s11 {date.today()}"
    shown = {item["type"]: item["data"] for item in related(prefect_server, "artifacts", runs[0])}
    assert shown["progress"] == 100
    for part in ("| Articles added | `1` |", "Fit error", str(folder / "site" / "index.html")):
        assert part in shown["markdown"]
    wait_until(
        lambda: "Crawled 1 new" in json.dumps(related(prefect_server, "logs", runs[0])), "the log"
    )
    recorded = [
        related(prefect_server, kind, run) for kind in ("logs", "artifacts") for run in runs
    ]
    assert nyt.key not in json.dumps([runs, recorded]) + first_day.stderr
    assert not any(nyt.key.encode() in p.read_bytes() for p in folder.rglob("*") if p.is_file())


def test_rerun_resumes_at_the_stage_that_failed(prefect_server, nyt, tmp_path):
    _fill(nyt)
    new_study(tmp_path, nyt.source(QUERY) + SETTINGS.replace("topics = 6", "topics = 900"))
    with pytest.raises(NewstideError, match="900 topics"):
        launch("refresh", study=str(tmp_path))
    said = in_process("status", "--study", tmp_path).stdout
    for part in ("Qaeda: complete", "failed in fit", "900 topics", "`newstide rerun`", "requests"):
        assert part in said

    new_study(tmp_path, nyt.source(QUERY) + SETTINGS)
    asked, made = len(nyt.requests), _made(tmp_path)
    assert launch("rerun", study=str(tmp_path))
    assert len(nyt.requests) == asked
    assert made.items() < _made(tmp_path).items()
    assert ": completed" in status(Workspace(tmp_path))


@pytest.mark.parametrize("stage", ["select", "vectorize", "fit", "score", "timeseries", "build"])
def test_a_forced_stage_is_redone_and_harms_nothing(prefect_server, built, stage):
    sheet = built.folder / "topics.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b"pitcher", b"Baseball", 1))
    built.build()
    state, names, made = Workspace(built.folder).state, sheet.read_bytes(), _made(built.folder)
    launch("rerun", study=str(built.folder), stage=stage)

    redone = {key for key, time in _made(built.folder).items() if made.get(key) != time}
    assert state.latest[stage] in redone
    assert {key.partition("-")[0] for key in redone} <= {*STAGES[stage].artifacts, "model"}
    assert (Workspace(built.folder).state, sheet.read_bytes()) == (state, names)


def test_the_summary_calls_ldas_figure_perplexity(prefect_server, built):
    file = built.folder / "study.toml"
    file.write_text(file.read_text().replace("[model]", '[model]\nkind = "lda"'))
    launch("run", study=str(built.folder))
    shown = related(prefect_server, "artifacts", flow_runs(prefect_server, built.folder)[0])
    assert "| Perplexity |" in json.dumps(shown)


def test_a_forced_fit_that_fails_leaves_the_model(prefect_server, built, monkeypatch):
    def fail(*_):
        raise NewstideError("no memory")

    monkeypatch.setattr("newstide.stages.fit.make_factors", fail)
    before = built.export("timeline")
    with pytest.raises(NewstideError, match="no memory"):
        launch("rerun", study=str(built.folder), stage="fit")
    assert built.export("timeline").equals(before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rerun", "fitting"], "timeseries"),
        (["crawl"], "[[sources]]"),
        (["backfill", "--from", "2001-01-01", "--to", "2001-02-30"], "'2001-02-30' is not a day"),
    ],
)
def test_a_mistaken_command_is_refused_before_prefect_starts(tmp_path, arguments, message):
    new_study(tmp_path)
    assert message in newstide(*arguments, cwd=tmp_path, ok=False).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process(prefect_server, nyt, tmp_path, stop):
    _fill(nyt)
    folder = new_study(tmp_path / "study", nyt.source(QUERY, per_minute=1) + SETTINGS).folder
    env = without_server(tmp_path / "prefect")
    with running([*NEWSTIDE, "run", "--study", folder], tmp_path / "log", env=env) as process:
        wait_until(lambda: nyt.requests or process.poll() is not None, "the first request")
        (server,) = psutil.Process(process.pid).children(recursive=True)
        assert "running in crawl" in status(Workspace(folder))
        process.send_signal(stop)
        # The next request is a minute away.
        assert process.wait(40) != 0
        wait_until(lambda: has_ended(server), "the server to end", 40)
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert "interrupted in crawl" in status(Workspace(folder))
