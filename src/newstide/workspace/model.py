"""A stored model: its vocabulary, cleaning rules and topics, frozen at the fit."""

import platform
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.models.protocol import TopicSet, topic_model
from newstide.numeric.arrays import Bools, Floats
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stores.artifacts import fingerprint
from newstide.stores.matrices import PackedBasis, load_basis
from newstide.topics.curation import Entry
from newstide.topics.terms import SEPARATOR, SHOWN
from newstide.workspace.folder import Workspace
from newstide.workspace.vocabulary import StoredVocabulary

AUTOMATIC_KINDS = ("nmf", "embedding")
SPACE_FILE = "space.npz"  # the directions and centre of a kind that embeds
# The defaults of release 0.1.0, for the settings of [text] and [model] that now default to "auto".
_FORMER_DEFAULTS: tuple[Mapping[str, object], ...] = (
    {"language": "en", "passages": False},
    {"kind": "nmf"},
)
_LIBRARIES = ("newstide", "numpy", "scipy", "numba", "polars", "spacy", "spacy-lookups-data")
# A model of format 1 does not say what fitted it, and only this release wrote that format.
_FORMAT_1_VERSIONS = {"newstide": "0.1.0"}


def installed_versions() -> dict[str, Any]:
    from importlib.metadata import version

    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


class Model(StoredVocabulary):
    """Reads a model's artifact."""

    @property
    def versions(self) -> dict[str, Any]:
        """The versions of the libraries and the stages that fitted the model."""
        return dict(self.facts.get("versions", _FORMAT_1_VERSIONS))

    @cached_property
    def known_ids(self) -> pl.Series:
        """The articles that the study had at the fit, in the training window or not."""
        return self._table("known-ids")["id"]

    @cached_property
    def basis(self) -> Floats:
        """(terms, topics), each column of unit length."""
        return load_basis(self._folder)

    @cached_property
    def packed_basis(self) -> PackedBasis | None:
        return PackedBasis.load(self._folder)

    @cached_property
    def topic_set(self) -> TopicSet:
        if not self.embed_model:
            return TopicSet(self.basis.T)
        with np.load(self._folder / SPACE_FILE) as space:
            return TopicSet(self.basis.T, **space)

    @property
    def embed_model(self) -> str | None:
        """The pretrained model whose embeddings the topics lie among, if they do."""
        return self.facts["embed_model"] if topic_model(self.facts["kind"]).embeds else None

    @property
    def passage_words(self) -> int | None:
        """The usual length of a passage, or None if articles are modelled whole."""
        return self.facts.get("passage_words")

    @property
    def extensions(self) -> list[dict[str, Any]]:
        """For each `fit --extend`, the `topics` and `terms` added, and the `articles` read."""
        return list(self.facts.get("extensions", []))

    @property
    def resolved_settings(self) -> tuple[TextSettings, ModelSettings]:
        """The [text] and [model] that would repeat the fit, with nothing left to "auto"."""
        facts = self.facts
        language = facts.get("language", facts["text"]["language"])
        resolved = {"language": language, "passages": self.passage_words or False}
        known = {name: facts[name] for name in ("kind", "topics", "seed", "train_from", "train_to")}
        return TextSettings(**facts["text"] | resolved), ModelSettings(**known)

    @cached_property
    def topics(self) -> pl.DataFrame:
        """A row for each column of `basis`: topic, name, kind, suggestion, terms, weights."""
        return self._table("topics")

    @property
    def junk(self) -> Bools:
        """Which topics are about no subject. A model of release 0.1.0 marks none."""
        return self.topics.get_column(
            "junk", default=pl.Series([False] * len(self.topics))
        ).to_numpy()

    @cached_property
    def entries(self) -> list[Entry]:
        """The rows of topics.csv before anyone has edited it."""
        columns = self.topics.select(
            "topic",
            "name",
            "kind",
            "suggestion",
            terms=pl.col("terms").list.head(SHOWN).list.join(SEPARATOR),
            auto_name="name",
            auto_kind="kind",
        )
        entries = [Entry(**row) for row in columns.iter_rows(named=True)]
        for at, like in enumerate(self.topics.get_column("like", default=pl.Series([]))):
            if like is not None:
                target = f"{entries[like].topic} ({entries[like].name})"
                advice = f"merge into {target}: their terms and articles are much alike"
                entries[at] = replace(entries[at], suggestion=advice)
        return entries


def settings_fingerprint(workspace: Workspace, model: Model) -> str:
    """Identify [text] and [model], as they bear on whether this model stands."""
    return _fingerprint(model, workspace.settings.text, workspace.settings.model)


def _fingerprint(model: Model, *tables: TextSettings | ModelSettings) -> str:
    """Defaults are left out, so that a release which adds a setting refits no one's model.

    "auto" counts as what it gave the model, so neither an upgrade nor writing that out refits.
    """
    dumps = []
    for table, former, automatic in zip(tables, _FORMER_DEFAULTS, _automatic(model), strict=True):
        dump = table.model_dump(exclude_defaults=True, exclude=set(former))
        for name, default in former.items():
            if (value := getattr(table, name)) == "auto":
                value = automatic.get(name, value)
            if value != default:
                dump[name] = value
        dumps.append(dump)
    return fingerprint("settings", *dumps)


def _automatic(model: Model) -> tuple[Mapping[str, object], ...]:
    """Return what each setting of [text] and [model] that was "auto" at the fit resolved to."""
    facts = model.facts
    if "kind_setting" not in facts:
        return _FORMER_DEFAULTS
    written = facts["text"], {"kind": facts["kind_setting"]}
    return tuple(
        {name: getattr(table, name) for name in former if given[name] == "auto"}
        for table, former, given in zip(
            model.resolved_settings, _FORMER_DEFAULTS, written, strict=True
        )
    )


def standing_model(workspace: Workspace) -> Model | None:
    """Return the current model, unless it is lost or [text] or [model] has changed since the fit.

    A restored model stands both under the settings at the restore and under its own.
    """
    state = workspace.state
    if not (state.model and workspace.artifacts.exists(state.model)):
        return None
    model = Model(workspace.artifacts, state.model)
    if (now := settings_fingerprint(workspace, model)) == state.fitted_settings:
        return model
    own = _own_settings(model, state.default_topics)
    return model if now in own and state.fitted_settings not in own else None


def differs_only_in_window(workspace: Workspace, model: Model) -> bool:
    """Say whether [text] and [model] are the model's own, whatever the training window is now."""
    window = model.resolved_settings[1].model_dump(include={"train_from", "train_to"})
    settings = workspace.settings
    now = _fingerprint(model, settings.text, settings.model.model_copy(update=window))
    state = workspace.state
    return now in {state.fitted_settings, *_own_settings(model, state.default_topics)}


def _own_settings(model: Model, default_topics: int | None) -> set[str]:
    """Return the fingerprints of the settings that can have fitted the model."""
    facts = model.facts
    text, settings = model.resolved_settings
    # A fit can find fewer topics than were set. Release 0.1.0 recorded only the number found.
    found = facts["topics"] - sum(extension["topics"] for extension in model.extensions)
    counts = {found, facts.get("topics_setting", found)}
    if default_topics in counts:
        counts.add(None)
    return {_fingerprint(model, text, settings.model_copy(update={"topics": n})) for n in counts}


def current_model(workspace: Workspace) -> Model:
    if key := workspace.state.model:
        return Model(workspace.artifacts, key)
    raise NewstideError("The study has no model yet. Run `newstide run`.")
