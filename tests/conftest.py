"""Settings that keep every test on this machine, and the fixtures that many tests share."""

import gc
import os
import re
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

gc.set_threshold(100_000)  # Prefect's many lasting objects make each collection slow
_HOME = tempfile.TemporaryDirectory(prefix="newstide-tests-")

for _name in [
    name for name in os.environ if name.startswith(("PREFECT_", "AWS_", "NYT_", "MEDIACLOUD_"))
]:
    del os.environ[_name]
# Without bytecode, each command that a test starts would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ.update(
    # These libraries' idle threads spin, on cores that other workers need. Ours do not.
    OPENBLAS_NUM_THREADS="1",
    POLARS_MAX_THREADS="1",
    NUMBA_NUM_THREADS="2",
    PATH=f"{os.environ['PATH']}{os.pathsep}{Path(__file__).parents[1] / '.tools' / 'bin'}",
    XDG_STATE_HOME=f"{_HOME.name}/state",
    PREFECT_HOME=f"{_HOME.name}/prefect",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS="0.1",
    DO_NOT_TRACK="1",
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = [
    "support.prefect",
    "support.browser",
    "support.mongo",
    "support.aws",
    "support.nyt",
    "support.wordpress",
    "support.mediacloud",
    "support.embedding",
]


_SERVERS = {
    "prefect_server",
    "browser",
    "mongo_server",
    "s3_server",
    "batch_server",
    "nyt",
    "site",
    "blog",
    "mediacloud",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is `quick` unless it needs a server or a browser, or is marked otherwise."""
    for item in items:
        # The stores' contract tests pick their server by a parameter.
        stores = {"mongodb", "s3"} & set(re.findall(r"\w+", item.name.partition("[")[2]))
        if stores or _SERVERS & set(item.fixturenames):
            item.add_marker("server")
        if not {"server", "slow", "large"} & {marker.name for marker in item.iter_markers()}:
            item.add_marker("quick")


def pytest_collection_finish():
    """Loading Prefect replaces the root logger's handlers, which in a test includes caplog's."""
    from prefect import flow  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def _languages_detected_once():
    """Made-up texts have no function words, so every fit hands the same ones to the detector."""
    import py3langid

    with patch.object(py3langid, "classify", cache(py3langid.classify)):
        yield


@pytest.fixture(scope="session")
def _built_once(tmp_path_factory):
    from support.corpus import news
    from support.studies import build_study

    return build_study(tmp_path_factory.mktemp("built") / "study", news()).folder


@pytest.fixture
def built(_built_once, tmp_path):
    """A copy of a finished study of `news()`, with a topic for each theme."""
    from newstide import Study

    return Study(shutil.copytree(_built_once, tmp_path / "study"))
