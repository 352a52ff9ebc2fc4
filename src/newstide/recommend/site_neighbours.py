"""The recommendations that the site shows for every article. A refresh works out only its own."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.recommend.index import VERSION, Index, index_key, kept_index
from newstide.recommend.similarity import Pairs, rank
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores

COUNT = 5
# Up to this many articles, each is compared with every other. So are as many new ones at any size.
ALL_COMPARED_UP_TO, _MOST_NEW = 8000, 1500
_KIND, _FILE = "neighbours", "neighbours.parquet"


class Neighbours(NamedTuple):
    """Each array is (articles, COUNT). A list that is short is padded with row -1."""

    similar: Ints
    scores: Floats  # of the similar ones
    dissimilar: Ints


def neighbours_key(scores: Scores) -> str:
    return fingerprint(_KIND, index_key(scores.key))


def site_neighbours(workspace: Workspace, scores: Scores) -> pl.DataFrame:
    """Each article's `similar` and `dissimilar` rows. The caller must hold the lock."""
    index, artifacts = kept_index(workspace, scores), workspace.artifacts
    rules = [VERSION, scores.model.key]

    def write(folder: Path) -> Facts:
        identities, last, found = _identities(index), workspace.state.latest.get(_KIND), None
        is_large = len(identities) > ALL_COMPARED_UP_TO
        if is_large and last and artifacts.exists(last) and artifacts.facts(last)["rules"] == rules:
            found = _updated(index, identities, _read(artifacts.path(last)))
        columns = (found or neighbours(index))._asdict()
        table = pl.DataFrame({"identity": identities, **columns})
        table.write_parquet(folder / _FILE, compression="lz4", statistics=False)
        return {"rules": rules}

    key = workspace.finish(_KIND, artifacts.make(neighbours_key(scores), write))
    return _read(artifacts.path(key))["similar", "dissimilar"]


def neighbours(index: Index) -> Neighbours:
    every = np.arange(len(index.original))
    if len(every) <= ALL_COMPARED_UP_TO:
        return _scanned(index, every)[0]
    from newstide.recommend.graph import dissimilar_rows, similar_pairs

    queries = index.queries(every)
    similar, scores = _best(similar_pairs(index, queries), len(every))
    found = Neighbours(similar, scores, _padded(dissimilar_rows(index, queries, similar)))
    # An article whose words and topics are both rare can be left with too few.
    short = (similar[:, -1] < 0) & _is_read(queries.mixtures, queries.keywords)
    if len(rows := np.flatnonzero(short)):
        for whole, part in zip(found, _scanned(index, rows)[0], strict=True):
            whole[rows] = part
    found.dissimilar[similar[:, 0] < 0] = -1
    return found


def _read(folder: Path) -> pl.DataFrame:
    return pl.read_parquet(folder / _FILE, glob=False)


def _identities(index: Index) -> pl.Series:
    """A hash of all that an article's place in the lists rests on, under one model."""
    contents = index.scores.selection.contents
    return contents.to_frame().with_columns(original=contents.gather(index.original)).hash_rows()


def _is_read(mixtures: Sparse, keywords: Sparse) -> Bools:
    return np.asarray(mixtures.getnnz(axis=1) + keywords.getnnz(axis=1) > 0)


def _scanned(index: Index, rows: Ints, floors: Floats | None = None) -> tuple[Neighbours, Pairs]:
    queries = index.queries(rows)
    near, far, above = rank(index, queries, COUNT, floors=floors)
    is_read = _is_read(queries.mixtures, queries.keywords)[:, None]
    similar, dissimilar = (_padded(np.where(is_read, end.rows, -1)) for end in (near, far))
    scores = np.where(similar < 0, -1, _padded(near.scores, np.float32))
    return Neighbours(similar, scores, dissimilar), above


def _padded(lists: Ints | Floats, dtype: type = np.int32) -> NDArray[Any]:
    return np.pad(lists.astype(dtype), [(0, 0), (0, COUNT - lists.shape[1])], constant_values=-1)


def _updated(index: Index, identities: pl.Series, earlier: pl.DataFrame) -> Neighbours | None:
    """Carry the last lists over, or return None if it is quicker to start again.

    An article is scanned if it is new or changed, or if one in its lists has gone or changed. A new
    one also takes its place in the lists of the others.
    """
    articles = len(identities)
    now = identities.to_frame("identity").with_row_index("row")
    rows = earlier.select("identity").join(now, "identity", "left", maintain_order="left")["row"]
    gone = -2
    moved = np.append(rows.cast(pl.Int32).fill_null(gone), np.int32(-1))
    stays = moved[:-1] != gone
    similar, dissimilar = np.full((2, articles, COUNT), gone, np.int32)
    found = Neighbours(similar, np.zeros((articles, COUNT), np.float32), dissimilar)
    for name, lists in found._asdict().items():
        kept = earlier[name].to_numpy()[stays]
        lists[moved[:-1][stays]] = kept if lists is found.scores else moved[kept]
    is_stale = (similar == gone).any(1) | (dissimilar == gone).any(1)
    if is_stale.sum() > _MOST_NEW:
        return None
    if not is_stale.any():
        return found

    stale = np.flatnonzero(is_stale)
    floors = np.where(is_stale | (similar[:, 0] < 0), np.inf, found.scores[:, -1])
    scanned, above = _scanned(index, stale, floors)
    for whole, part in zip(found, scanned, strict=True):
        whole[stale] = part
    offered = stale[above.queries]
    is_new = np.isin(offered, moved, invert=True) & index.eligible[offered]
    is_new &= offered != index.original[above.rows]
    takers, taker = np.unique(above.rows[is_new], return_inverse=True)
    pairs = Pairs(
        np.append(np.repeat(np.arange(len(takers)), COUNT), taker),
        np.append(similar[takers], offered[is_new]),
        np.append(found.scores[takers], above.scores[is_new].astype(np.float32)),
    )
    similar[takers], found.scores[takers] = _best(pairs, len(takers))
    return found


def _best(pairs: Pairs, queries: int) -> tuple[Ints, Floats]:
    """Each query's best rows, and their scores. Ties go to the earlier row."""
    table = pl.DataFrame(pairs._asdict()).sort("queries", -pl.col("scores"), "rows")
    query, rows, scores = (column.to_numpy() for column in table)
    place = np.arange(len(query)) - np.searchsorted(query, np.arange(queries))[query]
    best = np.full((queries, COUNT), -1, np.int32), np.full((queries, COUNT), -1, np.float32)
    kept = place < COUNT
    for lists, values in zip(best, (rows, scores), strict=True):
        lists[query[kept], place[kept]] = values[kept]
    return best
