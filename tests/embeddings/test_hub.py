"""Downloads, from a hub of the test's own."""

from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import huggingface_hub
import pytest

from newstide import progress
from newstide.embeddings import encoder
from newstide.embeddings.hub import MULTILINGUAL_MODEL, download, embedding_model
from newstide.errors import NewstideError
from newstide.settings.schema import EMBED_MODEL
from support.corpus import news
from support.studies import add, new_study, run_stages

CONTENT = b"weights" * 1000


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        headers = {"Content-Length": len(CONTENT), "ETag": '"1"', "X-Repo-Commit": "a" * 40}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT[: self.server.sends])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.sends = len(CONTENT)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    for name in ("hf_hub_download", "hf_hub_url"):
        here = partial(getattr(huggingface_hub, name), endpoint=address)
        monkeypatch.setattr(huggingface_hub, name, here)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's retries
    encoder._load.cache_clear()
    yield server
    close(server)


def close(server):
    server.shutdown()
    server.server_close()


def test_a_download_reports_its_progress_and_is_needed_once(hub):
    steps = []
    with progress.listening(lambda *step: steps.append(step)):
        path = download("someone/model", "tokenizer.json")
    assert path.read_bytes() == CONTENT
    assert steps[-1] == ("download", len(CONTENT), len(CONTENT))
    close(hub)
    assert download("someone/model", "tokenizer.json") == path


@pytest.mark.parametrize(
    "fault", [close, lambda hub: setattr(hub, "sends", 10)], ids=["off", "cut"]
)
def test_without_the_hub_the_error_names_nmf(hub, tmp_path, fault):
    fault(hub)
    add(study := new_study(tmp_path / "study", '[model]\nkind = "embedding"'), news().head(30))
    with pytest.raises(NewstideError, match=r'could not be downloaded.*kind = "nmf"'):
        run_stages(study)


def test_with_no_connection_nothing_is_waited_for(hub, monkeypatch):
    close(hub)
    monkeypatch.setattr("time.sleep", (waits := []).append)
    with pytest.raises(NewstideError, match="Check the connection"):
        download("someone/model", "tokenizer.json")
    assert waits == []


def test_a_failure_of_the_xet_transport_is_explained(hub, monkeypatch):
    def fail(*arguments, **options):
        raise huggingface_hub.errors.XetDownloadError("CAS service error")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(NewstideError, match=r"could not be downloaded.*XetDownloadError"):
        download("someone/model", "tokenizer.json")


def test_each_language_has_its_model_or_none():
    found = list(map(embedding_model, ["en", "de", "zh", "sw"]))
    assert found == [EMBED_MODEL, MULTILINGUAL_MODEL, MULTILINGUAL_MODEL, None]
