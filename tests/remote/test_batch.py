"""The fit on AWS Batch: moto takes the jobs, and their commands really run against SeaweedFS."""

import json
import logging
import os
import signal
import subprocess
import sys

import httpx
import pytest

from newstide import progress
from newstide.cloud.sizes import DEFAULT_QUOTA, memory_gib, sizes_for
from newstide.cloud.version import code_version
from newstide.errors import NewstideError
from newstide.remote.batch_fit import fit_remotely, open_batch
from newstide.settings.schema import EMBED_MODEL
from newstide.stages.select import select
from newstide.workspace.embedded import article_embeddings
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import Selection
from support.aws import client
from support.corpus import THEMES, news
from support.processes import NEWSTIDE, free_port, running, wait_until
from support.studies import EMBEDDING, SETTINGS, add, build_study, new_study, run_stages


@pytest.fixture
def remote(queue, s3, tmp_path):
    """Makes a study whose fit is due on Batch, with more lines under [compute]."""

    def make(compute="", settings=SETTINGS):
        store = f'[store]\nartifacts = "{s3.url}"\n'
        batch = f'[compute]\nfit = "aws-batch"\nqueue = "{queue.name}"\n{compute}\n'
        add(study := new_study(tmp_path / "remote", settings + store + batch), news())
        return study

    return make


def fit(study, **options):
    workspace = Workspace(study.folder)
    fit_remotely(workspace, open_batch(workspace), select(workspace), **options)


def fit_and_vanish(study):
    def vanish():
        raise SystemExit

    with pytest.raises(SystemExit):
        fit(study, on_poll=vanish)


def size_of(job):
    wanted = job["request"]["containerOverrides"]["resourceRequirements"]
    return tuple(int(entry["value"]) for entry in wanted)


def flow_run_of(server, study):
    runs = httpx.post(f"{server}/flow_runs/filter", json={"sort": "START_TIME_DESC"}).json()
    return next(run for run in runs if run["parameters"].get("study") == str(study.folder))


def test_the_round_trip_gives_the_local_result(
    prefect_server, remote, queue, s3, built, monkeypatch
):
    def not_here(*arguments, **keywords):
        raise NewstideError("this ran on the local machine")

    monkeypatch.setattr("newstide.models.nmf.model.NmfModel.fit", not_here)
    monkeypatch.setattr("newstide.text.vocabulary.learn_vocabulary", not_here)
    monkeypatch.setenv("NYT_API_KEY", "hunter2")
    study, steps = remote(f'[publish]\nto = "{s3.url}/site"'), []
    with progress.listening(lambda stage, done, total: steps.append((stage, done))):
        page = study.run()

    for table in ("topics", "weights", "timeline"):
        assert study.export(table).equals(built.export(table))
    assert s3.read("site/index.html") == page.read_bytes()
    assert ("fit", 2) in steps

    def prefect_has_the_workers_log():
        wanted = {"logs": {"flow_run_id": {"any_": [flow_run_of(prefect_server, study)["id"]]}}}
        logs = httpx.post(f"{prefect_server}/logs/filter", json=wanted).text
        return f"Worker: Found {len(THEMES)} topics" in logs

    wait_until(prefect_has_the_workers_log, "the worker's log")
    study.run()
    (job,) = queue.jobs()
    assert job["timeout"] == {"attemptDurationSeconds": 7200}
    assert "hunter2" not in json.dumps(job)
    assert not any(b"hunter2" in s3.read(name) for name in s3.listing())


def test_a_retried_task_attaches_to_its_job(prefect_server, remote, queue, monkeypatch, caplog):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    caplog.set_level(logging.INFO, "newstide")
    queue.plan(outage=1)
    study = remote(settings="")  # the number of topics is the default
    study.run()

    assert "Attached to AWS Batch job" in caplog.text
    assert [job["status"] for job in queue.jobs()] == ["SUCCEEDED"]
    assert len(study.topics()) == Workspace(study.folder).state.default_topics


@pytest.mark.parametrize(
    "how",
    ["SIGTERM", *(pytest.param(how, marks=pytest.mark.large) for how in ("SIGINT", "the UI"))],
)
def test_cancelling_the_flow_ends_the_job(prefect_server, remote, queue, tmp_path, how):
    queue.plan("hold")
    study = remote()
    with running([*NEWSTIDE, "run", "--study", study.folder], tmp_path / "log") as run:
        queue.wait_for("RUNNING")
        if how.startswith("SIG"):
            run.send_signal(getattr(signal, how))
        else:
            address = f"{prefect_server}/flow_runs/{flow_run_of(prefect_server, study)['id']}"
            httpx.post(f"{address}/set_state", json={"state": {"type": "CANCELLING"}})
        assert run.wait(180) != 0
    (job,) = queue.wait_for("FAILED")
    assert job["statusReason"] == "newstide: The run stopped."
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_job_whose_inputs_have_changed_is_ended_and_another_studys_is_not(
    remote, queue, tmp_path
):
    queue.plan("hold", "hold", "timeout")
    study = remote()
    add(other := new_study(tmp_path / "other", (study.folder / "study.toml").read_text()), news())
    fit_and_vanish(other)
    fit_and_vanish(study)
    with pytest.raises(NewstideError, match=r"exceeded timeout.*`deadline_minutes`"):
        fit(remote(settings="[model]\ntopics = 3\n"))
    assert [job["isTerminated"] for job in queue.jobs()] == [False, True, False]


def test_a_study_never_pays_for_two_jobs_at_once(remote, queue):
    queue.plan("hold", "hold", "hold")
    fit_and_vanish(remote("memory_gib = 16"))
    fit_and_vanish(study := remote("memory_gib = 8"))
    assert [job["isTerminated"] for job in queue.jobs()] == [True, False]

    client("batch", queue.endpoint).submit_job(**queue.jobs()[1]["request"])  # a reply was lost
    fit_and_vanish(study)
    assert [job["isTerminated"] for job in queue.jobs()] == [True, True, False]


def test_a_fit_needs_neither_its_log_nor_its_quota_to_answer(remote, queue, monkeypatch, caplog):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for service in ("CLOUDWATCH_LOGS", "SERVICE_QUOTAS"):
        monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", f"http://127.0.0.1:{free_port()}")
    fit(remote("memory_gib = 60"))
    assert "could not be read" in caplog.text


def test_out_of_memory_is_retried_at_the_next_size(remote, queue):
    queue.plan("out-of-memory")
    fit(remote())
    assert [size_of(job) for job in queue.jobs()] == [(4, 8192), (4, 16384)]


def test_out_of_memory_is_retried_only_once_however_often_the_task_runs(remote, queue):
    queue.plan("out-of-memory", "out-of-memory")
    study = remote()
    for _ in range(2):
        with pytest.raises(NewstideError, match=r"with 16 GiB.*`memory_gib`"):
            fit(study)
    assert len(queue.jobs()) == 2


def test_a_stuck_job_is_cancelled_with_awss_reason(remote, queue):
    queue.plan("stuck")
    with pytest.raises(NewstideError, match=r"RUNNABLE.*MISCONFIGURATION:JOB_RESOURCE"):
        fit(remote("queue_minutes = 0.02"))
    assert queue.jobs()[0]["isTerminated"]


def test_a_quota_that_is_too_small_is_named_before_anything_starts(remote, queue, caplog):
    study = remote("memory_gib = 31")
    with pytest.raises(NewstideError, match="8 vCPUs and 60 GiB, but the account's quota is 6"):
        fit(study)
    assert queue.jobs() == []

    queue.plan("hold", quota=None)
    fit_and_vanish(study)
    assert "could not be read" in caplog.text


@pytest.mark.parametrize("gib", [1, 9, 30, 60, 100, 244])
def test_every_size_is_one_that_fargate_has(remote, queue, gib):
    queue.plan("hold", quota=32)
    fit_and_vanish(remote(f"memory_gib = {gib}"))
    assert gib <= size_of(queue.jobs()[0])[1] / 1024 <= max(2 * gib, 8)


def test_the_size_follows_the_corpus():
    def size(articles):
        return sizes_for(memory_gib(articles, 700 * articles, 3, 100_000, 200))[0]

    assert size(64_000).gib < size(640_000).gib < size(2_000_000).gib
    assert size(640_000).vcpus <= DEFAULT_QUOTA
    with pytest.raises(NewstideError, match="largest worker"):
        size(100_000_000)


def test_a_worker_of_another_version_refuses(remote, queue, s3):
    queue.plan("other-version")
    with pytest.raises(
        NewstideError, match=r"study is run with 0\.0\.1\. Build the worker's image"
    ):
        fit(remote())
    assert not [name for name in s3.listing() if "/vectorize-" in name]


def test_the_workers_own_error_comes_back(remote):
    with pytest.raises(NewstideError, match=r"^Empty vocabulary"):
        fit(remote(settings="[text]\nmin_df = 100000\n"))


def test_an_unknown_queue_and_a_missing_store_name_their_settings(remote, queue):
    study = remote()
    settings = study.folder / "study.toml"
    settings.write_text(settings.read_text().replace(queue.name, "elsewhere"))
    with pytest.raises(NewstideError, match="`queue`"):
        fit(study)
    settings.write_text('[compute]\nfit = "aws-batch"\n')
    with pytest.raises(NewstideError, match=r"under \[store\]"):
        fit(study)


@pytest.mark.large
def test_the_worker_loads_nothing_that_a_fit_does_not_need(remote, queue):
    queue.plan("hold")
    fit_and_vanish(remote())
    _, *arguments = queue.jobs()[0]["container"]["command"]
    assert code_version() in arguments
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    worker = subprocess.run([sys.executable, *arguments], env=profiled, capture_output=True)

    assert worker.returncode == 0
    loaded = {line.split("|")[-1].strip() for line in worker.stderr.decode().splitlines()}
    assert "numba" in loaded
    assert not loaded & {"prefect", "sklearn", "spacy", "motor", "httpx"}


@pytest.mark.large
def test_a_job_fits_embeddings_and_uses_those_that_are_stored(remote, word_vectors, tmp_path):
    local = build_study(tmp_path / "local", news(), EMBEDDING)
    workspace = Workspace((study := remote(settings=EMBEDDING)).folder)
    article_embeddings(Selection(workspace.artifacts, select(workspace)), EMBED_MODEL)
    fit(study)
    assert Workspace(local.folder).latest("fit") in workspace.artifacts.keys()  # noqa: SIM118
    run_stages(study)
    assert study.export("weights").equals(local.export("weights"))
