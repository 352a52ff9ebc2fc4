"""A real mongod on loopback."""

from contextlib import contextmanager
from uuid import uuid4

import pytest

from support.processes import free_port, require, running


@contextmanager
def mongod(folder, port, *options):
    """Yields the process. Started again on the same folder, it has the same data."""
    (folder / "db").mkdir(parents=True, exist_ok=True)
    command = [require("mongod"), "--dbpath", folder / "db", "--bind_ip", "127.0.0.1"]
    small = ["--nounixsocket", "--wiredTigerCacheSizeGB", "0.25"]
    with running([*command, "--port", port, *small, *options], folder / "log", port) as process:
        yield process


@pytest.fixture(scope="session")
def mongo_server(tmp_path_factory):
    """The URL of one server for all tests, without a database."""
    with mongod(tmp_path_factory.mktemp("mongo"), port := free_port()):
        yield f"mongodb://127.0.0.1:{port}"


@pytest.fixture
def mongo_url(mongo_server):
    """The URL of a database that no other test uses."""
    return f"{mongo_server}/test_{uuid4().hex[:12]}"
