"""The work that a study with `dask` under [compute] sends to its cluster.

Prefect and Dask are loaded only when there is a shard to send.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from newstide.errors import NewstideError
from newstide.stores.artifact_urls import shared
from newstide.workspace.folder import Workspace


def shard_extractor(workspace: Workspace) -> Callable[[Sequence[str]], None] | None:
    """What extracts shards of fetched pages on the cluster, if the study has one."""
    return partial(_on_cluster, workspace, "extract") if workspace.settings.compute.dask else None


def score_on_cluster(workspace: Workspace, selection: str, model: str) -> None:
    """Score the shards there, so that the local stage skips them."""
    from newstide.stages.score import shard_scores_key
    from newstide.workspace.selection import Selection

    artifacts = workspace.artifacts
    shards = Selection(artifacts, selection).shards
    due = [key for key in shards if not artifacts.exists(shard_scores_key(key, model))]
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
