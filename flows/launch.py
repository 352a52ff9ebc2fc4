"""Run a flow in this process, on the configured Prefect server or else a temporary one."""

import os
from importlib import import_module
from typing import Any

# Prefect reads these as it is imported, and hands them to a temporary server.
PRIVATE = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}
# newstide prints a failure's cause itself. The server still gets the whole log.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


def launch(name: str, **parameters: Any) -> Any:
    """Run the flow `name` of the module `name`."""
    os.environ.update(PRIVATE)
    for variable, value in _QUIET.items():
        os.environ.setdefault(variable, value)

    from prefect.settings import get_current_settings, temporary_settings

    flow = getattr(import_module(f"newstide.flows.{name}"), name)
    temporary: dict[Any, Any] = {
        "server.analytics_enabled": False,
        "server.ephemeral.enabled": True,
        "server.ephemeral.startup_timeout_seconds": 180,
    }
    with temporary_settings(temporary):
        _check_server(get_current_settings().api.url)
        return flow(**parameters)


def _check_server(url: str | None) -> None:
    from prefect.client.orchestration import get_client

    from newstide.errors import NewstideError

    if url:
        with get_client(sync_client=True) as client:
            if client.api_healthcheck():
                raise NewstideError(
                    "The Prefect server that PREFECT_API_URL or your Prefect profile names does "
                    "not answer. Start it, or unset that to use a temporary server."
                )
