"""What "auto" means for a fit: its kind of model, its passages and the weight of rare terms."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.embeddings.hub import embedding_model
from newstide.errors import NewstideError
from newstide.models.protocol import topic_model
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stores.artifacts import Facts
from newstide.stores.word_counts import word_counts
from newstide.workspace.curation import anyone_has_edited
from newstide.workspace.folder import Workspace
from newstide.workspace.model import AUTOMATIC_KINDS, Model
from newstide.workspace.passages import passage_counts
from newstide.workspace.selection import Selection, training_articles

_LEAST_ARTICLES, _SHORT_WORDS = 2000, 60
_LONG_WORDS, _PASSAGE_WORDS = 2000, 400
# In a text of a few words, a common one is so large a part that NMF would make a topic of it.
_SHORT_IDF_POWER = 2


@dataclass(frozen=True)
class FitPlan:
    """What follows from the settings and the lengths of the training window's articles."""

    articles: int
    embeds: bool  # unless the language turns out to have no embedding model
    passage_words: int | None
    expected_texts: int  # articles or passages; the default number of topics goes by this
    idf_power: float


def plan_fit(selection: Selection, text: TextSettings, model: ModelSettings) -> FitPlan:
    words = _words(training_articles(selection.articles, model), selection.facts["text_kind"])
    short = len(words) > 0 and bool(np.median(words.to_numpy()) < _SHORT_WORDS)
    if model.kind == "auto":
        embeds = short and len(words) >= _LEAST_ARTICLES
    else:
        embeds = topic_model(model.kind).embeds
    size = _passage_words(words) if text.passages == "auto" else text.passages or None
    power = (_SHORT_IDF_POWER if short else 1) if text.idf_power is None else text.idf_power
    return FitPlan(len(words), embeds, size, int(passage_counts(words, size).sum()), power)


def _words(articles: pl.DataFrame, text_kind: str) -> pl.Series:
    if text_kind == "full":
        return articles["words"]
    return word_counts(articles["summary" if text_kind == "abstract" else "title"])


def _passage_words(words: pl.Series) -> int | None:
    """Passages are used if most of the corpus's words are in long texts."""
    return _PASSAGE_WORDS if 2 * words.filter(words >= _LONG_WORDS).sum() > words.sum() else None


def next_model_settings(workspace: Workspace) -> ModelSettings:
    """Return [model] for the next fit.

    Few names carry across to another kind, so "auto" keeps the kind of an edited model.
    """
    settings, key = workspace.settings.model, workspace.state.model
    if settings.kind == "auto" and key and workspace.artifacts.exists(key):
        model = Model(workspace.artifacts, key)
        if model.facts["kind"] in AUTOMATIC_KINDS and anyone_has_edited(workspace, model):
            return settings.model_copy(update={"kind": model.facts["kind"]})
    return settings


def resolved_kind(settings: ModelSettings, vectors: Facts) -> str:
    """Return the kind to fit to the `vectorize` artifact that has these facts."""
    if settings.kind == "auto":
        return "embedding" if vectors["embed_model"] else "nmf"
    if topic_model(settings.kind).embeds and not embedding_model(vectors["language"]):
        raise NewstideError(
            f"No embedding model reads the language {vectors['language']!r}. "
            'Set `kind = "nmf"` under [model].'
        )
    return settings.kind
