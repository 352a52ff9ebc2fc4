"""Share a stage's shards among the workers of a Dask cluster."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import httpx
from distributed import KilledWorker
from distributed.comm.core import CommClosedError
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import SettingsContext
from prefect.settings import Profile, get_current_settings
from prefect_dask.task_runners import DaskTaskRunner

from newstide.cloud.version import code_version
from newstide.errors import NewstideError, OutageError
from newstide.progress import report
from newstide.remote.shard_work import ShardWork
from newstide.stores.s3_artifacts import S3Artifacts

log = logging.getLogger(__name__)

WORKER_WAIT = 120  # seconds for which a cluster may have no worker


def run_shards(
    address: str,
    stage: str,
    artifacts: S3Artifacts,
    shards: Sequence[str],
    model: str | None = None,
) -> None:
    artifacts.share([*shards, *filter(None, [model])])
    work = ShardWork(code_version(), artifacts.url, uuid4().hex, model)
    with _connected(address) as cluster:
        try:
            _require_worker(cluster, address)
            step: Any = _do_shard
            # A task run reports to the Prefect server, and a temporary one cannot be reached.
            url = get_current_settings().api.url
            if url and all(cluster.run(_reaches, url).values()):
                step = task(name=f"{stage} shard", cache_policy=NO_CACHE)(_do_shard)
            with _without_server_secrets():
                futures = [cluster.submit(step, work, shard, pure=False) for shard in shards]
            _gather(cluster, address, stage, futures)
        except (OSError, CancelledError, RuntimeError) as error:
            if cluster.status == "running" and not isinstance(error, CommClosedError):
                raise
            raise OutageError(
                f"The Dask scheduler at {address} went away. Start it and run the command again: "
                "finished shards are kept."
            ) from None
        finally:
            if cluster.status == "running":
                with suppress(OSError):
                    cluster.run(work.clean_up, on_error="ignore")
    log.info(f"The Dask cluster did {len(shards):,} shards of `{stage}`.")


def _do_shard(work: ShardWork, shard: str) -> str:
    return work.do(shard)


def _reaches(api: str) -> bool:
    with suppress(httpx.HTTPError):
        return not httpx.get(f"{api}/health").is_server_error
    return False


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    # Dask would print a traceback for each failure that is explained here.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with DaskTaskRunner(address=address) as runner:
        try:
            cluster = runner.client
        except OSError:
            raise OutageError(
                f"No Dask scheduler answers at {address}. Start it, or remove `dask` from "
                "[compute] to work on this machine."
            ) from None
        yield cluster


@contextmanager
def _without_server_secrets() -> Iterator[None]:
    """prefect-dask sends all of Prefect's settings along, its database's password among them."""
    blanks: dict[Any, Any] = {
        "server.database.connection_url": "sqlite+aiosqlite:///:memory:",
        "server.database.password": "",
        "server.api.auth_string": "",
        "server.docket.url": "memory://",
    }
    settings = get_current_settings().copy_with_update(blanks)
    with SettingsContext(profile=Profile(name="newstide"), settings=settings):
        yield


def _gather(cluster: Any, address: str, stage: str, futures: list[Any]) -> None:
    """Dask itself gives a dead worker's shards to the others."""
    waiting = set(futures)
    while waiting:
        done = {future for future in waiting if future.done()}
        if not done:
            _require_worker(cluster, address)
            time.sleep(0.1)
            continue
        try:
            for future in done:
                future.result()
        except KilledWorker:
            raise NewstideError(
                f"One shard of `{stage}` killed several Dask workers in turn. Give each "
                "worker more memory; their logs have the details."
            ) from None
        waiting -= done
        report(stage, len(futures) - len(waiting), len(futures))


def _require_worker(cluster: Any, address: str) -> None:
    deadline = time.monotonic() + WORKER_WAIT
    while not cluster.nthreads():
        if time.monotonic() > deadline:
            raise NewstideError(
                f"The Dask cluster at {address} has had no worker for {WORKER_WAIT} s. Start one "
                f"with `dask worker {address}`, then run again: finished shards are kept."
            )
        time.sleep(0.5)
