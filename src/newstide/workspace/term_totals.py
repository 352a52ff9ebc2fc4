"""How many articles use each term in each period. A refresh reads only the shards that changed."""

from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy import sparse

from newstide.explorer.term_counts import moved
from newstide.numeric.arrays import Ints, Sparse
from newstide.numeric.threads import blocks, thread_map
from newstide.stores.artifacts import Facts, fingerprint
from newstide.stores.matrices import load_counts, save_counts
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.shards import spans

_KIND, _VERSION, _PLACES = "usage", 1, "places.npz"
_SHARDS_AT_ONCE = 24


def term_totals(workspace: Workspace, scores: Scores, places: Ints) -> Sparse:
    """The counts of `term_counts.moved`, for articles in these places. Hold the study's lock."""
    own = spans(scores.artifacts, scores.parts)
    every = np.zeros(own[-1].stop, np.int32)
    every[scores.selection.column("row")] = places
    new = {part: every[span] for part, span in zip(scores.parts, own, strict=True)}
    old, totals = _last(workspace, scores)
    rows = max(totals.shape[0], int(places.max()) // 2 + 1)
    totals.resize(rows, totals.shape[1])

    def change(part: str) -> Sparse:
        nowhere = np.zeros_like(new.get(part, old.get(part)))
        return moved(
            scores.shard_counts(part), old.get(part, nowhere), new.get(part, nowhere), rows
        )

    changed = [
        part for part in old | new if not np.array_equal(old.get(part, ()), new.get(part, ()))
    ]
    for some in blocks(len(changed), _SHARDS_AT_ONCE):
        parts = [totals, *thread_map(change, changed[some])]
        summing = sparse.hstack([sparse.identity(rows, np.float32)] * len(parts), "csr")
        totals = summing @ sparse.vstack(parts, "csr")

    def write(folder: Path) -> Facts:
        save_counts(folder, totals)
        np.savez(folder / _PLACES, allow_pickle=False, **new)
        return {"rules": [_VERSION, scores.model.key]}

    key = fingerprint(_KIND, _VERSION, scores.key, sha256(every.data).hexdigest())
    workspace.finish(_KIND, workspace.artifacts.make(key, write))
    return totals


def forget_term_totals(workspace: Workspace) -> None:
    workspace.artifacts.delete_kinds([_KIND])


def _last(workspace: Workspace, scores: Scores) -> tuple[dict[str, Ints], Sparse]:
    """Each shard's places and the totals at the last build, if they can be brought up to date."""
    artifacts, key = workspace.artifacts, workspace.state.latest.get(_KIND)
    if (
        key
        and artifacts.exists(key)
        and artifacts.facts(key)["rules"] == [_VERSION, scores.model.key]
    ):
        with np.load(artifacts.path(key) / _PLACES) as stored:
            places = dict(stored)
        gone = places.keys() - scores.parts
        if 2 * len(gone) < len(places) and all(map(artifacts.exists, gone)):
            return places, load_counts(artifacts.path(key))
    return {}, sparse.csr_matrix((0, len(scores.model.terms)), dtype=np.float32)
