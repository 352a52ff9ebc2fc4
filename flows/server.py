"""A Prefect server on loopback that cannot outlive the process which started it.

Prefect's own temporary server is left running when its parent is killed, and begins to load only
after its parent has. This one loads at the same time, and ends when its standard input closes.
"""

import gc
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import AsyncExitStack, suppress
from tempfile import TemporaryFile
from typing import Any

from newstide.errors import NewstideError

# Prefect reads these as it is imported.
PRIVATE = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}
# A temporary server only records runs. Each of these would delay its start.
_TEMPORARY = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "orphans",  # which leaves out "events"
    "PREFECT_SERVER_UI_ENABLED": "false",
}
_SECONDS_TO_STOP = 3


class LocalServer:
    """With a `port`, it has the UI and the scheduler. It touches no database until `allow`."""

    def __init__(self, port: int | None = None) -> None:
        self._url: str | None = None
        self._errors = TemporaryFile()  # noqa: SIM115 - closed by `stop`
        settings = {"PREFECT_SERVER_UI_API_URL": "/api"} if port else _TEMPORARY
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(port or 0)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            env=os.environ | PRIVATE | settings,
            # Ctrl-C must not reach it before it has recorded how the run ended.
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def allow(self) -> None:
        """Let it open Prefect's database, as soon as it has loaded."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")

    def url(self) -> str:
        """The API's address, once it answers."""
        assert self._process.stdout
        if not self._url:
            if not (port := self._process.stdout.readline().strip()):
                self._errors.seek(0)
                *_, last = ["", *self._errors.read().decode(errors="replace").strip().splitlines()]
                raise NewstideError(
                    f"Prefect's server did not start: {last}. If its database is at fault, set "
                    "PREFECT_HOME to a new folder; the study keeps nothing there."
                )
            self._url = f"http://127.0.0.1:{int(port)}/api"
        return self._url

    def stop(self) -> None:
        if not self._url:
            self._process.kill()
        with self._process, self._errors:  # closes its input, and waits for it
            pass


def _serve(port: int) -> None:
    allowed, orphaned, serving = threading.Event(), threading.Event(), threading.Event()
    reply = os.dup(1)
    os.dup2(2, 1)

    def watch_parent() -> None:
        while os.read(0, 1):
            allowed.set()
        orphaned.set()
        time.sleep(_SECONDS_TO_STOP if serving.is_set() else 0)
        os._exit(0)

    threading.Thread(target=watch_parent, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or replies wait 40 ms each
    gc.disable()  # loading makes a million objects and next to no garbage

    import asyncio

    import prefect
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app  # not public, so Prefect's version is capped
    from prefect.settings import get_current_settings, temporary_settings

    from newstide.flows.database import prepare_database

    settings, app = get_current_settings(), create_app(ephemeral=not port)
    # The app's start and end are run here, since uvicorn would add two sleeps to every command.
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error"))
    allowed.wait()

    async def run() -> None:
        settings.home.mkdir(parents=True, exist_ok=True)
        async with AsyncExitStack() as started:
            with FileLock(settings.home / "newstide.lock"):  # two must not migrate at once
                url = settings.server.database.connection_url
                if url and prepare_database(url.get_secret_value(), prefect.__version__):
                    unmigrated: dict[Any, Any] = {"server.database.migrate_on_start": False}
                    started.enter_context(temporary_settings(unmigrated))
                await started.enter_async_context(app.router.lifespan_context(app))
            answering = asyncio.create_task(server.serve([listener]))
            answering.add_done_callback(lambda _: orphaned.set())
            gc.freeze()
            gc.enable()
            serving.set()
            os.write(reply, b"%d\n" % listener.getsockname()[1])
            await asyncio.to_thread(orphaned.wait)
        os._exit(0)  # nothing is left to save, and unloading takes a second

    asyncio.run(run())


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
