"""Artifacts for someone who reads a study without holding its lock."""

import shutil
import tempfile
import weakref
from pathlib import Path

from newstide.stores.artifacts import Artifacts, Facts


class ScratchArtifacts(Artifacts):
    """Reads the study's artifacts, and makes new ones in a temporary folder.

    In the study's own folder, a run that is going on could prune them while they are read.
    """

    def __init__(self, study: Artifacts) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="newstide-")))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._study = study

    def path(self, key: str) -> Path:
        return self.folder / key if self._manifest_on_disk(key) else self._study.path(key)

    def keys(self) -> list[str]:
        return sorted({*super().keys(), *self._study.keys()})

    def _manifest(self, key: str) -> Facts | None:
        return self._manifest_on_disk(key) or self._study._manifest(key)
