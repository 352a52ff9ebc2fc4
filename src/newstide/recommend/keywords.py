"""Each article's highest TF-IDF terms, kept as one inverted index for each shard."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.stores.artifacts import Facts, fingerprint
from newstide.workspace.model import Model
from newstide.workspace.scores import Scores
from newstide.workspace.shards import for_each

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
        """Each row of `keywords` against each article. One row loads no kernel."""
        (starts, postings), values = self._arrays(), keywords.data * np.float32(1 / _ONE)
        cosines = np.zeros((keywords.shape[0], self.articles), np.float32)
        if len(cosines) > 1:
            from newstide.recommend.kernels import add_postings

            add_postings(keywords.indptr, keywords.indices, values, starts, postings, cosines)
            return cosines
        ends = starts[keywords.indices + 1]
        lengths = ends - starts[keywords.indices]
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        columns, posted = postings.take(places, 1)
        np.add.at(cosines[0], columns, np.repeat(values, lengths) * posted.astype(np.float32))
        return cosines

    def _arrays(self) -> tuple[Ints, Ints]:
        starts, postings = (
            np.asarray(np.load(self.folder / f"{name}.npy", "r")) for name in ("starts", "postings")
        )
        return starts, postings


def store_keywords(scores: Scores, shards: Mapping[str, pl.DataFrame]) -> list[str]:
    """Index each shard's articles, given their `place` in it, and their `title` and `summary`."""
    keys = {
        shard: fingerprint(
            "keywords", _VERSION, shard, sha256(own["place"].to_numpy().data).hexdigest()
        )
        for shard, own in shards.items()
    }
    lacking = [shard for shard, key in keys.items() if not scores.artifacts.exists(key)]
    if lacking:
        heads = _heads(scores.model, pl.concat(shards[shard] for shard in lacking))
        starts = accumulate((len(shards[shard]) for shard in lacking), initial=0)
        start_of = dict(zip(lacking, starts, strict=False))

        def write(shard: str, folder: Path) -> Facts:
            X = scores.shard_tfidf(shard)[shards[shard]["place"].to_numpy()]
            _save(folder, _keywords(X + heads[start_of[shard] : start_of[shard] + X.shape[0]]))
            return {}

        for_each("recommend", lambda s: scores.artifacts.make(keys[s], partial(write, s)), lacking)
    return list(keys.values())


def _heads(model: Model, articles: pl.DataFrame) -> Sparse:
    """What the titles and summaries add. All are counted at once, since each call is costly."""
    from newstide.text.tfidf import tfidf

    joined = pl.concat_str("title", "summary", separator="\n", ignore_nulls=True)
    counts = model.vocabulary.count(articles.select(joined).to_series())
    boost = np.where(articles["summary"].is_null(), _HEADLINE_WEIGHT, _WITH_SUMMARY_WEIGHT)
    return _scale_rows(tfidf(counts, model.terms["idf"].to_numpy()), boost)


def _save(folder: Path, keywords: Sparse) -> None:
    index, columns = keywords.T.tocsr(), np.min_scalar_type(keywords.shape[0])
    postings = np.empty((2, index.nnz), np.promote_types(columns, np.uint16))
    postings[0], postings[1] = index.indices, np.rint(index.data * _ONE)
    np.save(folder / "postings.npy", postings)
    np.save(folder / "starts.npy", index.indptr)


def _keywords(X: Sparse) -> Sparse:
    from newstide.numeric.row_tops import top_of_rows

    top = top_of_rows(X, KEYWORDS)
    lengths = np.sqrt(np.asarray(top.power(2).sum(1)).ravel())
    return _scale_rows(top, 1 / np.maximum(lengths, 1e-9))


def _scale_rows(matrix: Sparse, factors: Floats) -> Sparse:
    matrix.data *= np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return matrix
