"""The training window's counts, for fits that are tried out and never become the study's model."""

from dataclasses import dataclass

import polars as pl
from scipy import sparse

from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Sparse
from newstide.stages.fit import topic_count
from newstide.stages.select import select
from newstide.stages.vectorize import make_vectors
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, standing_model

MOST_TOPICS = 2000


@dataclass(frozen=True)
class TrainingCorpus:
    counts: Sparse
    terms: pl.DataFrame

    @property
    def idf(self) -> Floats:
        return self.terms["idf"].to_numpy()


def training_corpus(workspace: Workspace) -> TrainingCorpus:
    """Count the training window's terms under the present settings.

    The counts are read into memory, so the trials need not hold the study's lock.
    """
    artifacts, settings = workspace.artifacts, workspace.settings
    with workspace.lock():
        model = standing_model(workspace)
        selection = select(workspace, model.key if model else None)
        key = make_vectors(artifacts, selection, settings.text, settings.model)
        counts = sparse.load_npz(artifacts.path(key) / "counts.npz")
        return TrainingCorpus(counts, Model(artifacts, key).terms)


def default_topics(workspace: Workspace, corpus: TrainingCorpus) -> int:
    """Return the number of topics that a fit would use now, without saving it as the default."""
    articles, terms = corpus.counts.shape
    return topic_count(workspace, {"articles": articles, "terms": terms})


def check_topics(topics: int, counts: Sparse) -> None:
    most = min(*counts.shape, MOST_TOPICS)
    if not 1 <= topics <= most:
        raise NewstideError(
            f"{topics} topics cannot be found in {counts.shape[0]:,} articles with "
            f"{counts.shape[1]:,} terms. Ask for 1 to {most}."
        )
