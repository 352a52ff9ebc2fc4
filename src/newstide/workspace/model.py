"""A stored model: its vocabulary, cleaning rules and topics, frozen at the fit."""

import platform
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.numeric.arrays import Bools, Floats
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stores.artifacts import fingerprint
from newstide.topics.curation import Entry
from newstide.topics.terms import SEPARATOR, SHOWN
from newstide.workspace.folder import Workspace
from newstide.workspace.vocabulary import StoredVocabulary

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
        """(terms, topics), each column of unit length; read from disk as it is used."""
        basis: Floats = np.load(self._folder / "basis.npy", mmap_mode="r")
        return basis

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
        return [Entry(**row) for row in columns.iter_rows(named=True)]


def settings_fingerprint(workspace: Workspace) -> str:
    return _fingerprint(workspace.settings.text, workspace.settings.model)


def _fingerprint(*tables: TextSettings | ModelSettings) -> str:
    # Defaults are left out, so that a release which adds a setting refits no one's model.
    return fingerprint("settings", *(table.model_dump(exclude_defaults=True) for table in tables))


def standing_model(workspace: Workspace) -> Model | None:
    """Return the current model, unless it is lost or [text] or [model] has changed since the fit.

    A restored model stands both under the settings at the restore and under its own.
    """
    state, now = workspace.state, settings_fingerprint(workspace)
    if not (state.model and workspace.artifacts.exists(state.model)):
        return None
    model = Model(workspace.artifacts, state.model)
    if now == state.fitted_settings:
        return model
    own = _own_settings(model, state.default_topics)
    return model if now in own and state.fitted_settings not in own else None


def _own_settings(model: Model, default_topics: int | None) -> set[str]:
    """Return the fingerprints of the settings that can have fitted the model."""
    facts = model.facts
    text = TextSettings.model_validate(facts["text"])
    known = {name: facts[name] for name in ("kind", "seed", "train_from", "train_to")}
    # A fit can find fewer topics than were set. Release 0.1.0 recorded only the number found.
    counts = {facts["topics"], facts.get("topics_setting", facts["topics"])}
    if default_topics in counts:
        counts.add(None)
    return {_fingerprint(text, ModelSettings(**known, topics=count)) for count in counts}


def current_model(workspace: Workspace) -> Model:
    if key := workspace.state.model:
        return Model(workspace.artifacts, key)
    raise NewstideError("The study has no model yet. Run `newstide run`.")
