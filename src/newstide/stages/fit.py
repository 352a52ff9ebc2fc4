"""The fit stage: find topics, match them to the last model's, and make them current."""

import logging
import shutil
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import NewstideError
from newstide.models.protocol import FittedTopics, TextFeatures, topic_model
from newstide.models.weights import Weigher
from newstide.numeric.threads import blocks
from newstide.progress import report
from newstide.stages import STAGES, stage_key
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.stores.matrices import BASIS_FILE, load_basis, save_basis
from newstide.topics.terms import SHOWN, split_terms
from newstide.workspace.automatic import next_model_settings, resolved_kind
from newstide.workspace.curation import curated, numbered_rows, update_sheets
from newstide.workspace.defaults import default_topics, state_after_fit
from newstide.workspace.folder import Workspace
from newstide.workspace.model import (
    SPACE_FILE,
    Model,
    installed_versions,
    settings_fingerprint,
)
from newstide.workspace.training import training_features
from newstide.workspace.vocabulary import VOCABULARY_FILES

log = logging.getLogger(__name__)

_WEIGHED_AT_ONCE = 1 << 15  # texts; their weights are dense until the traces are gone


def fit(workspace: Workspace, vectors: str) -> str:
    """Fit a model, make it the current one, and return its key."""
    settings, shape = next_model_settings(workspace), workspace.artifacts.facts(vectors)
    kind, topics = resolved_kind(settings, shape), topic_count(workspace, shape)
    factors = make_factors(workspace.artifacts, vectors, kind, topics, settings.seed)
    return _store_model(workspace, vectors, workspace.finish("fit", factors))


def factors_key(vectors: str, kind: str, topics: int, seed: int) -> str:
    return stage_key("fit", vectors, kind, topics, seed)


def make_factors(artifacts: Artifacts, vectors: str, kind: str, topics: int, seed: int) -> str:
    """Store the topics, largest first, and the training articles' weights.

    It needs nothing but artifacts, so any worker can run it.
    """

    def write(folder: Path) -> Facts:
        read = partial(training_features, artifacts, vectors)  # twice, so the fit has the memory
        fitted = topic_model(kind).fit(read(), topics, seed, lambda step, _: report("fit", step))
        return write_factors(folder, kind, fitted, read()) | {"seed": seed}

    return artifacts.make(factors_key(vectors, kind, topics, seed), write)


def write_factors(
    folder: Path, kind: str, fitted: FittedTopics, texts: TextFeatures, kept: int = 0
) -> Facts:
    """Store the first `kept` topics as they are, and then those that texts use, largest first."""
    weigh, rows = Weigher(kind, fitted), np.arange(texts.counts.shape[0])
    parts = [weigh(texts.take(rows[part]))[0] for part in blocks(len(rows), _WEIGHED_AT_ONCE)]
    weights = sparse.vstack(parts, "csr")
    sizes = (np.asarray(weights.sum(0)).ravel() * fitted.H.any(1))[kept:]
    used = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1e-3)]
    topics = fitted.take(order := np.concatenate([np.arange(kept), kept + used]))
    save_basis(folder, topics.H.T)
    if topics.directions is not None and topics.centre is not None:
        np.savez(folder / SPACE_FILE, directions=topics.directions, centre=topics.centre)
    sparse.save_npz(folder / "weights.npz", weights[:, order].tocsc(), compressed=False)
    fitting = {f"{name} stage": STAGES[name].version for name in ("select", "vectorize", "fit")}
    facts = {"error": fitted.error, "iterations": fitted.iterations}
    return facts | {"versions": installed_versions() | fitting, "kind": kind, "topics": len(order)}


def topic_count(workspace: Workspace, shape: Facts) -> int:
    """Return how many topics a fit would find now. Nothing is recorded until it has succeeded.

    `shape` has the training window's numbers of `articles`, `texts`, `expected_texts` and `terms`.
    """
    most = min(shape["texts"], shape["terms"])
    chosen = workspace.settings.model.topics
    if chosen and chosen > most:
        unit = "passages" if shape["texts"] > shape["articles"] else "articles"
        raise NewstideError(
            f"{chosen} topics cannot be found in {shape['texts']:,} {unit} with "
            f"{shape['terms']:,} terms. Set `topics` under [model] to {most} or fewer."
        )
    default = default_topics(workspace.state, shape["articles"], shape["expected_texts"])
    return int(chosen or min(default, most))


def _store_model(workspace: Workspace, vectors: str, factors: str) -> str:
    artifacts, state = workspace.artifacts, workspace.state
    old = Model(artifacts, state.model) if state.model and artifacts.exists(state.model) else None
    if old and old.facts["factors"] == factors:
        log.info("The same articles and settings give the same model, so it is unchanged.")
        new, previous = old, state.previous_model
    else:
        key = fingerprint("model", factors, state.model, state.next_topic)
        artifacts.make(key, lambda folder: _write_model(folder, workspace, vectors, factors, old))
        new, previous = Model(artifacts, key), old.key if old else state.previous_model
        changes = Counter(change["change"] for change in new.facts["changes"])
        kinds = ["kept", *(["returned"] if changes["returned"] else []), "split", "new", "gone"]
        carried = ", ".join(f"{changes[name]} {name}" for name in kinds)
        found = f"Fitted {new.facts['topics']} topics to {_what_was_read(new)}"
        log.info(f"{found}: {carried} (`newstide export changes`)." if old else f"{found}.")
    shape = artifacts.facts(vectors)
    defaults = state_after_fit(workspace, shape["articles"], shape["expected_texts"])
    make_current(workspace, new, previous, **defaults)
    return new.key


def _what_was_read(model: Model) -> str:
    read = f"{model.facts['articles']:,} articles"
    if model.passage_words:
        read = f"{model.facts['texts']:,} passages of {read}"
    return f"the sentence embeddings of {read}" if model.embed_model else read


def restore(workspace: Workspace) -> str:
    """Swap the current model with the one before it.

    The defaults and the size of the last fit stay: they describe the corpus, and the same growth
    must not cause the refit that was just undone.
    """
    with workspace.lock():
        state = workspace.state
        if not (state.previous_model and workspace.artifacts.exists(state.previous_model)):
            raise NewstideError("There is no earlier model to restore: the study has had one fit.")
        model = Model(workspace.artifacts, state.previous_model)
        curated(workspace, model)  # a fault in topics.csv stops the restore before it begins
        make_current(workspace, model, state.model)
        # The restored model may be of another kind of text.
        score(workspace, select(workspace, model.key), model.key)
    log.info(f"Restored the previous model, with its {model.facts['topics']} topics.")
    return model.key


def make_current(workspace: Workspace, model: Model, previous: str | None, **more: Any) -> None:
    workspace.record(
        model=model.key,
        previous_model=previous,
        fitted_settings=settings_fingerprint(workspace, model),
        next_topic=max(
            workspace.state.next_topic, *(c["topic"] + 1 for c in model.facts["changes"])
        ),
        **more,
    )
    update_sheets(workspace, model)


def copy_into_model(folder: Path, artifacts: Artifacts, vectors: str, factors: str) -> None:
    """Copy all that scoring needs, so that a model outlives the artifacts that it came from."""
    for name in (*VOCABULARY_FILES, "known-ids.parquet"):
        shutil.copyfile(artifacts.path(vectors) / name, folder / name)
    for path in artifacts.path(factors).iterdir():
        if path.name in (BASIS_FILE, SPACE_FILE):
            shutil.copyfile(path, folder / path.name)


def _write_model(
    folder: Path, workspace: Workspace, vectors: str, factors: str, old: Model | None
) -> Facts:
    from newstide.topics.matching import carry_ids, similarity, term_similarity
    from newstide.workspace.descriptions import described_topics
    from newstide.workspace.earlier_topics import earlier_topics

    artifacts = workspace.artifacts
    copy_into_model(folder, artifacts, vectors, factors)
    basis, terms = load_basis(folder), Model(artifacts, vectors).terms
    topics = described_topics(artifacts, vectors, factors, basis)
    top_terms = topics["terms"].list.head(SHOWN).to_list()
    if old:
        old_ids = old.topics["topic"].to_list()
        cosines = similarity(old.basis, old.terms["words"], basis, terms["words"])
    else:  # topics.csv may have outlived its model, or come from another study
        sheet = {entry.topic or 0: split_terms(entry.terms) for entry in numbered_rows(workspace)}
        old_ids = list(sheet)
        cosines = term_similarity(list(sheet.values()), top_terms)
    earlier = earlier_topics(workspace, set(old_ids), basis, terms["words"], top_terms)
    changes = carry_ids(cosines, old_ids, workspace.state.next_topic, earlier)
    ids = pl.Series("topic", [change.topic for change in changes[: len(topics)]])
    topics.insert_column(0, ids).write_parquet(folder / "topics.parquet")
    window = workspace.settings.model.model_dump(include={"train_from", "train_to"})
    made = {
        "vectors": vectors,
        "factors": factors,
        "kind_setting": workspace.settings.model.kind,
        "topics_setting": workspace.settings.model.topics,
        "changes": list(map(asdict, changes)),
        "fitted_after": old and old.key,
    }
    return artifacts.facts(vectors) | artifacts.facts(factors) | window | made
