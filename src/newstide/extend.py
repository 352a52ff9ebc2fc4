"""`fit --extend`: keep a model's topics, and add some for what they explain poorly."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.models.protocol import TopicSet, topic_model
from newstide.settings.schema import MOST_TOPICS
from newstide.stages import stage_key
from newstide.stages.fit import copy_into_model, make_current, write_factors
from newstide.stores.artifacts import Facts, fingerprint
from newstide.stores.matrices import load_basis
from newstide.text.tokens import positions_in
from newstide.topics.matching import TopicChange
from newstide.workspace.curation import curated
from newstide.workspace.descriptions import described_topics
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, current_model, differs_only_in_window, standing_model
from newstide.workspace.selection import Selection, training_articles
from newstide.workspace.training import TrainingTexts, training_features, training_rows
from newstide.workspace.vocabulary import StoredVocabulary, widened, write_vocabulary

log = logging.getLogger(__name__)

_LEAST_ARTICLES_EACH = 3  # with fewer new articles for each new topic, all articles are read
_NEW_TERMS, _NEW_TERMS_SHARE = 1000, 0.1  # the larger of these limits the new terms


def model_to_extend(workspace: Workspace, more: int) -> Model:
    """Return the current model, or say why it cannot gain so many topics."""
    model = current_model(workspace)
    if not workspace.artifacts.exists(model.key):
        raise NewstideError("The study's model is lost. `newstide fit` makes a new one.")
    room = MOST_TOPICS - model.facts["topics"]
    if not 1 <= more <= room:
        raise NewstideError(f"--extend is {more}. Ask for 1 to {room:,} more topics.")
    if not (standing_model(workspace) or differs_only_in_window(workspace, model)):
        raise NewstideError(
            "[text] or [model] has changed since the fit, and --extend keeps the model's own "
            "settings. Undo the change, or fit again with `newstide fit`."
        )
    curated(workspace, model)  # a fault in topics.csv stops this before it begins
    return model


def extend(workspace: Workspace, selection: str, model: str, more: int) -> str:
    """Make a model with `more` topics than this one, make it current, and return its key."""
    artifacts = workspace.artifacts
    old, selected = Model(artifacts, model), Selection(artifacts, selection)
    stories = selected.articles.filter(pl.col("copy_of").is_null())
    if more > len(stories):
        raise NewstideError(f"{more} more topics cannot be found in {len(stories):,} articles.")
    read = _unseen(old, stories)
    if len(read) < _LEAST_ARTICLES_EACH * more:
        read = stories
    vectors = workspace.finish("vectorize", _make_vectors(old, selected, stories, read))
    factors = _make_factors(old, vectors, read["id"], more)
    first_id = workspace.state.next_topic

    def write(folder: Path) -> Facts:
        return _write_model(folder, old, vectors, factors, first_id, len(read))

    new = Model(artifacts, artifacts.make(fingerprint("model", factors), write))
    workspace.finish("fit", factors)
    in_window = training_articles(selected.articles, workspace.settings.model)
    make_current(workspace, new, old.key, fitted_articles=len(in_window))
    added = new.topics[len(old.topics) :]
    log.info(
        f"Kept {counted(len(old.topics), 'topic')}, and added {len(added)} from "
        f"{counted(len(read), 'article')}:"
    )
    for topic, name in added.select("topic", "name").rows():
        log.info(f"  {topic}  {name}")
    return new.key


def _unseen(model: Model, stories: pl.DataFrame) -> pl.DataFrame:
    """Return the stories that came after the last fit, or lay outside its training window."""
    seen = stories.filter(pl.col("id").is_in(model.known_ids.implode()))
    if not model.extensions:
        seen = training_articles(seen, model.resolved_settings[1])
    return stories.join(seen, "id", "anti", maintain_order="left")


def _make_vectors(
    model: Model, selection: Selection, stories: pl.DataFrame, read: pl.DataFrame
) -> str:
    """Count every story in the model's terms, and in the commonest others of those in `read`."""

    def write(folder: Path) -> Facts:
        # New boilerplate is just what the model would explain worst.
        lines = pl.concat([model.repeated_lines, selection.repeated_lines]).unique(
            maintain_order=True
        )
        newer, texts = (
            TrainingTexts(selection, articles, lines, model.passage_words)
            for articles in (read, stories)
        )
        text, _ = model.resolved_settings
        most = max(_NEW_TERMS, round(_NEW_TERMS_SHARE * len(model.terms)))
        vocabulary, counts = widened(model.vocabulary, newer, texts, text, most)
        write_vocabulary(folder, vocabulary, lines)
        facts = {"text": model.facts["text"], "language": vocabulary.lexicon.language}
        written = texts.write(folder, counts, model.embed_model)
        return facts | written | {"expected_texts": written["texts"], "idf_power": model.idf_power}

    key = stage_key("vectorize", selection.facts["content"], model.key, len(read))
    return model.artifacts.make(key, write)


def _make_factors(model: Model, vectors: str, ids: pl.Series, more: int) -> str:
    """Store the model's topics, and after them those that the articles with these ids need."""
    artifacts, kind, seed = model.artifacts, model.facts["kind"], model.facts["seed"]

    def write(folder: Path) -> Facts:
        texts, kept = training_features(artifacts, vectors), _in_terms_of(model, vectors)
        owners = training_rows(artifacts, vectors, ["id"])["id"]
        read = texts.take(np.flatnonzero(owners.is_in(ids.implode())))
        most = min(more, *read.counts.shape)
        fitted = topic_model(kind).extend(read, kept, most, seed) if read.counts.nnz else None
        facts = write_factors(folder, kind, fitted, texts, len(kept.H)) if fitted else {}
        if facts.get("topics", 0) <= len(kept.H):
            raise NewstideError("The topics leave nothing unexplained, so none was added.")
        return facts | {"seed": seed}

    return artifacts.make(stage_key("fit", vectors, model.key, more), write)


def _in_terms_of(model: Model, vectors: str) -> TopicSet:
    """Return the model's topics, with no weight for the terms that they lack."""
    words = StoredVocabulary(model.artifacts, vectors).terms["words"]
    basis = np.zeros((len(words), len(model.topics)), np.float32)
    basis[positions_in(model.terms["words"], words)] = model.basis
    return replace(model.topic_set, H=basis.T)


def _write_model(
    folder: Path, old: Model, vectors: str, factors: str, first_id: int, articles: int
) -> Facts:
    artifacts = old.artifacts
    copy_into_model(folder, artifacts, vectors, factors)
    added = described_topics(artifacts, vectors, factors, load_basis(folder))[len(old.topics) :]
    added = added.with_columns(topic=first_id + pl.int_range(pl.len()))
    topics = pl.concat([old.topics, added], how="diagonal_relaxed")
    topics.with_columns(pl.col("junk").fill_null(False)).write_parquet(folder / "topics.parquet")
    changes = [TopicChange("kept", topic, 1.0) for topic in old.topics["topic"]]
    changes += [TopicChange("new", topic) for topic in added["topic"]]
    shape = artifacts.facts(vectors)
    terms = shape["terms"] - len(old.terms)
    extension = {"topics": len(added), "articles": articles, "terms": terms}
    return old.facts | {
        "topics": len(topics),
        "terms": shape["terms"],
        "content": shape["content"],
        "vectors": vectors,
        "factors": factors,
        "changes": list(map(asdict, changes)),
        "fitted_after": old.key,
        "extensions": [*old.extensions, extension],
    }
