"""The features that subjects are learnt from. They are fixed for a model, as its topics are.

Short texts share few words, so theirs are sentence embeddings. Longer ones have latent semantic
features. A few more say when an article appeared, since a subject's base rate changes over time.
"""

import logging
import zlib
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from newstide.embeddings.hub import ModelDownloadError, embedding_model
from newstide.errors import StudyInUseError
from newstide.numeric.arrays import Floats, Ints, Sparse, unit_rows
from newstide.numeric.fixed_point import DTYPE, FixedPointMatrix, to_fixed_point
from newstide.numeric.kernels import interpreted
from newstide.numeric.threads import thread_map
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stores.artifacts import Facts, fingerprint
from newstide.subjects.learner import Features
from newstide.workspace.folder import Workspace
from newstide.workspace.reader import ArtifactReader
from newstide.workspace.scores import Scores
from newstide.workspace.shards import spans

log = logging.getLogger(__name__)

VERSION = 3  # raise it if the same articles would get other features
_KIND = "subjects"
_DIMENSIONS, _MOST_TERMS, _MOST_ARTICLES = 300, 30_000, 30_000
_COPIED_AT_ONCE = 20_000
_WHITENING = 0.25  # embeddings vary most in a few directions, which would drown the rest
_ERAS, _TIME_WEIGHT = 12, 0.4
_TERM_WEIGHT = 0.25  # of having the subject's very words, beside being near them in meaning


class SubjectSpace(ArtifactReader):
    """Maps a text's TF-IDF or embedding, and its date, to features."""

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        with np.load(self._folder / "space.npz") as arrays:
            return dict(arrays)

    @cached_property
    def _basis(self) -> Floats:
        return np.asarray(self._arrays["basis"], np.float32)

    def of_tfidf(self, X: Sparse) -> Floats:
        return _semantic(X, self._arrays["terms"], self._basis)

    def centred(self, vectors: Floats) -> Floats:
        centred = vectors - self._arrays["centre"]
        return unit_rows(centred @ self._arrays["whitening"] if self.embed_model else centred)

    def of_dates(self, dates: pl.Series) -> Floats:
        eras = self._arrays["eras"]
        days = np.clip(_days(dates), eras[0], eras[-1])[:, None]
        nearness = np.exp(-0.5 * np.square((days - eras) / (eras[1] - eras[0])))
        return unit_rows(np.nan_to_num(nearness)) * np.float32(_TIME_WEIGHT)

    @property
    def dimensions(self) -> int:
        return len(self._arrays["centre"])

    @property
    def embed_model(self) -> str | None:
        model: str | None = self.facts["embed_model"]
        return model


class ArticleFeatures(ArtifactReader):
    """The features of the articles of one `Scores`."""

    @cached_property
    def space(self) -> SubjectSpace:
        return SubjectSpace(self.artifacts, self.artifacts.parts(self.key, "space")[0])

    @cached_property
    def features(self) -> Features:
        return Features(
            FixedPointMatrix(np.asarray(np.load(self._folder / "dense.npy", mmap_mode="r"))),
            sparse.load_npz(self._folder / "keywords.npz"),
            np.load(self._folder / "known.npy"),
        )

    def match(self, scores: Scores, about: str) -> Floats:
        """How well each article matches these words: about 1 or more for the best, down to 0."""
        words, space, features = terms_of(scores, about), self.space, self.features
        if space.embed_model:
            vector = space.centred(_embedding(about, space.embed_model))[0]
        else:
            vector = space.of_tfidf(words)[0]
        near = np.maximum(features.dense @ np.pad(vector, (0, _ERAS)), 0)
        exact = (features.keywords @ words.T).toarray().ravel()
        near, exact = (
            part / max(part[features.known].max(initial=0), 1e-9) for part in (near, exact)
        )
        match: Floats = near + _TERM_WEIGHT * exact
        return match


def terms_of(scores: Scores, about: str) -> Sparse:
    """The TF-IDF of a subject's words, as one row."""
    from newstide.text.tfidf import tfidf

    with interpreted():
        counts = scores.model.vocabulary.count([about.replace("_", " ")])
        return tfidf(counts, scores.model.terms["idf"].to_numpy())


def article_features(workspace: Workspace, scores: Scores) -> ArticleFeatures:
    """Made when first needed, and then kept for as long as the study has a learnt subject."""
    artifacts, key = workspace.artifacts, fingerprint(_KIND, VERSION, scores.key)
    if not artifacts.exists(key):
        if not artifacts.exists(space := fingerprint("space", VERSION, scores.model.key)):
            log.info("Preparing the articles for learning subjects. This is needed once a fit.")
        artifacts.make(space, lambda folder: _write_space(scores, folder))
        last = workspace.state.latest.get(_KIND)
        usable = last and artifacts.exists(last) and artifacts.parts(last, "space") == [space]
        earlier = artifacts.path(last) if last and usable else None
        artifacts.make(
            key, partial(_write_features, scores, SubjectSpace(artifacts, space), earlier), [space]
        )
    if workspace.state.latest.get(_KIND) != key:
        with suppress(StudyInUseError), workspace.lock():
            workspace.finish(_KIND, key)
    return ArticleFeatures(artifacts, key)


def keep_features(workspace: Workspace, scores: Scores) -> None:
    """Bring stored features up to date, or let them go if no subject is learnt. Hold the lock."""
    latest = workspace.state.latest
    if not any(subject.about for subject in workspace.settings.subjects.values()):
        workspace.record(latest={stage: key for stage, key in latest.items() if stage != _KIND})
    elif _KIND in latest:
        article_features(workspace, scores)


def _fitted_rows(scores: Scores) -> Ints:
    """Return the rows that the study had at its fit, in an order that no new article changes."""
    articles = scores.selection.columns("id")
    is_known = articles["id"].is_in(scores.model.known_ids.implode())
    rows = (is_known if is_known.any() else ~is_known).arg_true()
    hashes = np.array([zlib.crc32(id_.encode()) for id_ in articles["id"].gather(rows)], np.uint64)
    # Ids that differ by one digit have related checksums, and multiplying scatters those.
    return rows.to_numpy()[np.argsort(hashes * np.uint64(0x9E3779B97F4A7C15))].astype(np.int64)


def _write_space(scores: Scores, folder: Path) -> Facts:
    from newstide.models.semantic import semantic_basis
    from newstide.workspace.embedded import article_embeddings

    known, model = _fitted_rows(scores), _embed_model(scores)
    days = _days(scores.selection.column("date"))[known]
    days = days[~np.isnan(days)]
    first, last = np.quantile(days, [0.005, 0.995]) if len(days) else (0, 0)
    arrays: dict[str, Any] = {"eras": np.linspace(first, last + 1, _ERAS)}
    if model:
        vectors = article_embeddings(scores.selection, model)[known[:_MOST_ARTICLES]]
        variances, axes = np.linalg.eigh(np.cov(vectors.T, bias=True))
        stretch = (variances + 0.05 * variances.mean() + 1e-9) ** -_WHITENING
        arrays["whitening"] = (axes * stretch).astype(np.float32)
    else:
        X = scores.tfidf_of(known[:_MOST_ARTICLES])
        terms = np.sort(np.argsort(-X.getnnz(axis=0), kind="stable")[:_MOST_TERMS])
        common = X[:, terms]
        basis = semantic_basis(common, common.T.tocsr(), _DIMENSIONS, np.random.default_rng(0))
        arrays |= {"terms": terms, "basis": basis.astype(np.float16)}
        vectors = _semantic(X, terms, basis)
    np.savez(folder / "space.npz", centre=vectors.mean(0), **arrays)
    return {"embed_model": model}


def _write_features(
    scores: Scores, space: SubjectSpace, earlier: Path | None, folder: Path
) -> Facts:
    """Write each article's features. Those in the `earlier` artifact are copied, which is quick."""
    from newstide.workspace.embedded import article_embeddings

    articles = scores.selection.columns("row", "date").with_columns(scores.selection.contents)
    dates, places = space.of_dates(articles["date"]), articles["row"].to_numpy()
    shape = len(articles), space.dimensions + dates.shape[1]
    dense = np.lib.format.open_memmap(folder / "dense.npy", "w+", DTYPE, shape)
    dense[:, space.dimensions :] = to_fixed_point(dates)
    vectors, is_new = dense[:, : space.dimensions], np.ones(len(articles), bool)
    if earlier:
        had = pl.DataFrame({"content": np.load(earlier / "contents.npy")}).with_row_index("old")
        pairs = articles.with_row_index("new").join(had, "content", maintain_order="left")
        for part in pairs["new", "old"].iter_slices(_COPIED_AT_ONCE):
            # Mapped afresh each time, so that its pages do not stay in memory.
            old = np.load(earlier / "dense.npy", mmap_mode="r")
            vectors[part["new"]] = old[part["old"], : space.dimensions]
        is_new[pairs["new"]] = False

    def add_shard(shard: tuple[str, slice]) -> None:
        part, span = shard
        if len(rows := np.flatnonzero(is_new & (places >= span.start) & (places < span.stop))):
            X = scores.shard_tfidf(part)[places[rows] - span.start]
            vectors[rows] = to_fixed_point(space.centred(space.of_tfidf(X)))

    if space.embed_model:
        embeddings = article_embeddings(scores.selection, space.embed_model)
        vectors[is_new] = to_fixed_point(space.centred(embeddings[is_new]))
    else:
        thread_map(add_shard, zip(scores.parts, spans(scores.artifacts, scores.parts), strict=True))
    np.save(folder / "contents.npy", articles["content"])
    np.save(folder / "known.npy", _fitted_rows(scores))
    sparse.save_npz(folder / "keywords.npz", scores.keywords, compressed=False)
    return {}


def _embed_model(scores: Scores) -> str | None:
    """Return the topics' embedding model or, if it downloads, the one that `auto` would use."""
    from newstide.workspace.automatic import plan_fit
    from newstide.workspace.embedded import article_embeddings

    model = scores.model
    if model.embed_model or not plan_fit(scores.selection, TextSettings(), ModelSettings()).embeds:
        return model.embed_model
    try:
        if name := embedding_model(model.lexicon.language):
            article_embeddings(scores.selection, name)
    except ModelDownloadError as error:
        log.warning(f"{error} Until the next fit, subjects are learnt from words alone.")
        return None
    return name


@lru_cache(maxsize=256)
def _embedding(words: str, model: str) -> Floats:
    from newstide.embeddings.encoder import Embedder

    return Embedder(model)([words.replace("_", " ")])


def _semantic(X: Sparse, terms: Ints, basis: Floats) -> Floats:
    return unit_rows(X[:, terms] @ basis)


def _days(dates: pl.Series) -> Floats:
    return dates.cast(pl.Float64).fill_null(np.nan).to_numpy()
