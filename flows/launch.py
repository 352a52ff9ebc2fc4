"""Run a flow in this process, on the configured Prefect server or else a temporary one."""

import atexit
import gc
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Any

from newstide.errors import NewstideError
from newstide.flows.server import PRIVATE, LocalServer

# newstide prints a failure's cause itself. The server still gets the whole log.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
# A run needs these later. Importing them now uses time that is spent waiting for the server.
_LOADED_WHILE_WAITING = (
    "fastapi.encoders",
    "prefect.flow_engine",
    "prefect.task_engine",
    "newstide.numeric.compiler",
)
_MAY_FIT = ("run", "fit")


def launch(name: str, **parameters: Any) -> Any:
    """Run the flow `name` of the module `name`."""
    configure_prefect()
    # Started at once, to load beside this process. It is stopped if a profile names a server.
    named = os.environ.get("PREFECT_API_URL")
    server = None if named else _living_server()
    with _without_collection():
        from prefect.settings import get_current_settings, temporary_settings

        settings = get_current_settings()
        if server and settings.api.url:
            server.stop()
        elif server:
            server.allow()
        flow = getattr(import_module(f"newstide.flows.{name}"), name)
        for module in _LOADED_WHILE_WAITING:
            import_module(module)
    let_ctrl_c_interrupt()
    if not server or settings.api.url:
        # Prefect has not seen a variable that was set after its import, as in a notebook.
        configured: dict[Any, Any] = {"api.url": settings.api.url or named}
        with temporary_settings(configured):
            _check_server()
            return flow(**parameters)
    if name in _MAY_FIT:
        _load_languages(server)
    # Each of these spares a question whose answer is known.
    flow = flow.with_options(
        persist_result=False, result_storage=settings.results.local_storage_path
    )
    temporary: dict[Any, Any] = {
        "client.server_version_check_enabled": False,
        "client.csrf_support_enabled": settings.server.api.csrf_protection_enabled,
        "api.url": server.url(),
    }
    with temporary_settings(temporary):
        return flow(**parameters)


def _load_languages(server: LocalServer) -> None:
    """Load a fit's word lists while the server starts, and then its detector on the freed core."""
    from newstide.text.detection import load_detector
    from newstide.text.languages import load_lexicon, lower_case_english

    load_lexicon()
    lower_case_english()
    server.url()
    Thread(target=load_detector, name="newstide-detector", daemon=True).start()


def configure_prefect() -> None:
    """Call this before Prefect is imported."""
    os.environ.update(PRIVATE)
    for variable, value in _QUIET.items():
        os.environ.setdefault(variable, value)


def let_ctrl_c_interrupt() -> None:
    """Importing Polars makes a waiting system call ignore Ctrl-C. Call this afterwards."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def _living_server() -> LocalServer:
    if not _temporary_server().is_alive:
        _temporary_server.cache_clear()
    return _temporary_server()


@cache
def _temporary_server() -> LocalServer:
    """One serves all the flows that this process runs."""
    server = LocalServer()
    # Registered before Prefect's own handlers, so it runs after they have sent their last logs.
    atexit.register(server.stop)
    return server


@contextmanager
def _without_collection() -> Iterator[None]:
    """Imports make many lasting objects, which no collection need look at, now or at exit."""
    was_on, first = gc.isenabled(), not gc.get_freeze_count()
    gc.disable()
    try:
        yield
    finally:
        if first:
            gc.freeze()
        if was_on:
            gc.enable()


def _check_server() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise NewstideError(
                "The Prefect server that PREFECT_API_URL or your Prefect profile names does "
                "not answer. Start it, or unset that to use a temporary server."
            )
