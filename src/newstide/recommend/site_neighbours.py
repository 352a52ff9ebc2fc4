"""The recommendations that the site shows, worked out once for each article."""

from pathlib import Path

import numpy as np
import polars as pl

from newstide.numeric.arrays import Ints
from newstide.recommend.index import index_key, neighbours
from newstide.stages import is_outdated
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores

_KIND, _FILE = "neighbours", "neighbours.parquet"
_SCHEMA = pl.Schema(
    {"row": pl.Int64(), "similar": pl.List(pl.Int64), "dissimilar": pl.List(pl.Int64)}
)


def site_neighbours(workspace: Workspace, scores: Scores, rows: Ints) -> tuple[str, pl.DataFrame]:
    key = _store_neighbours(workspace, scores, rows)
    return key, _read_neighbours(workspace.artifacts, key)


def _store_neighbours(workspace: Workspace, scores: Scores, rows: Ints) -> str:
    """Return the key of an artifact with these rows' neighbours, reusing the last build's."""
    artifacts = workspace.artifacts
    earlier = _of_last_build(workspace, scores)
    known = _read_neighbours(artifacts, earlier) if earlier else pl.DataFrame(schema=_SCHEMA)
    lacking = np.setdiff1d(rows, known["row"].to_numpy())
    if earlier and not len(lacking):
        return earlier

    def write(folder: Path) -> Facts:
        lists = [[row[row >= 0].tolist() for row in side] for side in neighbours(scores, lacking)]
        found = pl.DataFrame([lacking.tolist(), *lists], _SCHEMA, orient="col")
        pl.concat([known, found]).sort("row").write_parquet(folder / _FILE)
        return {"index": index_key(scores.key)}

    held = np.union1d(lacking, known["row"].to_numpy()).tolist()
    return artifacts.make(fingerprint(_KIND, index_key(scores.key), held), write)


def _read_neighbours(artifacts: Artifacts, key: str) -> pl.DataFrame:
    return pl.read_parquet(artifacts.path(key) / _FILE, glob=False)


def _of_last_build(workspace: Workspace, scores: Scores) -> str | None:
    artifacts, last = workspace.artifacts, workspace.state.latest.get("build")
    usable = last and not is_outdated(last) and artifacts.exists(last)
    for part in artifacts.parts(last, _KIND) if last and usable else []:
        if artifacts.facts(part)["index"] == index_key(scores.key):
            return part
    return None
