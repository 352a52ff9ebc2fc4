"""A bucket whose server goes away."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from newstide.cloud.bucket import Bucket
from newstide.errors import OutageError


class _GoesAwayOnceAnUploadBegins(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.server_close()
        self.wfile.write(
            b"HTTP/1.0 200 OK\r\n\r\n<InitiateMultipartUploadResult><UploadId>1</UploadId>"
            b"</InitiateMultipartUploadResult>"
        )


def test_an_outage_between_the_parts_of_an_upload_prints_nothing(tmp_path, monkeypatch, capfd):
    server = HTTPServer(("127.0.0.1", 0), _GoesAwayOnceAnUploadBegins)
    Thread(target=server.handle_request, daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    (tmp_path / "large").write_bytes(bytes(20_000_000))

    with pytest.raises(OutageError, match="partNumber"):
        Bucket("s3://tests/study").upload("large", tmp_path / "large")
    assert capfd.readouterr().err == ""
