"""Compare two fits, pairing their topics as a refit does. The study's model is left as it is."""

import logging
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.models.nmf import als
from newstide.models.protocol import KINDS, TopicSet, stacked, topic_model
from newstide.numeric.ranking import top_positions
from newstide.progress import tracked
from newstide.reports.current import current_selection
from newstide.topics.matching import GOOD_MATCH, pair, similarity
from newstide.tuning.trials import TrainingCorpus, check_topics, default_topics, training_corpus
from newstide.workspace.curation import curated
from newstide.workspace.features import FeatureReader
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, current_model
from newstide.workspace.selection import training_articles
from newstide.workspace.shards import read_shard

log = logging.getLogger(__name__)

_STORED = ("current", "previous")
# The kind of model that each method fits.
_KINDS = {f"{maker}{kind}": kind for maker in ("", "sklearn-") for kind in KINDS} | {"als": "nmf"}
_MEASURES = ("error", "mean_squared_error", "perplexity")
_TERMS = 6


@dataclass(frozen=True)
class Comparison:
    fits: pl.DataFrame  # fit, kind, topics, seconds, and error, mean_squared_error or perplexity
    topics: pl.DataFrame  # the pairs, most similar first, then the topics that have no partner


@dataclass(frozen=True)
class _Fit:
    name: str
    topics: TopicSet
    corpus: TrainingCorpus
    ids: list[int]
    names: list[str] | None = None
    seconds: float | None = None


def compare(
    workspace: Workspace, left: str = "current", right: str = "sklearn", topics: int | None = None
) -> Comparison:
    """Compare two fits. Each is `current`, `previous`, or METHOD[:TOPICS[:SEED]] to fit now."""
    asked = {spec: _parse(spec) for spec in (left, right)}
    models = {
        spec: _stored_model(workspace, method)
        for spec, (method, _) in asked.items()
        if method in _STORED
    }
    like = next(iter(models.values())).facts if models else {}
    corpus_for, settings = cache(partial(training_corpus, workspace)), workspace.settings.model
    with workspace.lock():
        stored = {spec: _stored_fit(workspace, spec, model) for spec, model in models.items()}
    topics = like.get("topics") if topics is None else topics
    recipes = {}
    for spec, (method, numbers) in asked.items():
        if spec not in stored:
            corpus = corpus_for(_KINDS.get(method) or like.get("kind"))
            k = numbers[0] if numbers else topics
            k = default_topics(workspace, corpus) if k is None else k
            check_topics(k, corpus.texts.counts)  # before the other fit has taken its minutes
            recipes[spec] = corpus, method, k, numbers[1] if numbers[1:] else settings.seed
    fits = [
        stored.get(spec) or _fresh_fit(spec, *recipes[spec])
        for spec in tracked("compare", [left, right])
    ]
    schema = {"seconds": pl.Float64, **dict.fromkeys(_MEASURES, pl.Float64)}
    measured = pl.DataFrame(list(map(_measured, fits)), schema_overrides=schema)
    return Comparison(measured, _paired(*fits))


def _parse(spec: str) -> tuple[str, list[int]]:
    method, *numbers = spec.strip().lower().replace("scikit-learn", "sklearn").split(":")
    most = 0 if method in _STORED else 2
    known = (*_STORED, *_KINDS, "sklearn")
    if method not in known or len(numbers) > most or not all(map(str.isdecimal, numbers)):
        raise NewstideError(
            f"There is no fit {spec!r}. Choose from: {', '.join(known)}. A method may be followed "
            "by a number of topics and a seed, as in nmf:20 or lda:20:1."
        )
    return method, list(map(int, numbers))


def _stored_model(workspace: Workspace, which: str) -> Model:
    if which == "current":
        return current_model(workspace)
    if key := workspace.state.previous_model:
        return Model(workspace.artifacts, key)
    raise NewstideError(
        "There is no previous model until a refit. Compare with a method, such as `nmf`."
    )


def _stored_fit(workspace: Workspace, which: str, model: Model) -> _Fit:
    """Load a stored model, and count the present training window in its own vocabulary."""
    selection = current_selection(workspace)
    training = training_articles(selection.articles, workspace.settings.model)["id"].implode()
    reader, parts = FeatureReader(model, selection.facts["content"]), []
    for shard in selection.shards:
        texts, owners = reader.of_shard(shard)
        trained = read_shard(model.artifacts, shard, ["id"])["id"].is_in(training).to_numpy()
        parts.append(texts.take(np.flatnonzero(trained[owners])))
    names = {entry.topic: entry.name for entry in curated(workspace, current_model(workspace))}
    ids = model.topics["topic"].to_list()
    return _Fit(
        which,
        replace(model.topic_set, H=np.array(model.basis.T)),
        TrainingCorpus(stacked(parts), model.terms, model.facts["kind"], model.facts),
        ids,
        [names.get(entry.topic, entry.name) for entry in model.entries],
    )


def _fresh_fit(name: str, corpus: TrainingCorpus, method: str, k: int, seed: int) -> _Fit:
    started = perf_counter()
    topics: TopicSet
    if method == "als":
        topics = als.factorise(corpus.texts.factorised, k, np.random.default_rng(seed))
    elif method.startswith("sklearn"):
        log.info("Fitting with scikit-learn, which can take many minutes on a large study.")
        topics = _scikit_learn(corpus, k, seed)
    else:
        topics = topic_model(method).fit(corpus.texts, k, seed)
    return _Fit(name, topics, corpus, list(range(len(topics.H))), None, perf_counter() - started)


def _paired(left: _Fit, right: _Fit) -> pl.DataFrame:
    cosines = similarity(
        left.topics.H.T, left.corpus.terms["words"], right.topics.H.T, right.corpus.terms["words"]
    )
    matched = pair(cosines, GOOD_MATCH)
    rest = [
        np.setdiff1d(np.arange(n), taken) for n, taken in zip(cosines.shape, matched, strict=True)
    ]
    loose = pair(cosines[np.ix_(*rest)])
    lefts, rights = (np.r_[matched[side], rest[side][loose[side]]] for side in (0, 1))
    pairs = pl.DataFrame(
        {
            "left": lefts,
            "right": rights,
            "similarity": cosines[lefts, rights].clip(max=1).astype(float),
            "matched": np.arange(len(lefts)) < len(matched[0]),
        }
    )
    return (
        pairs.join(_described(left, "left"), "left", "full", coalesce=True)
        .join(_described(right, "right"), "right", "full", coalesce=True)
        .sort(-pl.col("similarity"), "left", "right", nulls_last=True)
        .select("similarity", pl.col("matched").fill_null(False), pl.col("^(left|right)_.*$"))
    )


def _described(fit: _Fit, side: str) -> pl.DataFrame:
    spelled = fit.corpus.terms["term"]
    terms = [spelled.gather(top_positions(row, _TERMS)).to_list() for row in fit.topics.H]
    columns = {"topic": fit.ids, "name": fit.names, "terms": pl.Series(terms, dtype=pl.List(str))}
    named = {f"{side}_{name}": values for name, values in columns.items() if values is not None}
    return pl.DataFrame({side: np.arange(len(terms)), **named})


def _scikit_learn(corpus: TrainingCorpus, k: int, seed: int) -> TopicSet:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return topic_model(corpus.kind).fit_with_scikit_learn(corpus.texts, k, seed % 2**32)


def _measured(fit: _Fit) -> dict[str, Any]:
    kind = fit.corpus.kind
    row = {"fit": fit.name, "kind": kind, "topics": len(fit.ids), "seconds": fit.seconds}
    errors = topic_model(kind).errors(fit.corpus.texts, fit.topics)
    return row | dict.fromkeys(_MEASURES) | errors
