"""The rules that a model reads texts by. They are data, so that they can be stored with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

# Version 1, of release 0.1.0, joins no broken words and cuts "web2.0" at the point.
VERSION = 2


@dataclass(frozen=True)
class Languages:
    """What `detect` found in a corpus."""

    main: str
    common_words: list[str]  # in place of function words, if the main language has no list
    foreign_words: dict[str, list[str]]  # as in a Lexicon
    foreign_markers: dict[str, list[str]]


@dataclass(frozen=True)
class Lexicon:
    language: str
    stop_words: list[str]
    links: list[str]  # stop words that may stand inside a phrase: "war on terror"
    lemmas: pl.DataFrame  # word, lemma; both in lower case
    version: int = 1
    stop_phrases: list[str] = field(default_factory=list)
    keep_words: list[str] = field(default_factory=list)  # words and phrases, as a user wrote them
    never_names: list[str] = field(default_factory=list)  # stop words whatever their capitals
    # Stop words that count when they are written so: "WHO", "May". None until a corpus is read.
    names: list[str] | None = field(default_factory=list)
    # For each other language in the corpus, its function words, and those that only it has.
    foreign_words: dict[str, list[str]] = field(default_factory=dict)
    foreign_markers: dict[str, list[str]] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """Return all but the lemmas, which are stored as a table."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "lemmas"}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | list[Any], lemmas: pl.DataFrame) -> "Lexicon":
        """Read what `as_json` gave, or the list that a classifier of release 0.1.0 holds."""
        if isinstance(stored, list):
            stored = dict(zip(("language", "stop_words", "links"), stored, strict=True))
        return cls(**stored, lemmas=lemmas)
