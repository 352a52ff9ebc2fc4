"""One contract for the folder store and for S3, and what only S3 can get wrong."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.stores.artifact_urls import open_artifacts
from newstide.stores.artifacts import Artifacts
from newstide.stores.files import locked_draft, remove_drafts
from newstide.workspace.folder import Workspace
from support.aws import Prefix, seaweedfs
from support.corpus import THEMES
from support.processes import free_port, newstide, wait_until
from support.studies import run_stages


class InFolder:
    def __init__(self, data):
        self.data = data

    def open(self):
        return open_artifacts(None, self.data)

    def overwrite(self, key, name, content):
        (self.data / "artifacts" / key / name).write_bytes(content)


class InS3:
    """Opened each time with no local copy, as on another machine."""

    def __init__(self, data, s3):
        self.data, self.s3 = data, s3

    def open(self):
        shutil.rmtree(self.data / "artifacts", ignore_errors=True)
        return open_artifacts(self.s3.url, self.data)

    def overwrite(self, key, name, content):
        (stored,) = (found for found in self.s3.listing() if found.endswith(f"/{key}/{name}"))
        self.s3.write(stored, content)


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    if request.param == "folder":
        return InFolder(tmp_path)
    return InS3(tmp_path, request.getfixturevalue("s3"))


def writing(content=b"content", **facts):
    def write(folder):
        (folder / "file").write_bytes(content)
        (folder / "empty").touch()
        return facts

    return write


def never(folder):
    raise AssertionError("the artifact was made again")


# A new SeaweedFS takes no large object for 15 s, so the shared one waits that out meanwhile.
@pytest.mark.usefixtures("s3_server")
def test_s3_going_away_in_mid_write_loses_nothing(built, tmp_path, monkeypatch):
    """The server is killed while `build` uploads a study that has just been switched to it."""
    port, workspace = free_port(), Workspace(built.folder)
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint := f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    s3, ballast = Prefix(endpoint, "study"), os.urandom(1_000_000) * 20
    workspace.finish("ballast", workspace.artifacts.make("ballast-1", writing(ballast)))
    _use_s3(built, s3.url)

    def kept():
        files = [built.folder / "topics.csv", *(built.folder / "site").rglob("*.*")]
        return Workspace(built.folder).state, {path: path.read_bytes() for path in files}

    before = kept()
    with seaweedfs(tmp_path / "server", port) as server:
        command = [sys.executable, "-m", "newstide", "build", "--study", built.folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as build:
            wait_until(lambda: s3.listing() or build.poll() is not None, "the first upload")
            server.send_signal(signal.SIGKILL)
            message = build.communicate(timeout=300)[1]
    assert build.returncode == 1
    assert f"Could not write to {s3.url}" in message
    assert "Run the command again" in message
    assert "Traceback" not in message
    assert kept() == before

    with seaweedfs(tmp_path / "server", port):
        Study(built.folder).build()
        store = InS3(built.folder / "data", s3).open()
        assert all(map(store.exists, [before[0].model, *before[0].latest.values()]))
        assert (Artifacts(store.folder).path("ballast-1") / "file").read_bytes() == ballast
    assert kept() == before


def test_an_artifact_comes_back_as_it_was_made(place):
    large = os.urandom(9_000_000)  # uploaded in parts
    place.open().make("part-1", writing())
    assert place.open().make("whole-1", writing(large, name="Zoë"), ["part-1"]) == "whole-1"

    store = place.open()
    assert store.keys() == ["part-1", "whole-1"]
    assert store.facts("whole-1") == {"name": "Zoë"}
    assert store.parts("whole-1", "part") == ["part-1"]
    assert (store.path("whole-1") / "file").read_bytes() == large
    assert (store.path("whole-1") / "empty").read_bytes() == b""
    place.open().make("whole-1", never)


@pytest.mark.parametrize(("method", "more"), [("path", []), ("facts", []), ("parts", ["part"])])
def test_a_missing_artifact_names_the_next_step(place, method, more):
    assert not place.open().exists("lost-1")
    with pytest.raises(NewstideError, match="newstide run"):
        getattr(place.open(), method)("lost-1", *more)


def test_a_failed_write_leaves_nothing(place):
    def write(folder):
        (folder / "file").write_bytes(b"half")
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        place.open().make("a-1", write)
    assert place.open().keys() == []


@pytest.mark.parametrize("name", ["file", "manifest.json"])
def test_a_truncated_artifact_is_made_again(place, name):
    place.open().make("a-1", writing())
    place.overwrite("a-1", name, b"{")

    assert not place.open().exists("a-1")
    place.open().make("a-1", writing(b"again"))
    assert (place.open().path("a-1") / "file").read_bytes() == b"again"


def test_an_artifact_is_not_whole_without_its_parts(place):
    store = place.open()
    store.make("part-1", writing())
    store.make("part-10", writing())
    store.make("whole-1", writing(), ["part-1"])
    store.delete("part-1")
    store.delete("never-made")

    assert not place.open().exists("whole-1")
    assert place.open().keys() == ["part-10", "whole-1"]


def test_a_snapshot_keeps_its_first_answer_and_leaves_the_store_current(place):
    store = place.open()
    snapshot = store.snapshot()
    assert not snapshot.exists("part-1")
    store.make("part-1", writing())
    assert (store.exists("part-1"), snapshot.exists("part-1")) == (True, False)


def test_a_newer_format_is_refused(place):
    place.open().make("a-1", writing())
    place.overwrite("a-1", "manifest.json", json.dumps({"format": 99}).encode())
    with pytest.raises(NewstideError, match="format version 99"):
        place.open().exists("a-1")


def test_pruning_keeps_parts_of_parts(place):
    store = place.open()
    for key, parts in {"a-1": [], "b-1": ["a-1"], "c-1": ["b-1"], "old-1": ["a-1"]}.items():
        store.make(key, writing(), parts)
    place.open().prune(["c-1", "lost-1"])
    assert place.open().keys() == ["a-1", "b-1", "c-1"]


def test_pruning_spares_a_live_writers_draft_and_clears_a_dead_ones(tmp_path):
    writer = (
        "import sys, pathlib; from newstide.stores.artifacts import Artifacts\n"
        "def write(folder): (folder / 'file').touch(); print(flush=True); input(); return {}\n"
        "Artifacts(pathlib.Path(sys.argv[1])).make(sys.argv[2], write)"
    )
    store, pipes = Artifacts(tmp_path), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", writer, tmp_path, "live-1"], **pipes) as live,
        subprocess.Popen([sys.executable, "-c", writer, tmp_path, "dead-1"], **pipes) as dead,
    ):
        assert live.stdout.readline() == dead.stdout.readline() == b"\n"
        dead.kill()
        dead.wait()
        store.prune([])
        live.communicate(b"\n")
    assert store.exists("live-1")
    assert [path.name for path in tmp_path.iterdir()] == ["live-1"]


def test_the_draft_of_a_file_is_removed_only_if_nobody_is_writing_it(tmp_path):
    (tmp_path / ".dead.csv.0123abcd.draft").touch()
    with locked_draft(tmp_path / ".live.csv.0123abcd.draft") as live:
        live.touch()
        remove_drafts(tmp_path)
        assert list(tmp_path.glob("*.draft")) == [live]
    assert list(tmp_path.iterdir()) == []


def test_two_writers_at_once_leave_one_whole_artifact(place):
    store, both = place.open(), Barrier(2)

    def write(folder):
        both.wait(120)
        return writing()(folder)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: store.make("a-1", write), range(2))) == ["a-1", "a-1"]
    assert (place.open().path("a-1") / "file").read_bytes() == b"content"


def test_pruning_leaves_other_studies_copies_and_strangers_alone(s3, tmp_path):
    s3.write("a-1/file", b"a stranger's")
    stores = {}
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        stores[name] = open_artifacts(s3.url, tmp_path / name)
        stores[name].make("a-1", writing())
    before = s3.listing()
    copy = open_artifacts(s3.url, shutil.copytree(tmp_path / "first", tmp_path / "copy"))

    copy.prune(["a-1"])
    assert len(s3.listing()) == len(before) + 3
    copy.prune([])
    assert s3.listing() == before
    stores["second"].prune([])
    assert len(s3.listing()) == len(before) - 3
    assert InS3(tmp_path / "first", s3).open().exists("a-1")


def test_a_moved_study_keeps_its_artifacts_and_a_copy_can_read_them(s3, tmp_path):
    (tmp_path / "old").mkdir()
    store = open_artifacts(s3.url, tmp_path / "old")
    store.make("a-1", writing())
    moved = (tmp_path / "old").rename(tmp_path / "new")

    assert open_artifacts(s3.url, moved).url == store.url
    copy = InS3(shutil.copytree(moved, tmp_path / "copy"), s3).open()
    assert copy.exists("a-1")
    copy.delete("a-1")
    assert not open_artifacts(s3.url, tmp_path / "copy").exists("a-1")
    assert InS3(moved, s3).open().exists("a-1")


def test_a_manifest_cannot_write_outside_its_artifact(s3, tmp_path):
    place = InS3(tmp_path, s3)
    place.open().make("a-1", writing())
    manifest = {"format": 1, "files": {"../../../x": 7}, "parts": [], "facts": {}}
    place.overwrite("a-1", "manifest.json", json.dumps(manifest).encode())
    assert not place.open().exists("a-1")


def _use_s3(study, url):
    with (study.folder / "study.toml").open("a") as settings:
        settings.write(f'[store]\nartifacts = "{url}"\n')


def test_a_study_that_switches_to_s3_keeps_its_model(built, s3):
    state, timeline = Workspace(built.folder).state, built.export("timeline")
    _use_s3(built, s3.url)
    run_stages(built)
    assert Workspace(built.folder).state == state

    shutil.rmtree(built.folder / "data" / "artifacts")
    run_stages(built)
    assert Workspace(built.folder).state == state
    assert built.export("timeline").equals(timeline)


@pytest.mark.slow
def test_reading_a_study_needs_neither_s3_nor_boto3(built):
    _use_s3(built, "s3://tests/unreachable")
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = newstide("classify", THEMES["sport"], "--study", built.folder, env=profiled)
    assert result.stdout.count("\n") > 1
    assert "botocore" not in result.stderr


def test_a_missing_bucket_and_wrong_keys_are_named(s3, tmp_path, monkeypatch):
    with pytest.raises(NewstideError, match="bucket's name"):
        open_artifacts("s3://no-such-bucket/a", tmp_path).keys()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(NewstideError, match="aws configure") as raised:
        open_artifacts(s3.url, tmp_path).keys()
    assert "hunter2" not in str(raised.value)


def test_an_endpoint_without_a_scheme_is_named(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3.endpoint.removeprefix("http://"))
    with pytest.raises(NewstideError, match=r"Invalid endpoint.*AWS variables"):
        open_artifacts(s3.url, tmp_path).keys()


@pytest.mark.parametrize("url", ["tests/a", "s3://KEY:hunter2@tests/a", "s3://tests/a/../b", ""])
def test_a_bad_location_is_refused_without_repeating_it(built, url):
    _use_s3(built, url)
    with pytest.raises(NewstideError, match="s3://bucket/prefix") as raised:
        Workspace(built.folder)
    assert "hunter2" not in str(raised.value)
