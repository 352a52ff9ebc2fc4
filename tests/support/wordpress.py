"""A loopback stand-in for a WordPress site, and a real one for the large trial."""

import getpass
import json
import math
import random
import subprocess
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from support.corpus import THEMES, text_about
from support.pages import FETCH_SETTINGS, Reply, serving_pages
from support.processes import free_port, require, running, unavailable

DEBIAN_WORDPRESS = Path("/usr/share/wordpress")


def wordpress_source(url, more=""):
    return f'[[sources]]\nkind = "wordpress"\nurl = "{url}"\n{more}\n'


class Blog:
    """`faults` gives each kind's chance; `script` names the next pages' faults, or None."""

    def __init__(self, server):
        self.server, self.url = server, server.url("")
        self.posts, self.asked, self.terms = {}, [], {"categories": {}, "tags": {}}
        self.root, self.links_root, self.counts, self.closed = "/wp-json/", True, True, {}
        self.faults, self.script, self.served_faults = {}, [], Counter()
        self.largest_page = 100  # that it has the memory for
        self.withheld, self.before_page = set(), lambda page: None
        self._random, self._rng, self._last_id = random.Random(0), np.random.default_rng(0), 0
        server.default = self._answer

    def settings(self, more=""):
        return wordpress_source(self.url, more) + FETCH_SETTINGS

    def add(self, day, html=None, time="12:00:00", categories=(), tags=(), **fields):
        self._last_id = id_ = self._last_id + 1
        theme = list(THEMES)[id_ % len(THEMES)]
        self.posts[id_] = {
            "id": id_,
            "date": f"{day}T{time}",
            "modified": f"{day}T{time}",
            "link": f"{self.url}/story-{id_}/",
            "title": {"rendered": f"Story {id_}"},
            "content": {"rendered": html or f"<p>{text_about(theme, self._rng)}</p>"},
            "excerpt": {"rendered": ""},
            "categories": [self._term("categories", name) for name in categories],
            "tags": [self._term("tags", name) for name in tags],
        } | fields
        return id_

    def edit(self, id_, **fields):
        self.posts[id_] |= fields | {"modified": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"}

    def _term(self, taxonomy, name):
        return self.terms[taxonomy].setdefault(name, len(self.terms[taxonomy]) + 1)

    def _answer(self, request):
        path, asked = urlsplit(request.path).path, dict(parse_qsl(urlsplit(request.path).query))
        route = asked.pop("rest_route", None)
        if self.root == "/wp-json/" and path.startswith(self.root):
            route = path.removeprefix("/wp-json")
        if route is None:
            link = {"Link": f'<{self.url}{self.root}>; rel="https://api.w.org/"'}
            return Reply(
                "<p>Home</p>", 200 if path == "/" else 404, link if self.links_root else {}
            )
        self.asked.append(asked | {"route": (route := route.removeprefix("/wp/v2/"))})
        if status := self.closed.get(route):
            return Reply('{"code": "rest_forbidden"}', status)
        if route in self.terms:
            wanted = set(map(int, asked["include"].split(",")))
            terms = self.terms[route].items()
            return json.dumps(
                [{"id": i, "name": n, "slug": n.lower()} for n, i in terms if i in wanted]
            )
        return self._list_posts(asked)

    def _list_posts(self, asked):
        size, page, fault = int(asked["per_page"]), int(asked.get("page", 1)), None
        if size > 1:
            self.before_page(page)
            drawn = (name for name, p in self.faults.items() if self._random.random() < p)
            fault = self.script.pop(0) if self.script else next(drawn, None)
            self.served_faults.update([fault] if fault else [])
        fault = "500" if size > self.largest_page and "content" in asked["_fields"] else fault
        if fault in ("500", "429", "tomorrow"):
            headers = {"Retry-After": 86_400} if fault == "tomorrow" else {}
            return Reply("", 500 if fault == "500" else 429, headers)
        found = [
            post
            for post in self.posts.values()
            if asked.get("after", "") < post["date"] < asked.get("before", "9")
            and post["modified"] > asked.get("modified_after", "")
            and all(
                word in f"{post['title']['rendered']} {post['content']['rendered']}".lower()
                for word in asked.get("search", "").lower().split()
            )
        ]
        found.sort(
            key=lambda p: p[asked.get("orderby", "date")], reverse=asked.get("order") != "asc"
        )
        pages = math.ceil(len(found) / size)
        if found and page > pages:
            return Reply('{"code": "rest_post_invalid_page_number"}', 400)
        page = 1 if fault == "first page" else page
        shown = [p for p in found[size * (page - 1) : size * page] if p["id"] not in self.withheld]
        fields = asked["_fields"].split(",")
        body = json.dumps([{name: post[name] for name in fields} for post in shown])
        body = {
            "empty": "[]",
            "cut": body[:-20],
            "warning": f"<br />\n<b>Warning</b>: x[0] is unset<br />\n{body}<!-- cached -->",
        }.get(fault, body)
        headers = {"X-WP-Total": len(found), "X-WP-TotalPages": pages} if self.counts else {}
        return Reply(body, 200, headers | {"Content-Type": "application/json"})


@pytest.fixture
def blog(monkeypatch):
    monkeypatch.setattr("newstide.fetch.polite._FIRST_RETRY_SECONDS", 0.001)
    with serving_pages() as server:
        yield Blog(server)


# Debian's wp-config.php reads /etc, so this stands in its place. Nothing may leave the machine.
_CONFIG = """<?php
define('ABSPATH', '%(code)s/');
define('WP_CONTENT_DIR', __DIR__ . '/content');
define('WP_HOME', '%(url)s');
define('WP_SITEURL', '%(url)s');
define('DB_HOST', '127.0.0.1:%(port)s');
define('DB_NAME', 'news');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('DISABLE_WP_CRON', true);
define('WP_DEFAULT_THEME', 'plain');
function wp_mail() { return true; }
$wp_filter = ['pre_http_request' => [10 => [
    ['function' => fn() => new WP_Error('offline', 'offline'), 'accepted_args' => 0]]]];
$table_prefix = 'wp_';
require ABSPATH . 'wp-settings.php';
"""
_FRONT = """<?php
define('WP_USE_THEMES', true);
require __DIR__ . '/config.php';
wp();
require ABSPATH . 'wp-includes/template-loader.php';
"""
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('The Courier', 'editor', 'editor@courier.example', true);
wp_delete_post(1, true);
update_option('timezone_string', 'America/Chicago');
"""


class RealWordPress:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def run(self, php, given=None, installing=False):
        """Run PHP inside WordPress, with `given` as $given, and return the JSON that it prints."""
        script = self.folder / "script.php"
        script.write_text(
            f"<?php define('WP_INSTALLING', {json.dumps(installing)});\n"
            "require __DIR__ . '/config.php';\n"
            f"$given = json_decode(file_get_contents('php://stdin'), true);\n{php}"
        )
        ended = subprocess.run(
            ["php", script], input=json.dumps(given), capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return json.loads(ended.stdout or "null")


@contextmanager
def real_wordpress(folder):
    """Debian's WordPress on PHP's own server, with a MariaDB of its own."""
    if not DEBIAN_WORDPRESS.exists():
        unavailable("WordPress is not installed")
    (theme := folder / "content/themes/plain").mkdir(parents=True)
    (theme / "style.css").write_text("/* Theme Name: Plain */")
    (theme / "index.php").write_text("<html><head><?php wp_head(); ?></head></html>")
    database_port, port = free_port(), free_port()
    site = RealWordPress(folder, f"http://127.0.0.1:{port}")
    values = {"code": DEBIAN_WORDPRESS, "url": site.url, "port": database_port}
    (folder / "config.php").write_text(_CONFIG % values)
    (folder / "index.php").write_text(_FRONT)
    (folder / "start.sql").write_text("CREATE DATABASE news;")
    own = ["--no-defaults", f"--datadir={folder / 'db'}", f"--user={getpass.getuser()}"]
    install = [require("mariadb-install-db"), *own, "--auth-root-authentication-method=normal"]
    subprocess.run(install, check=True, capture_output=True)
    database = [
        *(require("mariadbd"), *own, "--bind-address=127.0.0.1", f"--port={database_port}"),
        *("--socket=socket", f"--init-file={folder / 'start.sql'}"),
        "--innodb-flush-log-at-trx-commit=0",
    ]
    php = [require("php"), "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "-t", folder]
    with running(database, folder / "database.log", database_port):
        site.run(_INSTALL, installing=True)
        with running([*php, folder / "index.php"], folder / "php.log", port):
            yield site
