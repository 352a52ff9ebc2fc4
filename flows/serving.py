"""One machine that keeps a study fresh: the deployments of prefect.yaml, with no work pool."""

import asyncio
import hashlib
import logging
import os
import re
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from newstide.crawl.polling import polled_sources
from newstide.errors import NewstideError
from newstide.flows.launch import let_ctrl_c_interrupt
from newstide.flows.server import PRIVATE, LocalServer
from newstide.layout import ROOT
from newstide.workspace.folder import Workspace

if TYPE_CHECKING:
    from prefect.deployments.runner import RunnerDeployment

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 10  # for runs whose process has been killed


def serve(workspace: Workspace, port: int) -> None:
    """Returns when it is interrupted or terminated."""
    _refuse_running_loop()
    _check_port(port)
    address = f"http://127.0.0.1:{port}"
    os.environ.update(PRIVATE)
    server = LocalServer(port)
    try:
        server.allow()
        polls = bool(polled_sources(workspace.settings))
        deployments = study_deployments(workspace.folder, polls)
        let_ctrl_c_interrupt()
        server.url()
        with _reporting_to(address), suppress(KeyboardInterrupt):
            asyncio.run(_run(workspace, deployments, polls, address))
    finally:
        server.stop()


@contextmanager
def _reporting_to(address: str) -> Iterator[None]:
    """Prefect reads the environment once, and a Python program may run flows before or after."""
    from prefect.settings import temporary_settings

    settings: dict[Any, Any] = {"api.url": f"{address}/api", "ui_url": address}
    with temporary_settings(settings), ExitStack() as restored:
        # The flows' processes inherit the settings, unless the environment says otherwise.
        for name in os.environ.keys() & {"PREFECT_API_URL", "PREFECT_UI_URL"}:
            restored.callback(os.environ.update, {name: os.environ.pop(name)})
        yield


async def _run(
    workspace: Workspace, deployments: list["RunnerDeployment"], polls: bool, address: str
) -> None:
    import httpx
    from prefect.client.orchestration import get_client
    from prefect.runner import Runner

    from newstide.flows.abandoned import close_all_abandoned

    # Schedules stay on while this is down, so that a refresh which was missed runs late.
    runner = Runner(name="newstide", limit=1, pause_on_shutdown=False)
    # It would say every few seconds, through hours of fetching, that the next poll has to wait.
    logging.getLogger("prefect.runner").addFilter(
        lambda line: "at capacity" not in line.getMessage()
    )
    study, ids = workspace.folder, {}
    for deployment in deployments:
        ids[deployment.flow_name] = await runner.aadd_deployment(deployment)
    await asyncio.to_thread(close_all_abandoned, study, ids.values())
    async with get_client() as client:
        for name in ["resume", "poll"] if polls else ["resume"]:
            await client.create_flow_run_from_deployment(ids[name])
    log.info(f"The Prefect UI is at {address}, and the schedules are running. Ctrl-C stops both.")
    log.info(f"Each run that has news brings the site up to date, at {workspace.page}")
    # Left to itself, the runner would wait out a run after Ctrl-C. This way it cancels it.
    handlers = ExitStack()
    if threading.current_thread() is threading.main_thread():
        usual = signal.signal(signal.SIGINT, runner.handle_sigterm)
        handlers.callback(signal.signal, signal.SIGINT, usual)
    try:
        running = asyncio.create_task(runner.start())
        while not (await asyncio.wait([running], timeout=_SECONDS_BETWEEN_CHECKS))[0]:
            with suppress(httpx.HTTPError):  # the server is busy
                await asyncio.to_thread(close_all_abandoned, study)
                polls = await _follow_settings(study, polls)
        running.result()
    finally:
        handlers.close()
        await asyncio.to_thread(close_all_abandoned, study, ids.values())


async def _follow_settings(study: Path, polls: bool) -> bool:
    """Start or stop the polls when the study gains its first such source, or loses its last."""
    with suppress(NewstideError):  # study.toml is being edited, and the next run will say so
        if polls != bool(polled_sources(Workspace(study).settings)):
            for deployment in study_deployments(study, not polls):
                if deployment.flow_name == "poll":
                    await deployment.aapply()
            return not polls
    return polls


def study_deployments(study: Path, polls: bool = True) -> list["RunnerDeployment"]:
    """Without `polls`, that flow loses its schedule, also one from an earlier `serve`."""
    import yaml
    from prefect.deployments.runner import RunnerDeployment
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    declared = yaml.safe_load((ROOT / "deployments" / "prefect.yaml").read_bytes())
    # Studies share Prefect's database, where a deployment replaces any other of its name.
    place = hashlib.sha256(bytes(study)).hexdigest()[:6]
    return [
        RunnerDeployment.from_flow(
            resolve_name(item["entrypoint"]),
            name=re.sub(r"[^\w-]+", "-", f"{study.name}-{item['name']}-{place}"),
            schedules=[
                Cron(s["cron"], timezone=s["timezone"])
                for s in item.get("schedules", [])
                if polls or not item["entrypoint"].endswith(".poll")
            ],
            parameters={"study": str(study)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for item in declared["deployments"]
    ]


def _refuse_running_loop() -> None:
    """The runner needs the main thread's loop and its signals, which a notebook's kernel has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    raise NewstideError(
        "`serve` runs until it is stopped, so it cannot share a notebook's event loop. "
        "Run `newstide serve` in a terminal."
    )


def _check_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise NewstideError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose another with "
            "--port."
        ) from None
