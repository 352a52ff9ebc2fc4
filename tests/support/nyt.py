"""A loopback stand-in for the NYT's Search and Archive APIs, with their documented limits."""

import json
import random
import re
import threading
import time
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import pytest

from support.corpus import THEMES

_FILTER = re.compile(r'Article\.body:\(("[^"]+"(?:, "[^"]+")+)\) OR headline\.default:\(\1\)')


def _words(text):
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def days(first, last):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


class Nyt:
    """`faults` gives each kind's chance; `script` names the next replies' faults, or None."""

    def __init__(self):
        self.key, self.url = f"key{uuid4().hex}", None
        self.records, self.requests, self.served_faults = [], [], Counter()
        self.per_minute = self.per_day = float("inf")
        self.used_today, self.minute = 0, 60
        self.faults, self.script, self.old_shape = {}, [], False
        self.retry_after, self.counts_output = None, True
        self.bodies_from = "0"  # the filter sees only the headlines of earlier articles
        self.unpublished = set()  # months of the archive, such as "2001-11"
        self.before_reply = lambda: None  # a test may hold replies back with this
        self._bodies, self._found, self.times = {}, {}, []
        self._random, self._lock = random.Random(0), threading.Lock()

    def add(self, day, body="", abstract=None, time="12:00:00", **fields):
        """`body` is searched and never given."""
        number, rng = len(self.records), self._random
        theme = list(THEMES)[number % len(THEMES)]
        words = THEMES[theme].split()
        record = {
            "_id": f"nyt://article/{number:06}",
            "uri": f"nyt://article/{number:06}",
            "web_url": f"{self.url}/{day:%Y/%m/%d}/{number}.html",
            "pub_date": f"{day}T{time}+0000",
            "headline": {"main": " ".join(rng.choices(words, k=5)).capitalize()},
            "abstract": abstract or " ".join(rng.choices(words, k=20)) + ".",
            "keywords": [{"name": "Subject", "value": theme}],
            "section_name": theme,
            "word_count": 300 + number,
        } | fields
        with self._lock:
            self.records.append(record)
            self._bodies[record["uri"]] = _words(f"{record['headline']['main']} {body}")
            self._found.clear()
        return record["uri"]

    def matching(self, phrases, first="0", last="9"):
        """In date order. With no phrases, everything."""
        if (key := tuple(phrases)) not in self._found:
            sought = [_words(phrase) for phrase in phrases] or [" "]
            found = [r for r in self.records if any(s in self._bodies[r["uri"]] for s in sought)]
            self._found[key] = sorted(found, key=lambda record: record["pub_date"])
        found, day = self._found[key], lambda record: record["pub_date"][:10]
        return found[
            bisect_left(found, str(first), key=day) : bisect_right(found, str(last), key=day)
        ]

    def source(self, *queries, kind="nyt-search", per_minute=600_000, per_day=100_000):
        """A [[sources]] table. A query is (phrases, from) or (phrases, from, to)."""
        rows = ", ".join(
            f"{{ any = {json.dumps(phrases)}, from = {', to = '.join(map(str, dates))} }}"
            for phrases, *dates in queries
        )
        return (
            f'[[sources]]\nkind = "{kind}"\napi_url = "{self.url}"\nqueries = [{rows}]\n'
            f"per_minute = {per_minute}\nper_day = {per_day}\n"
        )

    def answer(self, target):
        """Status, JSON or bytes, and headers; or None, to drop the connection."""
        parts = urlsplit(target)
        if not parts.path.startswith("/svc/"):
            return (404 if parts.path == "/robots.txt" else 403), b"Please enable JS", {}
        asked = dict(parse_qsl(parts.query))
        key = asked.pop("api-key", "")
        with self._lock:
            self.requests.append(asked | {"path": parts.path})
            if key != self.key:
                return 401, {"fault": {"faultstring": f"Invalid ApiKey {key}"}}, {}
            now = time.monotonic()
            self.times.append(now)
            self.used_today += 1
            this_minute = len(self.times) - bisect_left(self.times, now - self.minute)
            if this_minute > self.per_minute or self.used_today > self.per_day:
                fault = "over the limit"
            elif self.script:
                fault = self.script.pop(0)
            else:
                drawn = (name for name, p in self.faults.items() if self._random.random() < p)
                fault = next(drawn, None)
            self.served_faults.update([fault] if fault else [])
            return self._reply(parts.path, asked, fault)

    def _reply(self, path, asked, fault):
        echo = {"fault": {"faultstring": f"Quota limit exceeded. Identifier : {self.key}"}}
        if fault in ("over the limit", "429", "400", "500", "503"):
            headers = {"Retry-After": self.retry_after} if self.retry_after else {}
            return (int(fault) if fault.isdigit() else 429), echo, headers
        if fault == "tomorrow":
            return 429, echo, {"Retry-After": "86400"}
        if fault in ("outage", "garbage"):
            return None if fault == "outage" else (200, b"<html>Bad gateway", {})
        if month := re.fullmatch(r"/svc/archive/v1/(\d+)/([1-9]\d?)\.json", path):
            start = f"{month[1]}-{int(month[2]):02}"
            shown = self.matching([], f"{start}-01", f"{start}-31")
            hits = len(shown)
            if start in self.unpublished:
                return 403, b"<Error><Code>AccessDenied</Code></Error>", {}
            if fault == "short":
                shown = shown[: hits // 6]
        elif path == "/svc/search/v2/articlesearch.json":
            page, query = int(asked["page"]), asked.get("q", "")
            alternatives = _FILTER.fullmatch(asked.get("fq", ""))
            if page > 99 or ("fq" in asked and not alternatives) or query.count('"') > 2:
                return 400, {"errors": ["Bad request"]}, {}
            if not (query or alternatives or self.counts_output):
                return 400, {"errors": ["Bad request"]}, {}
            phrases = re.findall(r'"([^"]+)"', alternatives[1] if alternatives else query)
            found = self.matching(
                phrases, *(date.fromisoformat(asked[name]) for name in ("begin_date", "end_date"))
            )
            if alternatives and found and found[0]["pub_date"] < self.bodies_from:
                found = [
                    record
                    for record in found
                    if record["pub_date"] >= self.bodies_from
                    or any(_words(p) in _words(record["headline"]["main"]) for p in phrases)
                ]
            found = {"oldest": found, "newest": found[::-1]}[asked["sort"]]
            shown, hits = found[10 * page : 10 * page + 10], min(len(found), 10_000)
        else:
            return 404, {}, {}
        if fault in ("null", "nothing"):
            shown, hits = None, hits * (fault == "null")
        if self.old_shape:
            return 200, {"response": {"docs": shown or [], "meta": {"hits": hits}}}, {}
        return 200, {"response": {"docs": shown or None, "metadata": {"hits": hits}}}, {}


@contextmanager
def standing_in():
    nyt = Nyt()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            reply = nyt.answer(self.path)
            nyt.before_reply()
            if not reply:
                self.close_connection = True
                return
            status, body, headers = reply
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64  # a source's queries all connect at once

    with Server(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that a test has killed
        nyt.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield nyt
        finally:
            server.shutdown()


@pytest.fixture
def nyt(monkeypatch):
    """A stand-in with a key of its own, which is in the environment."""
    with standing_in() as stand_in:
        monkeypatch.setenv("NYT_API_KEY", stand_in.key)
        yield stand_in


@pytest.fixture
def other_nyt(nyt):
    """A second stand-in that takes the same key, for a second source."""
    with standing_in() as stand_in:
        stand_in.key = nyt.key
        yield stand_in


@pytest.fixture
def hasty(monkeypatch):
    """Retries in this process do not wait."""
    monkeypatch.setattr("newstide.crawl.api_client._LONGEST_BACKOFF", 0.001)
