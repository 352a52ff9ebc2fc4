"""Work that leaves this machine. Each function does nothing unless the study asks for it."""

from collections.abc import Callable


def offload_fit(study: str, selection: str, refit: bool) -> None:
    """Make the `vectorize` and `fit` artifacts on AWS Batch, so that the local stages skip."""


def offload_scores(study: str, selection: str, model: str) -> None:
    """Score the shards on the Dask cluster, so that the local stage skips them."""


def shard_extractor(study: str) -> Callable[[list[str]], None] | None:
    """What extracts shards of fetched pages on the Dask cluster."""
    return None


def publish_if_configured(study: str) -> str | None:
    """Returns the site's address."""
    return None
