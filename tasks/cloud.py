"""Work that leaves this machine. Each function does nothing unless the study asks for it."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from newstide.errors import NewstideError
from newstide.stores.artifact_urls import shared
from newstide.tasks.stage import stage_task
from newstide.workspace.folder import Workspace


def offload_fit(study: str, selection: str, refit: bool) -> None:
    """Make the `vectorize` and `fit` artifacts on AWS Batch, so that the local stages skip."""
    if Workspace(study).settings.compute.fit == "aws-batch":
        from newstide.tasks.batch import fit_on_batch

        fit_on_batch(study, selection, refit)


def offload_scores(study: str, selection: str, model: str) -> None:
    """Score the shards on the Dask cluster, so that the local stage skips them."""
    if Workspace(study).settings.compute.dask:
        _score_on_cluster(study, selection, model)


def shard_extractor(study: str) -> Callable[[Sequence[str]], None] | None:
    """What extracts shards of fetched pages on the Dask cluster."""
    workspace = Workspace(study)
    return partial(_on_cluster, workspace, "extract") if workspace.settings.compute.dask else None


def publish_if_configured(study: str) -> str | None:
    """Returns the site's address."""
    return _publish(study) if Workspace(study).settings.publish.to else None


@stage_task("dask")
def _score_on_cluster(study: str, selection: str, model: str) -> None:
    from newstide.stages.score import scores_key
    from newstide.workspace.selection import Selection

    workspace = Workspace(study)
    artifacts = workspace.artifacts
    shards = Selection(artifacts, selection).shards
    due = [key for key in shards if not artifacts.exists(scores_key(key, model))]
    _on_cluster(workspace, "score", due, model)


def _on_cluster(
    workspace: Workspace, stage: str, shards: Sequence[str], model: str | None = None
) -> None:
    artifacts, address = shared(workspace.artifacts, "dask"), workspace.settings.compute.dask
    if find_spec("prefect_dask") is None:
        raise NewstideError(
            '`dask` under [compute] needs the dask extra. In the checkout: pip install ".[dask]"'
        )
    if shards and address:
        from newstide.tasks.cluster import run_shards

        run_shards(address, stage, artifacts, shards, model)


@stage_task("publish")
def _publish(study: str) -> str:
    from newstide.stages.publish import publish

    return publish(Workspace(study)).address
