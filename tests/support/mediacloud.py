"""A loopback stand-in for Media Cloud's search, written from its server's source."""

import json
import random
import re
from collections import Counter
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import numpy as np
import pytest

from support.corpus import THEMES, text_about
from support.pages import FETCH_SETTINGS, Reply, article_page, serving_pages

OUTLETS = {1: "courier.example", 2: "ledger.example", 3: "thecourier.example"}
COLLECTIONS = {50: ("Coast - Local", [1, 2]), 51: ("Coast - Local Radio", [3])}
_ERRORS = {
    "429": (429, {"note": "rate limited", "temporary": True}),
    "unavailable": (400, {"note": "Search service is currently unavailable.", "temporary": True}),
    "spent": (400, {"note": "You have used up your quota for onlinenews - 4000 hits per week"}),
    "bad": (400, {"note": "parse error"}),
}


class MediaCloudServer:
    """`faults` gives each kind's chance; `script` names the next replies' faults, or None."""

    def __init__(self, server):
        self.server, self.key = server, f"key{uuid4().hex}"
        self.stories, self.asked, self.unlisted = [], [], set()
        self.faults, self.script, self.served_faults = {}, [], Counter()
        self._random, self._rng = random.Random(0), np.random.default_rng(0)
        server.default = self._answer

    def source(self, more="collections = [50]"):
        return (
            f'[[sources]]\nkind = "mediacloud"\napi_url = "{self.server.url("")}"\n'
            f"per_minute = 600_000\n{more}\n"
        )

    def settings(self, more="collections = [50]"):
        return self.source(more) + FETCH_SETTINGS

    def add(self, day, words="", outlet=1, url=None):
        number = len(self.stories)
        text = f"{text_about(list(THEMES)[number % len(THEMES)], self._rng, 120)} {words}".strip()
        path = f"/{day}/story-{number}"
        self.server.pages[path] = lambda _: article_page(text, f"Story {number}", day)
        story = {
            "id": f"{number:064x}",
            "title": f"Story {number}",
            "url": url or self.server.url(path),
            "publish_date": str(day),
            "media_name": OUTLETS[outlet],
        }
        self.stories.append((self._random.random(), outlet, text.lower(), story))
        return story["url"]

    def _answer(self, request):
        path, asked = urlsplit(request.path).path, dict(parse_qsl(urlsplit(request.path).query))
        if not path.startswith("/api/"):
            return Reply(status=404)
        self.asked.append(asked | {"path": path})
        if request.headers.get("Authorization") != f"Token {self.key}":
            return Reply('{"detail": "Invalid token."}', 401)
        drawn = (name for name, p in self.faults.items() if self._random.random() < p)
        fault = self.script.pop(0) if self.script else next(drawn, None)
        self.served_faults.update([fault] if fault else [])
        if fault in _ERRORS:
            return Reply(json.dumps({"status": "error"} | _ERRORS[fault][1]), _ERRORS[fault][0])
        if fault in ("502", "garbage"):
            return Reply("<h1>Bad gateway</h1>", 502 if fault == "502" else 200)
        if path.startswith("/api/sources/"):
            names = (
                OUTLETS
                if "/sources/sources/" in path
                else {i: c[0] for i, c in COLLECTIONS.items()}
            )
            found = [
                {"id": i, "name": n} for i, n in names.items() if asked["name"].lower() in n.lower()
            ]
            return json.dumps({"count": len(found), "results": found})
        if not asked.keys() & {"ss", "cs"}:
            return Reply('{"status": "error", "note": "ss or cs is required"}', 422)
        return json.dumps(self._search(path.removeprefix("/api/search/"), asked, fault))

    def _search(self, route, asked, fault):
        ss, cs = ([int(i) for i in asked.get(n, "").split(",") if i] for n in ("ss", "cs"))
        outlets = {*ss, *(outlet for id_ in cs for outlet in COLLECTIONS[id_][1])}
        phrases = re.findall(r'"([^"]+)"', asked["q"].lower()) or [""]
        published = [
            (indexed, any(phrase in text for phrase in phrases), story)
            for indexed, outlet, text, story in self.stories
            if outlet in outlets and asked["start"] <= story["publish_date"] <= asked["end"]
        ]
        if route == "count-over-time":
            totals = Counter(story["publish_date"] for *_, story in published)
            hits = Counter(story["publish_date"] for _, is_hit, story in published if is_hit)
            counts = [{"date": d, "count": hits[d], "total_count": n} for d, n in totals.items()]
            return {"count_over_time": {"counts": counts}}
        after, size = float(asked.get("pagination_token", -1)), int(asked["page_size"])
        shown = sorted(
            (indexed, story)
            for indexed, is_hit, story in published
            if is_hit and indexed > after and story["url"] not in self.unlisted
        )[:size]
        token = repr(shown[-1][0]) if len(shown) == size and fault != "early end" else None
        return {"stories": [story for _, story in shown], "pagination_token": token}


@pytest.fixture
def mediacloud(monkeypatch, hasty):
    """Its key is in the environment, and a page holds 20 stories."""
    monkeypatch.setattr("newstide.crawl.sources.mediacloud.PAGE_SIZE", 20)
    monkeypatch.setattr("newstide.crawl.sources.mediacloud._WINDOW", 70)
    with serving_pages() as server:
        monkeypatch.setenv("MEDIACLOUD_API_KEY", (stand_in := MediaCloudServer(server)).key)
        yield stand_in
