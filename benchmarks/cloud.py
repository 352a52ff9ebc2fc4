"""The Batch worker's time and memory, publishing, and scoring on Dask, for a finished study.

    python benchmarks/cloud.py STUDY s3://BUCKET/SCRATCH [--dask tcp://HOST:8786]

It works on a copy of the study, and leaves its files under the prefix.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from harness import clock

from newstide.cloud.version import code_version
from newstide.remote.batch_fit import needed_gib
from newstide.remote.fit_request import FitRequest
from newstide.stages.publish import publish
from newstide.stages.score import shard_scores_key
from newstide.stores.artifacts import Artifacts
from newstide.stores.s3_artifacts import S3Artifacts
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.selection import Selection


def digests(artifacts: Artifacts, key: str) -> dict[str, int]:
    return {path.name: hash(path.read_bytes()) for path in artifacts.path(key).iterdir()}


def fit(workspace: Workspace, shared: S3Artifacts, elsewhere: S3Artifacts) -> None:
    settings, model = workspace.settings, current_model(workspace)
    selection = workspace.latest("select")
    topics = settings.model.topics or model.facts["topics"]
    request = FitRequest(
        selection=selection, text=settings.text, model=settings.model, topics=topics
    )
    with clock() as staging:
        shared.share([key := request.store(shared)])
    command = [sys.executable, "-m", "newstide.remote.worker", code_version(), shared.url, key]
    with clock() as working:
        with clock() as starting:
            worker = subprocess.Popen(command, stdout=subprocess.PIPE)
            next(worker.stdout)
        worker.stdout.read()
        _, status, usage = os.wait4(worker.pid, 0)
    assert status == 0
    factors = model.facts["factors"]
    estimate = needed_gib(Selection(shared, selection), request)
    print(f"staging the inputs: {staging['seconds']:.1f} s")
    print(f"worker: {working['seconds']:.1f} s, {usage.ru_maxrss / 2**20:.2f} GiB at its peak")
    print(f"  first progress after {starting['seconds']:.1f} s")
    print(f"  estimated: {estimate:.2f} GiB")
    print(
        f"  same bytes as the local fit: {digests(elsewhere, factors) == digests(shared, factors)}"
    )


def publishing(workspace: Workspace, url: str) -> None:
    for name in ("first publish", "publish with no change"):
        with clock() as figures:
            changes = publish(workspace, url).changes
        print(f"{name}: {figures['seconds']:.1f} s, {len(changes.uploads)} files uploaded")


def scoring(workspace: Workspace, shared: S3Artifacts, elsewhere: S3Artifacts, dask: str) -> None:
    from newstide.tasks.cluster import run_shards

    model, shards = current_model(workspace).key, shared.parts(workspace.latest("select"), "texts")
    with clock() as figures:
        run_shards(dask, "score", shared, shards, model)
    keys = [shard_scores_key(shard, model) for shard in shards]
    same = all(digests(elsewhere, key) == digests(shared, key) for key in keys)
    print(f"scoring {len(shards)} shards on Dask: {figures['seconds']:.1f} s")
    print(f"  same bytes as the local scores: {same}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("url")
    parser.add_argument("--dask")
    arguments = parser.parse_args()
    url = f"{arguments.url}/{uuid4().hex[:8]}"
    with TemporaryDirectory() as scratch:
        workspace = Workspace(shutil.copytree(arguments.study, Path(scratch, "study")))
        shared = S3Artifacts(workspace.artifacts.folder, f"{url}/artifacts")
        elsewhere = S3Artifacts(Path(scratch, "downloads"), shared.url)
        fit(workspace, shared, elsewhere)
        publishing(workspace, f"{url}/site")
        if arguments.dask:
            scoring(workspace, shared, elsewhere, arguments.dask)


if __name__ == "__main__":
    main()
