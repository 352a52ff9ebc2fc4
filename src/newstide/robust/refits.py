"""Fit the study's articles again with other seeds and numbers of topics."""

import logging
from collections.abc import Sequence
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np

from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.numeric.arrays import Floats
from newstide.progress import tracked
from newstide.robust.stored import FORMAT, TrialFit, keep_refits
from newstide.robust.weighing import weigh
from newstide.settings.schema import MOST_TOPICS
from newstide.stages import STAGES
from newstide.stages.fit import copy_into_model, make_factors
from newstide.stages.vectorize import make_vectors
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.stores.scratch import ScratchArtifacts
from newstide.topics.matching import similarity
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.scores import Scores
from newstide.workspace.selection import Selection

log = logging.getLogger(__name__)

_AROUND = np.array([0.8, 1, 1.2])  # the default numbers of topics, as multiples of the model's


def refit(workspace: Workspace, scores: Scores, fits: Sequence[dict[str, int]]) -> None:
    """Make and store the planned fits. Hold the study's lock to call this."""
    model, selection = scores.model, scores.selection

    def write(folder: Path) -> Facts:
        counts = ", ".join(dict.fromkeys(str(fit["topics"]) for fit in fits))
        log.info(f"Making {counted(len(fits), 'fit')}, of {counts} topics.")
        artifacts = ScratchArtifacts(workspace.artifacts)
        vectors = _training_vectors(artifacts, model, selection)
        for number, fit in enumerate(tracked("robust", fits)):
            # A store of its own, so that each fit's large files go before the next is made.
            trial = _trial_model(ScratchArtifacts(artifacts), model, vectors, **fit)
            TrialFit(weigh(trial, selection), _cosines(model, trial)).write(folder, number)
        selection.articles.select("id").write_parquet(folder / "ids.parquet")
        return {"format": FORMAT, "model": model.key, "date": date.today(), "fits": fits}

    key = fingerprint("refits", FORMAT, STAGES["fit"].version, scores.key, fits)
    keep_refits(workspace, model.key, workspace.artifacts.make(key, write))


def plan_fits(model: Model, seeds: int, topics: Sequence[int] | None) -> list[dict[str, int]]:
    """Return each fit's topics and seed. No two share a seed, and none has the model's."""
    facts = model.facts
    most = min(facts.get("texts") or facts["articles"], facts["terms"], MOST_TOPICS)
    if seeds < 1:
        raise NewstideError(f"--seeds is {seeds}. Ask for 1 or more fits of each number of topics.")
    if topics is None or not len(topics):
        topics = list((facts["topics"] * _AROUND).round().clip(1, most))
    counts = sorted(set(map(int, topics)))
    if wrong := [count for count in counts if not 1 <= count <= most]:
        raise NewstideError(f"--topics has {wrong[0]}, and this study allows 1 to {most}.")
    pairs = enumerate(product(counts, range(seeds)), facts["seed"] + 1)
    return [{"topics": count, "seed": seed} for seed, (count, _) in pairs]


def _training_vectors(artifacts: Artifacts, model: Model, selection: Selection) -> str:
    """Return the features that the model was fitted to.

    A restored model has lost them, so its training window is counted again under its settings.
    """
    facts = model.facts
    if artifacts.exists(facts["vectors"]):
        return str(facts["vectors"])
    text, settings = model.resolved_settings
    text = text.model_copy(
        update={"sublinear_tf": model.sublinear_tf, "idf_power": model.idf_power}
    )
    if facts.get("extensions"):  # it was extended with every article, whatever its window
        settings = settings.model_copy(update={"train_from": None, "train_to": None})
    return make_vectors(artifacts, selection.key, text, settings)


def _trial_model(artifacts: Artifacts, model: Model, vectors: str, topics: int, seed: int) -> Model:
    """Fit a model of the same kind, which can score texts but has no ids or names."""
    factors = make_factors(artifacts, vectors, model.facts["kind"], topics, seed)

    def write(folder: Path) -> Facts:
        copy_into_model(folder, artifacts, vectors, factors)
        return artifacts.facts(vectors) | artifacts.facts(factors) | {"vectors": vectors}

    return Model(artifacts, artifacts.make(fingerprint("trial", factors), write))


def _cosines(model: Model, trial: Model) -> Floats:
    across = similarity(model.basis, model.terms["words"], trial.basis, trial.terms["words"])
    return np.block(
        [[model.basis.T @ model.basis, across], [across.T, trial.basis.T @ trial.basis]]
    )
