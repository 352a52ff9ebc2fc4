"""The server behind `curate` and `check`. It answers only its own page, on this machine."""

import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import Any, Protocol

from pydantic import ValidationError

from newstide.curate.requests import StaleEditError
from newstide.errors import NewstideError
from newstide.explorer.assets import source

_MOST_BYTES = 16_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


Routes = Mapping[str, Callable[[bytes], dict[str, Any]]]


class LocalPage(Protocol):
    """The server's side of a page."""

    command: str  # which opens the page, and names its files in site/

    def routes(self) -> Routes:
        """What answers each request's body, by keys such as "POST edit". One runs at a time."""

    def start(self) -> str:
        """Get ready, so that a fault shows in the terminal. Return the words before the address."""

    def stop(self) -> str:
        """Say what the person can do next."""


class PageServer(ThreadingHTTPServer):
    """Serves the page at an address with a secret, which keeps out the machine's other users."""

    request_queue_size = 64  # a connection that finds no room tries again only after a second

    def __init__(self, page: LocalPage, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise NewstideError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        self.command, self.routes, self.lock = page.command, page.routes(), Lock()
        self.files = {
            "": (f"{page.command}.html", "text/html"),
            f"{page.command}.js": (f"generated/{page.command}.js", "text/javascript"),
            f"{page.command}.css": (f"generated/{page.command}.css", "text/css"),
        }
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed or reloaded before its answer came
            super().handle()

    def do_GET(self) -> None:
        name = self._name()
        if name is None:
            advice = f"Open the address that `newstide {self.server.command}` printed."
            self._refuse(HTTPStatus.FORBIDDEN, advice)
        elif self.command == "GET" and name in self.server.files:
            path, kind = self.server.files[name]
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
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MOST_BYTES:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The edit is too long.")
        body = self.rfile.read(int(length))
        call = self.server.routes.get(f"{self.command} {name}")
        if not call:
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        try:
            with self.server.lock:
                answer = call(body)
        except ValidationError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"{error.errors()[0]['msg']}.")
        except StaleEditError as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except (NewstideError, OSError) as error:
            return self._refuse(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        except Exception as error:  # unanswered, the page would say that the server has stopped
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"{type(error).__name__}: {error}")
            raise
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
