"""Debian's Firefox and WebKit, which Playwright cannot drive: it needs its own builds of them.

Firefox speaks WebDriver BiDi by itself, and WebKit has a WebDriver server. Each function yields a
`Window`.
"""

import json
import os
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import httpx
from websockets.sync.client import connect

from support.processes import free_port, require, running

WIDTH, HEIGHT = 1280, 900
_PATIENCE = 120  # seconds
_NOWHERE = "127.0.0.1:9"  # a proxy that refuses whatever a browser still asks for by itself
_QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.failover_direct": False,
    "network.proxy.type": 1,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 9 for scheme in ("http", "ssl")},
}


@dataclass(frozen=True)
class Window:
    goto: Callable[[str], object]
    evaluate: Callable[[str], object]  # awaits a script's value, which JSON must be able to hold


def _as_json(script):
    return f"Promise.resolve({script}).then((value) => JSON.stringify(value ?? null))"


def _environment(home, **more):
    folders = {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CACHE", "CONFIG", "DATA")}
    return {**os.environ, "HOME": str(home), **folders, **more}


@contextmanager
def firefox(home):
    program, port, numbers = require("firefox-esr"), free_port(), count()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _QUIET_FIREFOX.items())
    (home / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", home]
    environment = _environment(home, MOZ_CRASHREPORTER_DISABLE="1")
    with (
        running([*command, "--remote-debugging-port", port], home / "log", port, env=environment),
        connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=_PATIENCE) as socket,
    ):

        def call(method, **params):
            socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
            reply = json.loads(socket.recv(_PATIENCE))  # nothing subscribes to events
            assert reply["type"] == "success", reply
            return reply["result"]

        def evaluate(script):
            options = {"target": {"context": tab}, "awaitPromise": True}
            reply = call("script.evaluate", expression=_as_json(script), **options)
            assert reply["type"] == "success", reply
            return json.loads(reply["result"]["value"])

        call("session.new", capabilities={})
        tab = call("browsingContext.create", type="tab")["context"]
        call(
            "browsingContext.setViewport", context=tab, viewport={"width": WIDTH, "height": HEIGHT}
        )
        yield Window(
            lambda url: call("browsingContext.navigate", context=tab, url=url, wait="complete"),
            evaluate,
        )


@contextmanager
def webkit(home):
    port, screen = free_port(), f"--server-args=-screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp"
    driver = [require("WebKitWebDriver"), "--host=127.0.0.1", f"--port={port}"]
    command = [require("xvfb-run"), "--auto-servernum", screen, *driver]
    environment = _environment(
        home, TMPDIR=str(home), NO_AT_BRIDGE="1", WEBKIT_DISABLE_COMPOSITING_MODE="1"
    )
    with (
        running(command, home / "log", port, env=environment),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=_PATIENCE, trust_env=False
        ) as web,
    ):

        def call(path, **body):
            reply = web.post(path, json=body)
            assert reply.is_success, reply.text
            return reply.json()["value"]

        def evaluate(script):
            body = f"return {_as_json(script)}"
            return json.loads(call(f"{session}/execute/sync", script=body, args=[]))

        wanted = {
            "proxy": {"proxyType": "manual", "httpProxy": _NOWHERE, "sslProxy": _NOWHERE},
            "timeouts": {"script": 1000 * _PATIENCE},
        }
        session = f"/session/{call('/session', capabilities={'alwaysMatch': wanted})['sessionId']}"
        call(f"{session}/window/rect", width=WIDTH, height=HEIGHT)
        yield Window(lambda url: call(f"{session}/url", url=url), evaluate)
