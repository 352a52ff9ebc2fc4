"""The index that recommendations are read from: every article's topics and keywords."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Bools, Ints, Sparse
from newstide.numeric.threads import thread_map
from newstide.recommend.keywords import Postings, store_keywords
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.shards import spans

# Raise it whenever the same scores would give other recommendations.
VERSION = 2


class Queries(NamedTuple):
    mixtures: Sparse
    keywords: Sparse  # rows of unit length
    own_rows: Ints  # never recommended; -1 for a text from elsewhere


class Shard(NamedTuple):
    rows: Ints  # of its articles in the selection, ascending
    postings: Postings


@dataclass(frozen=True)
class Index:
    scores: Scores

    @cached_property
    def key(self) -> str:
        """Of its artifact, which is made if it is missing."""
        key = index_key(self.scores.key)
        return key if self.scores.artifacts.exists(key) else _store(self.scores, key)

    @property
    def weights(self) -> Sparse:
        return self.scores.weights

    @cached_property
    def original(self) -> Ints:
        """The earliest article that each one repeats, or itself."""
        return self._array("original")

    @cached_property
    def eligible(self) -> Bools:
        """The originals that have topics."""
        is_original = self.original == np.arange(len(self.original))
        return np.asarray(is_original & (self.weights.getnnz(axis=1) > 0))

    @cached_property
    def shards(self) -> list[Shard]:
        artifacts = self.scores.artifacts
        keys = artifacts.parts(self.key, "keywords")
        cuts = list(accumulate(artifacts.facts(self.key)["sizes"]))[:-1]
        return [
            Shard(rows, Postings(artifacts.path(key), len(rows)))
            for rows, key in zip(np.split(self._array("rows"), cuts), keys, strict=True)
        ]

    def queries(self, rows: Ints) -> Queries:
        """These articles, whose rows ascend."""
        asked = np.zeros(len(self.original), bool)
        asked[rows] = True
        holding = [shard for shard in self.shards if asked[shard.rows].any()]
        parts = thread_map(lambda s: s.postings.matrix()[:, asked[s.rows]].T.tocsr(), holding)
        found = np.concatenate([shard.rows[asked[shard.rows]] for shard in holding])
        keywords = sparse.vstack(parts, "csr")
        del parts
        return Queries(self.weights[rows], keywords[np.argsort(found)], self.original[rows])

    def _array(self, name: str) -> Ints:
        array: Ints = np.load(self.scores.artifacts.path(self.key) / f"{name}.npy")
        return array


def index_key(scores: str) -> str:
    return fingerprint("recommend", VERSION, scores)


def kept_index(workspace: Workspace, scores: Scores) -> Index:
    """Make the index, and record it so that it is not pruned. The caller must hold the lock."""
    index = Index(scores)
    workspace.finish("recommend", index.key)
    return index


def _store(scores: Scores, key: str) -> str:
    """Each shard's keywords are an artifact, so that a refresh redoes only changed shards."""
    articles = scores.selection.columns("row", "title", "summary")
    starts = np.array([span.start for span in spans(scores.artifacts, scores.parts)])
    shard = np.searchsorted(starts, articles["row"], "right") - 1
    articles = articles.with_columns(shard=shard, place=articles["row"].to_numpy() - starts[shard])
    grouped = articles.with_row_index().sort("shard", "index").partition_by("shard")
    parts = store_keywords(scores, {scores.parts[own["shard"][0]]: own for own in grouped})

    def write(folder: Path) -> Facts:
        rows = [own["index"].to_numpy() for own in grouped]
        np.save(folder / "rows.npy", np.concatenate(rows).astype(np.int32))
        np.save(folder / "original.npy", _originals(scores).astype(np.int32))
        return {"sizes": list(map(len, rows))}

    return scores.artifacts.make(key, write, parts)


def _originals(scores: Scores) -> Ints:
    """Some duplicates are modelled: short recurring items, and all if the study says so."""
    from newstide.text.duplicates import SHORT_WORDS, originals

    selection = scores.selection
    original = selection.stories.astype(np.int64)
    rows = np.arange(len(original))
    if selection.facts["text_kind"] == "full" and scores.model.facts["text"]["drop_duplicates"]:
        # A text that repeats a short one is less than twice its length.
        rows = np.flatnonzero(selection.column("words") < 2 * SHORT_WORDS)
    if len(rows):
        same_day = np.zeros(len(rows), np.int64)
        earliest = rows[originals(selection.signatures(rows), same_day, same_day)]
        original[rows] = np.minimum(original[rows], earliest)
    while (original[original] != original).any():
        original = original[original]
    return original
