"""Programs that the tests start, and stop."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, suppress

import pytest
from typer.testing import CliRunner


def unavailable(reason):
    """Skip the test, except in CI, where it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program):
    """The path of a program that the test needs."""
    if not (path := shutil.which(program)):
        unavailable(f"{program} is not installed")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, port=None, **options):
    """Start a process in its own group, wait for its port, and end the whole group afterwards."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        if port:
            wait_until(lambda: process.poll() is not None or listens(port), command[0])
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


NEWSTIDE = [sys.executable, "-m", "newstide"]


def newstide(*arguments, ok=True, **options):
    """Run the command as a user would, and check how it ends."""
    result = subprocess.run(
        [*NEWSTIDE, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert (result.returncode == 0) == ok, result.stderr
    return result


def in_process(*arguments, cwd="."):
    """Run a command that must succeed, without the seconds that a new process takes to load."""
    from newstide.cli.app import app
    from newstide.cli.terminal import Messages

    log = logging.getLogger("newstide")
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(messages := Messages())
    try:
        with chdir(cwd):
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    finally:
        log.removeHandler(messages)
        log.setLevel(level)
    assert result.exit_code == 0, result.stderr
    return result
