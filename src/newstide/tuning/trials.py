"""The training window's counts, for fits that are tried out and never become the study's model."""

from dataclasses import dataclass

import polars as pl

from newstide.errors import NewstideError
from newstide.models.protocol import TextFeatures
from newstide.numeric.arrays import Sparse
from newstide.settings.schema import MOST_TOPICS
from newstide.stages.fit import topic_count
from newstide.stages.select import select
from newstide.stages.vectorize import make_vectors
from newstide.stores.artifacts import Facts
from newstide.workspace.automatic import resolved_kind
from newstide.workspace.folder import Workspace
from newstide.workspace.model import standing_model
from newstide.workspace.training import training_features
from newstide.workspace.vocabulary import StoredVocabulary


@dataclass(frozen=True)
class TrainingCorpus:
    texts: TextFeatures
    terms: pl.DataFrame
    kind: str
    facts: Facts  # of its `vectorize` artifact or its model


def training_corpus(workspace: Workspace, kind: str | None = None) -> TrainingCorpus:
    """Read the training window under the present settings, for this kind or else the study's.

    It is read into memory, so the trials need not hold the study's lock.
    """
    artifacts, settings = workspace.artifacts, workspace.settings
    with workspace.lock():
        model = standing_model(workspace)
        selection = select(workspace, model.key if model else None)
        kind = kind or (model.facts["kind"] if model else settings.model.kind)
        window = settings.model.model_copy(update={"kind": kind})
        stored = StoredVocabulary(
            artifacts, make_vectors(artifacts, selection, settings.text, window)
        )
        kind = resolved_kind(window, stored.facts)
        texts = training_features(artifacts, stored.key)
        return TrainingCorpus(texts, stored.terms, kind, stored.facts)


def default_topics(workspace: Workspace, corpus: TrainingCorpus) -> int:
    """Return the number of topics that a fit would use now, without saving it as the default."""
    return topic_count(workspace, corpus.facts)


def check_topics(topics: int, counts: Sparse) -> None:
    most = min(*counts.shape, MOST_TOPICS)
    if not 1 <= topics <= most:
        raise NewstideError(
            f"{topics} topics cannot be found in {counts.shape[0]:,} articles with "
            f"{counts.shape[1]:,} terms. Ask for 1 to {most}."
        )
