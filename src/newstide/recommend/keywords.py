"""Each article's highest TF-IDF terms, kept as one inverted index for each shard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.scores import Scores

KEYWORDS = 128
_VERSION = 3
# A headline and a summary say what an article is about, so their terms count for more.
_HEADLINE_WEIGHT, _WITH_SUMMARY_WEIGHT = 0.2, 0.4
_ONE = np.iinfo(np.uint16).max  # values are stored as parts of this


@dataclass(frozen=True)
class Postings:
    """One shard's index. Its files are mapped only while in use, as each map holds one open."""

    folder: Path
    articles: int

    def matrix(self) -> Sparse:
        """(terms, articles), with columns of unit length."""
        starts, (columns, values) = self._arrays()
        parts = values * np.float32(1 / _ONE), columns.astype(np.int32), starts
        return sparse.csr_matrix(parts, (len(starts) - 1, self.articles))

    def cosines(self, keywords: Sparse) -> Floats:
        """Each row of `keywords` against each article. One row reads only its own terms."""
        if keywords.shape[0] > 1:
            return np.asarray((keywords @ self.matrix()).toarray())
        starts, postings = self._arrays()
        ends = starts[keywords.indices + 1]
        lengths = ends - starts[keywords.indices]
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        columns, values = postings.take(places, 1)
        products = np.repeat(keywords.data, lengths) * (values * np.float32(1 / _ONE))
        cosines = np.zeros((1, self.articles), np.float32)
        np.add.at(cosines[0], columns, products)
        return cosines

    def _arrays(self) -> tuple[Ints, Ints]:
        starts, postings = (
            np.asarray(np.load(self.folder / f"{name}.npy", "r")) for name in ("starts", "postings")
        )
        return starts, postings


def store_keywords(scores: Scores, shard: str, places: Ints, heads: pl.DataFrame) -> str:
    """Index the articles at these `places` in a shard, whose `title` and `summary` are given."""

    def write(folder: Path) -> Facts:
        index = _keywords(scores, scores.shard_tfidf(shard)[places], heads).T.tocsr()
        postings = np.empty((2, index.nnz), np.promote_types(np.min_scalar_type(len(heads)), "u2"))
        postings[0], postings[1] = index.indices, np.rint(index.data * _ONE)
        np.save(folder / "postings.npy", postings)
        np.save(folder / "starts.npy", index.indptr)
        return {}

    return scores.artifacts.make(fingerprint("keywords", _VERSION, shard, places.tolist()), write)


def _keywords(scores: Scores, X: Sparse, heads: pl.DataFrame) -> Sparse:
    from newstide.numeric.row_tops import top_of_rows
    from newstide.text.tfidf import tfidf

    joined = pl.concat_str("title", "summary", separator="\n", ignore_nulls=True)
    counts = scores.model.vocabulary.count(heads.select(joined).to_series())
    boost = np.where(heads["summary"].is_null(), _HEADLINE_WEIGHT, _WITH_SUMMARY_WEIGHT)
    head = _scale_rows(tfidf(counts, scores.model.terms["idf"].to_numpy()), boost)
    top = top_of_rows(X + head, KEYWORDS)
    lengths = np.sqrt(np.asarray(top.power(2).sum(1)).ravel())
    return _scale_rows(top, 1 / np.maximum(lengths, 1e-9))


def _scale_rows(matrix: Sparse, factors: Floats) -> Sparse:
    matrix.data *= np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return matrix
