"""Run a study's stages without Prefect, for benchmarks that judge results and not time."""

from collections.abc import Sequence
from pathlib import Path

from newstide import Study
from newstide.stages.fit import fit
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stages.vectorize import vectorize
from newstide.workspace.folder import Workspace


def run_stages(folder: Path, settings: str, files: Sequence[Path]) -> Workspace:
    """Import, fit again and score."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(settings)
    Study(folder).import_files(*files)
    workspace = Workspace(folder)
    selection = select(workspace)
    score(workspace, selection, fit(workspace, vectorize(workspace, selection)))
    return workspace
