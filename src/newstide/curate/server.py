"""The server behind `newstide curate`. It answers only its own page, on this machine."""

import json
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import Any

from pydantic import ValidationError

from newstide.curate.curator import Curator
from newstide.curate.requests import Attachment, Edit, Restoration, Settlement, StaleEditError
from newstide.errors import NewstideError
from newstide.explorer.assets import source

_MOST_BYTES = 16_000
_FILES = {
    "": ("curate.html", "text/html"),
    "curate.js": ("generated/curate.js", "text/javascript"),
    "curate.css": ("generated/curate.css", "text/css"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class CurateServer(ThreadingHTTPServer):
    """Serves the page at an address with a secret, which keeps out the machine's other users."""

    def __init__(self, curator: Curator, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise NewstideError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        self.curator, self.lock = curator, Lock()
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: CurateServer
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed or reloaded before its answer came
            super().handle()

    def do_GET(self) -> None:
        name = self._name()
        if name is None:
            self._refuse(HTTPStatus.FORBIDDEN, "Open the address that `newstide curate` printed.")
        elif self.command == "GET" and name in _FILES:
            path, kind = _FILES[name]
            self._send(HTTPStatus.OK, source(path), kind)
        else:
            self._call(name)

    do_POST = do_GET

    def _name(self) -> str | None:
        """Return the name of what is asked for, or None if the request is from another site."""
        host = self.headers.get("Host", "")
        _, secret, name = [*self.path.split("/", 2), "", ""][:3]
        ours = (
            host.rsplit(":", 1)[0] in ("127.0.0.1", "localhost")
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
            and secrets.compare_digest(secret.encode(), self.server.secret.encode())
        )
        return name if ours else None

    def _call(self, name: str) -> None:
        curator, length = self.server.curator, self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MOST_BYTES:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The edit is too long.")
        body = self.rfile.read(int(length))
        call = {
            "GET evidence": curator.evidence,
            "GET sheet": curator.sheet,
            "POST edit": lambda: curator.edit(Edit.model_validate_json(body)),
            "GET history": curator.history,
            "POST attach": lambda: curator.attach(Attachment.model_validate_json(body)),
            "POST settle": lambda: curator.settle(Settlement.model_validate_json(body)),
            "POST restore": lambda: curator.restore(Restoration.model_validate_json(body)),
            "POST build": curator.build,
        }.get(f"{self.command} {name}")
        if not call:
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        try:
            with self.server.lock:
                answer = call()
        except ValidationError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"{error.errors()[0]['msg']}.")
        except StaleEditError as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except (NewstideError, OSError) as error:
            return self._refuse(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        return self._send(HTTPStatus.OK, json.dumps(answer).encode())

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, json.dumps({"error": message}).encode())

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for header, value in (_HEADERS | own).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, so that the printed address stays in view."""
