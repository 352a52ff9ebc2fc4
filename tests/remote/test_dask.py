"""Sharded stages on a real Dask cluster of two worker processes, with artifacts in SeaweedFS."""

import os
import signal
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import cloudpickle
import httpx
import numpy as np
import polars as pl
import pytest

from newstide import progress
from newstide.errors import NewstideError, OutageError
from newstide.fetch.pages import extract_shard, extracted_key, read_extracted, save_pages
from newstide.stores.artifacts import Artifacts
from newstide.workspace.folder import Workspace
from support.corpus import THEMES, news, text_about
from support.pages import FETCH_SETTINGS, article_page, serving_pages
from support.processes import free_port, newstide, running, wait_until
from support.studies import EMBEDDING, SETTINGS, add, build_study, new_study


@contextmanager
def dask_cluster(folder, s3_server, workers=2):
    from distributed import Client

    dask, port = [sys.executable, "-m", "dask"], free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    variables = os.environ | {"AWS_ENDPOINT_URL_S3": s3_server, "TMPDIR": str(folder)}
    worker = [*dask, "worker", address, *local, "--nthreads", 1, "--no-nanny"]
    with ExitStack() as stack:

        def start(command, port=None):
            return stack.enter_context(running(command, folder / "log", port, env=variables))

        scheduler = start([*dask, "scheduler", "--port", port, *local], port)
        processes = [start(worker) for _ in range(workers)]
        with Client(address, timeout=180, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == workers, "the Dask workers")
        yield SimpleNamespace(
            address=address, folder=folder, workers=processes, scheduler=scheduler
        )


@pytest.fixture(scope="module")
def cluster(s3_server, tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), s3_server) as started:
        yield started


def study_on(address, s3, folder, settings=SETTINGS):
    return new_study(
        folder, f'{settings}[store]\nartifacts = "{s3.url}"\n[compute]\ndask = "{address}"\n'
    )


def score_files(study):
    workspace = Workspace(study.folder)
    shards = workspace.artifacts.parts(workspace.latest("score"), "scores")
    return [
        {path.name: path.read_bytes() for path in workspace.artifacts.path(key).iterdir()}
        for key in shards
    ]


def run_beside_a_local_study(cluster, s3, tmp_path, monkeypatch, shard_words, settings=SETTINGS):
    def not_here(*arguments):
        raise NewstideError("a shard was scored on the local machine")

    monkeypatch.setattr("newstide.workspace.shards._USUAL_WORDS", shard_words)
    local = build_study(tmp_path / "local", news(), settings)
    monkeypatch.setattr("newstide.stages.score.Scorer.of_shard", not_here)
    add(study := study_on(cluster.address, s3, tmp_path / "shared", settings), news())
    study.run()
    assert score_files(study) == score_files(local)
    assert study.export("timeline").equals(local.export("timeline"))
    return study


def test_scores_are_the_local_ones(prefect_server, cluster, s3, tmp_path, monkeypatch):
    study = run_beside_a_local_study(cluster, s3, tmp_path, monkeypatch, 30_000)
    shards = len(score_files(study))
    assert shards > 2

    def finished():
        wanted = {"name": {"like_": "score shard"}, "state": {"type": {"any_": ["COMPLETED"]}}}
        return httpx.post(f"{prefect_server}/task_runs/count", json={"task_runs": wanted}).json()

    wait_until(lambda: finished() >= shards, "a task run for each shard")
    assert not list(cluster.folder.glob("newstide-*"))

    monkeypatch.setattr("newstide.tasks.cluster.run_shards", None)
    study.run()  # with nothing new, the cluster is not asked


@pytest.mark.large
def test_the_cluster_scores_from_stored_embeddings(
    prefect_server, cluster, s3, tmp_path, monkeypatch, word_vectors
):
    study = run_beside_a_local_study(cluster, s3, tmp_path, monkeypatch, 60_000, EMBEDDING)
    assert "by embedding" in study.status()


@pytest.mark.large
def test_scores_are_the_local_ones_when_a_worker_is_killed(
    prefect_server, s3, s3_server, tmp_path, monkeypatch
):
    with dask_cluster(tmp_path, s3_server) as cluster:
        victim, killed_at = cluster.workers[0], []

        def kill_midway(stage, done, total):
            if stage == "score" and total and total / 2 <= done and not killed_at:
                victim.send_signal(signal.SIGKILL)
                killed_at.append(done / total)

        with progress.listening(kill_midway):
            run_beside_a_local_study(cluster, s3, tmp_path, monkeypatch, 4_000)
        assert victim.poll() == -signal.SIGKILL
        assert killed_at[0] < 0.9


def pages(shard):
    rng = np.random.default_rng(shard)
    for theme in THEMES:
        url = f"https://news.example/{shard}/{theme}"
        body = "".join(f"<p>{text_about(theme, rng)}</p>" for _ in range(6))
        page = SimpleNamespace(url=url, html=f"<title>{theme}</title><article>{body}</article>")
        yield SimpleNamespace(wanted=SimpleNamespace(id=url, url=url), pages=[page], archived=False)


@pytest.fixture
def fetched(cluster, s3, tmp_path):
    """A study with shards of pages, and workers that cannot reach a Prefect server."""
    from prefect.settings import temporary_settings

    from newstide.tasks.dask import shard_extractor

    study = study_on(cluster.address, s3, tmp_path / "study")
    artifacts = Workspace(study.folder).artifacts
    keys = [save_pages(artifacts, list(pages(shard))) for shard in range(4)]
    with temporary_settings({"api.url": f"http://127.0.0.1:{free_port()}/api"}):
        yield artifacts, keys, shard_extractor(Workspace(study.folder))


def test_extracted_texts_are_the_local_ones(fetched, tmp_path):
    artifacts, keys, extract_on_cluster = fetched
    extract_on_cluster(keys)

    local = Artifacts(tmp_path / "local")
    for shard, key in enumerate(keys):
        expected = read_extracted(
            local, extract_shard(local, save_pages(local, list(pages(shard))))
        )
        assert expected["text"].null_count() == 0
        assert read_extracted(artifacts, extracted_key(key)).equals(expected)


def test_the_fetch_command_extracts_on_the_cluster(cluster, s3, tmp_path):
    study = study_on(cluster.address, s3, tmp_path / "study")
    file = study.folder / "study.toml"
    file.write_text(file.read_text() + FETCH_SETTINGS)
    with serving_pages() as site:
        add(study, pl.DataFrame({"url": [site.add("/story", article_page())]}))
        said = newstide("fetch", cwd=study.folder).stderr
    assert "The Dask cluster did 1 shards of `extract`" in said
    assert study.export("articles")["text_kind"].to_list() == ["full"]


def test_a_worker_of_another_version_refuses(fetched, monkeypatch):
    artifacts, keys, extract_on_cluster = fetched
    monkeypatch.setattr("newstide.tasks.cluster.code_version", lambda: "0.0.1")
    with pytest.raises(NewstideError, match="same newstide on every Dask worker"):
        extract_on_cluster(keys)
    assert not artifacts.exists(extracted_key(keys[0]))


def test_workers_are_not_sent_prefects_database_password(monkeypatch):
    from prefect.context import serialize_context
    from prefect.settings import temporary_settings

    from newstide.tasks.cluster import _without_server_secrets

    secrets = {
        "server.database.connection_url": "postgresql+asyncpg://prefect:hunter2@127.0.0.1/prefect",
        "server.database.password": "hunter2",
    }
    with temporary_settings(secrets):
        assert b"hunter2" in cloudpickle.dumps(serialize_context())
        with _without_server_secrets():
            assert b"hunter2" not in cloudpickle.dumps(serialize_context())


def test_no_scheduler_is_named(s3, tmp_path):
    import dask

    from newstide.tasks.dask import shard_extractor

    study = study_on(f"tcp://127.0.0.1:{free_port()}", s3, tmp_path)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
        pytest.raises(OutageError, match="No Dask scheduler answers"),
    ):
        shard_extractor(Workspace(study.folder))(["pages-1"])


@pytest.mark.large
@pytest.mark.parametrize(("lost", "cause"), [("worker", "no worker"), ("scheduler", "went away")])
def test_a_cluster_that_dies_does_not_hang_the_run(
    prefect_server, s3, s3_server, tmp_path, monkeypatch, lost, cause
):
    from newstide.tasks.dask import shard_extractor

    monkeypatch.setattr("newstide.tasks.cluster.WORKER_WAIT", 1)
    with dask_cluster(tmp_path, s3_server, workers=1) as cluster:
        study = study_on(cluster.address, s3, tmp_path / "study")
        artifacts = Workspace(study.folder).artifacts
        keys = [save_pages(artifacts, list(pages(shard))) for shard in range(30)]
        victim = cluster.scheduler if lost == "scheduler" else cluster.workers[0]
        with (
            progress.listening(lambda *_: victim.kill()),
            pytest.raises(NewstideError, match=cause),
        ):
            shard_extractor(Workspace(study.folder))(keys)
