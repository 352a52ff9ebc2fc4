"""A web site on loopback, and pages for it to serve."""

import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Under these settings a study fetches from loopback at full speed.
FETCH_SETTINGS = '[fetch]\nallow_hosts = ["127.0.0.1"]\ndelay = 0\nretries = 0\n'


@dataclass
class Reply:
    body: object = b""  # text, bytes, or pieces of bytes to stream
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    at: float
    port: int = 0  # the client's, which tells one connection from another


def redirect(target):
    return Reply(status=302, headers={"Location": target})


class PageServer:
    """`pages` maps a path to HTML, a Reply, or a function of the Request that gives either.

    A list gives its items in turn, and then its last one. Other paths get `default`.
    """

    def __init__(self, port, scheme):
        self.port, self.scheme = port, scheme
        self.pages, self.requests = {}, []
        self.default = Reply(status=404)

    def url(self, path, host="127.0.0.1"):
        return f"{self.scheme}://{host}:{self.port}{path}"

    def add(self, path, page):
        self.pages[path] = page
        return self.url(path)

    @property
    def asked(self):
        """The paths asked for so far, without robots.txt."""
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def answer(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path, self.default)
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        page = page(request) if callable(page) else page
        return page if isinstance(page, Reply) else Reply(page)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request = Request(self.path, dict(self.headers), time.monotonic(), self.client_address[1])
        reply = self.server.site.answer(request)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, bytes):
            headers["Content-Length"], body = len(body), [body]
        if "Content-Length" not in headers or "Content-Length" in reply.headers:
            headers["Connection"] = "close"  # which ends a stream, or cuts a body short
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving_pages(tls=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.site = PageServer(server.server_port, "https" if tls else "http")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


def story(name="harbour", count=6):
    """Paragraphs of made-up news, all different."""
    return [
        f"The {name} committee met for sitting number {number}, and heard that the repairs to the "
        f"old sea wall would take {number + 2} more months than the engineers had promised."
        for number in range(count)
    ]


def paragraphs(texts, attributes=""):
    return "".join(f"<p {attributes}>{escape(text)}</p>\n" for text in texts)


def article_page(text=None, title="Sea wall repairs run late", day="2003-04-05", head="", after=""):
    """An article amid a news site's furniture. `text` is a string, or its paragraphs."""
    texts = story() if text is None else text.split("\n\n") if isinstance(text, str) else text
    published = f'<meta property="article:published_time" content="{day}T21:30:00-05:00">'
    return f"""<!doctype html><html><head><title>{escape(title)} | The Courier</title>
{published if day else ""}{head}</head><body>
<nav><a href="/">Home</a> <a href="/world">World</a> <a href="/sport">Sport</a></nav>
<article><h1>{escape(title)}</h1><div class="byline">By the news desk</div>
<div>{paragraphs(texts)}</div>{after}</article>
<aside><p>Our crossword is published every morning, and the answers the morning after.</p></aside>
<footer><p>The Courier is printed on recycled paper.</p></footer></body></html>"""


CHALLENGE = """<html><head><title>courier.example</title></head><body>
<p id="cmsg">Please enable JS and disable any ad blocker</p></body></html>"""

TEASER = article_page(story(count=2), after="<div><p>Subscribe now to continue reading.</p></div>")

FRONT_PAGE = (
    "<html><head><title>The Courier</title></head><body><main>"
    + "".join(
        f'<div><h2><a href="/{number}">What the committee heard, part {number}</a></h2>'
        f"<p>{text}</p></div>"
        for number, text in enumerate(story(count=12))
    )
    + "</main></body></html>"
)
