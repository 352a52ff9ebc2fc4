"""What every reader of an artifact has in common."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from newstide.stores.artifacts import Artifacts, Facts


@dataclass(frozen=True)
class ArtifactReader:
    artifacts: Artifacts
    key: str

    @cached_property
    def facts(self) -> Facts:
        return self.artifacts.facts(self.key)

    @cached_property
    def _folder(self) -> Path:
        return self.artifacts.path(self.key)

    def _table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self._folder / f"{name}.parquet", glob=False)
