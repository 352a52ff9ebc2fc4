"""One real Prefect server for all tests."""

import os
import sys

import pytest

from support.processes import free_port, running

# Prefect reads its address when it is first imported, which may be before the server is up.
PORT = free_port()
URL = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{PORT}/api"


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """Every test that runs a flow, in this process or another, needs this. Gives the API's URL."""
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui"]
    address = ["--host", "127.0.0.1", "--port", PORT]
    with running([*command, *address], tmp_path_factory.mktemp("prefect") / "log", PORT):
        yield URL
