"""The index that recommendations are read from: plain arrays, which a query maps into memory."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.recommend.similarity import KEYWORDS, Index, rank, scaled_roots
from newstide.recommend.titles import plain_titles
from newstide.stages.score import shard_scores_key
from newstide.stores.articles import digest
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores
from newstide.workspace.shards import for_each, read_shard, spans

# Raise it whenever the same scores would give other recommendations.
VERSION = 1

# A headline and a summary say what an article is about, so their terms count for more.
_HEADLINE_WEIGHT, _WITH_SUMMARY_WEIGHT = 0.2, 0.4
_SHOWN = ("id", "date", "title", "speaker", "source", "summary", "tags", "url")


def index_scores(workspace: Workspace, scores: Scores) -> str:
    """Make the index, and record it so that it is not pruned. The caller must hold the lock."""
    return workspace.finish("recommend", _ensure_index(scores))


def open_index(scores: Scores) -> Index:
    return read_index(scores.artifacts.path(_ensure_index(scores)))


def neighbours(scores: Scores, rows: Ints, count: int = 5) -> tuple[Ints, Ints]:
    """Return the similar and the dissimilar rows for each of `rows`, padded with -1."""
    index = open_index(scores)
    similar, dissimilar = np.full((2, len(rows), count), -1)
    asked = np.flatnonzero(index.weights[rows].any(1))
    if len(asked):
        ranked = rank(index, [index.query(rows[at]) for at in asked], count)
        for at, (near, far) in zip(asked, ranked, strict=True):
            similar[at, : len(near.rows)], dissimilar[at, : len(far.rows)] = near.rows, far.rows
    return similar, dissimilar


def index_key(scores: str) -> str:
    return fingerprint("recommend", VERSION, scores)


def read_index(folder: Path) -> Index:
    paths = (folder / f"{field.name}.npy" for field in fields(Index))
    return Index(*(np.asarray(np.load(path, mmap_mode="r")) for path in paths))


def _ensure_index(scores: Scores) -> str:
    if scores.artifacts.exists(key := index_key(scores.key)):
        return key
    artifacts, articles = scores.artifacts, scores.selection.articles
    shards = scores.selection.shards
    names = pl.concat(read_shard(artifacts, shard, ["id", "title"]) for shard in shards)
    summaries = names.join(articles.select("id", "summary"), "id", "left", maintain_order="left")
    jobs = list(zip(shards, spans(artifacts, shards), strict=True))
    parts = for_each("recommend", lambda job: _index_shard(scores, job[0], summaries[job[1]]), jobs)

    def write(folder: Path) -> Facts:
        for name, array in vars(_index(scores, [artifacts.path(part) for part in parts])).items():
            np.save(folder / f"{name}.npy", array)
        np.save(folder / "best.npy", _best_rows(scores.weights, scores.projections))
        articles.select(_SHOWN).write_ipc(folder / "articles.arrow")
        _with_rows(names, scores).write_ipc(folder / "names.arrow")
        return {"model": scores.model.key, "selection": scores.selection.key}

    return artifacts.make(key, write, parts)


def _index_shard(scores: Scores, shard: str, heads: pl.DataFrame) -> str:
    """Store one shard's keywords as an artifact, so that a refresh redoes only changed shards."""
    artifacts, model = scores.artifacts, scores.model
    scored = shard_scores_key(shard, model.key)

    def write(folder: Path) -> Facts:
        from newstide.numeric.row_tops import top_of_rows
        from newstide.text.tfidf import tfidf

        joined = pl.concat_str("title", "summary", separator="\n", ignore_nulls=True)
        counts = model.vocabulary.count(heads.select(joined).to_series())
        boost = np.where(heads["summary"].is_null(), _HEADLINE_WEIGHT, _WITH_SUMMARY_WEIGHT)
        head = _scale_rows(tfidf(counts, model.terms["idf"].to_numpy()), boost)
        top = top_of_rows(scores.shard_tfidf(scored) + head, KEYWORDS)
        lengths = np.sqrt(np.asarray(top.power(2).sum(1)).ravel())
        keywords = _scale_rows(top, 1 / np.maximum(lengths, 1e-9))
        sparse.save_npz(folder / "keywords.npz", keywords, compressed=False)
        return {}

    key = fingerprint("keywords", VERSION, scored, digest(heads.write_ndjson()))
    return artifacts.make(key, write)


def _scale_rows(matrix: Sparse, factors: Floats) -> Sparse:
    matrix.data *= np.repeat(factors, np.diff(matrix.indptr)).astype(np.float32)
    return matrix


def _index(scores: Scores, folders: list[Path]) -> Index:
    from newstide.text.duplicates import originals

    rows = scores.selection.articles["row"].to_numpy()
    keywords = sparse.vstack([sparse.load_npz(at / "keywords.npz") for at in folders], "csr")[rows]
    # Some duplicates are modelled: recurring items, and all of them if the study says so.
    same_day = np.zeros(len(rows), np.int64)
    original = originals(scores.selection.signatures, same_day, same_day)
    weights, postings = scores.weights.toarray(), keywords.tocsc()
    roots = scores.weights.copy()
    roots.data = scaled_roots(roots.data)
    return Index(
        weights,
        roots.T.tocsr().toarray(),
        original,
        (original == np.arange(len(rows))) & weights.any(1),
        keywords.indptr,
        keywords.indices,
        keywords.data,
        postings.indptr,
        postings.indices,
        postings.data,
    )


def _best_rows(weights: Sparse, projections: Floats) -> Ints:
    return np.asarray(weights.multiply(projections).tocsc().argmax(0)).ravel()


def _with_rows(names: pl.DataFrame, scores: Scores) -> pl.DataFrame:
    """Add each article's row in the index. An excluded duplicate gets its original's row."""
    copies = scores.selection.excluded.select(id="where", kept="original").drop_nulls()
    rows = scores.selection.articles.select(kept="id").with_row_index("row")
    return (
        names.join(copies, "id", "left", maintain_order="left")
        .with_columns(is_copy=pl.col("kept").is_not_null(), kept=pl.coalesce("kept", "id"))
        .join(rows, "kept", maintain_order="left")
        .sort("is_copy", "row", "id")
        .select("id", "title", "row", "is_copy", plain=plain_titles(pl.col("title")))
    )
