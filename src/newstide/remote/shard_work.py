"""One shard of a stage, as a cluster's worker does it: from S3, and back to S3."""

import shutil
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from newstide.cloud.version import require_version
from newstide.stores.s3_artifacts import S3Artifacts

if TYPE_CHECKING:
    from newstide.stages.score import Scorer


@dataclass(frozen=True)
class ShardWork:
    """All that a worker is told of the study."""

    version: str
    url: str
    run: str
    model: str | None = None  # scores against this model, or else extracts

    def do(self, shard: str) -> str:
        """Safe to repeat, on this worker or another. Returns the result's key."""
        require_version(self.version, "Install the same newstide on every Dask worker.")
        artifacts = _artifacts(self)
        if self.model:
            from newstide.stages.score import score_shard

            key = score_shard(_scorer(self, self.model), shard)
        else:
            from newstide.fetch.pages import extract_shard

            key = extract_shard(artifacts, shard)
        artifacts.share([key])  # an earlier try may have made it and failed to upload it
        return key

    def clean_up(self) -> None:
        _scorer.cache_clear()
        _artifacts.cache_clear()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def folder(self) -> Path:
        return Path(tempfile.gettempdir(), f"newstide-{self.run}")


@lru_cache(4)
def _artifacts(work: ShardWork) -> S3Artifacts:
    work.folder.mkdir(mode=0o700, exist_ok=True)
    return S3Artifacts(work.folder, work.url)


@lru_cache(4)
def _scorer(work: ShardWork, model: str) -> "Scorer":
    from newstide.stages.score import Scorer
    from newstide.workspace.model import Model

    return Scorer(Model(_artifacts(work), model))
