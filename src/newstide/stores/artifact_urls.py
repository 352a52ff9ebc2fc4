"""Choose the artifact store."""

from pathlib import Path

from newstide.stores.artifacts import Artifacts


def open_artifacts(url: str | None, data: Path) -> Artifacts:
    return Artifacts(data / "artifacts")
