"""Turn a shard of fetched pages into texts, on any machine that can reach the artifacts."""

from newstide.stores.artifacts import Artifacts


def extract_shard(artifacts: Artifacts, pages_key: str) -> str:
    raise NotImplementedError
