"""S3 and AWS Batch on loopback: a real SeaweedFS, and moto with jobs that really run."""

import os
import re
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest

from support.processes import free_port, require, running, wait_until

KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
_WEED_PORTS = [
    f"-{service}.port{kind}"
    for service in ("master", "volume", "filer", "s3", "admin")
    for kind in ("", ".grpc")
]


def client(service, endpoint, **keys):
    import boto3
    from botocore.config import Config

    config = Config(request_checksum_calculation="when_required", retries={"max_attempts": 0})
    return boto3.client(service, endpoint_url=endpoint, config=config, **keys)


def weed_on_loopback(folder, port):
    """Options that keep `weed mini` to this folder and to free loopback ports."""
    ports = set()
    while len(ports - {port}) < len(_WEED_PORTS):
        ports.add(free_port())
    return [
        *(f"{name}={free}" for name, free in zip(_WEED_PORTS, ports - {port}, strict=True)),
        *(f"-s3.port={port}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
    ]


@contextmanager
def seaweedfs(folder, port):
    """Started again on the same folder and port, it has the same objects."""
    from botocore.exceptions import BotoCoreError, ClientError

    folder.mkdir(exist_ok=True)
    unused = ["-master.telemetry=false", "-webdav=false", "-admin.ui=false", "-s3.port.iceberg=0"]
    command = [require("weed"), "mini", *unused, *weed_on_loopback(folder, port)]
    s3 = client("s3", f"http://127.0.0.1:{port}")

    def takes_writes():
        with suppress(BotoCoreError, ClientError):
            if "tests" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
                s3.create_bucket(Bucket="tests")
            return s3.put_object(Bucket="tests", Key="ready", Body=b"ready")

    with running(command, folder / "log", port, cwd=folder, env=os.environ | KEYS) as process:
        try:
            wait_until(takes_writes, "SeaweedFS")
            yield process
        finally:
            # It has no option for where these go, and leaves them behind when it is killed.
            for name in re.findall(r"socket (/tmp/seaweedfs-\S+)", (folder / "log").read_text()):
                Path(name).unlink(missing_ok=True)


@dataclass
class Prefix:
    """A place in the bucket `tests`, seen without newstide's code."""

    endpoint: str
    name: str

    def __post_init__(self):
        self.s3 = client("s3", self.endpoint)
        self.url = f"s3://tests/{self.name}"

    def at(self, name):
        return {"Bucket": "tests", "Key": f"{self.name}/{name}"}

    def listing(self):
        pages = self.s3.get_paginator("list_objects_v2").paginate(
            Bucket="tests", Prefix=f"{self.name}/"
        )
        entries = [entry for page in pages for entry in page.get("Contents", [])]
        return {entry["Key"].removeprefix(f"{self.name}/"): entry["ETag"] for entry in entries}

    def read(self, name):
        return self.s3.get_object(**self.at(name))["Body"].read()

    def write(self, name, content):
        self.s3.put_object(**self.at(name), Body=content)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs"), port := free_port()):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def s3(s3_server, monkeypatch):
    """An empty prefix, on the server that newstide uses here and in any process started."""
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3_server)
    return Prefix(s3_server, uuid4().hex)


@pytest.fixture(scope="session")
def batch_server(s3_server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("batch"), free_port()
    command = [sys.executable, "-P", Path(__file__).with_name("batch_server.py"), port, s3_server]
    with running(command, folder / "log", port, cwd=folder):
        yield f"http://127.0.0.1:{port}"


@dataclass
class Queue:
    """A Batch queue of one test's own."""

    endpoint: str
    name: str

    def plan(self, *fates, **faults):
        """What becomes of the next jobs; see batch_server.py."""
        self._control({"fates": fates, **faults})

    def jobs(self):
        """Each job's description, with the `request` that submitted it."""
        return self._control({})

    def wait_for(self, status):
        return wait_until(lambda: [job for job in self.jobs() if job["status"] == status], status)

    def _control(self, orders):
        import httpx

        url = f"{self.endpoint}/control/{self.name}"
        return httpx.post(url, json=orders, timeout=120).raise_for_status().json()


@pytest.fixture
def queue(batch_server, s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", batch_server)
    queue = Queue(batch_server, f"queue-{uuid4().hex[:8]}")
    queue.plan()
    return queue
