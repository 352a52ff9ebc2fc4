"""A study's subjects as lines, for drawing beside its topics."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.filters import EVERY_ARTICLE, ArticleFilter
from newstide.analysis.lines import MEMBER_WEIGHT, Lines
from newstide.files.plurals import counted
from newstide.numeric.arrays import Bools, Floats, Sparse
from newstide.settings.schema import SubjectSettings
from newstide.subjects import space
from newstide.subjects.checks import Answers, Checks, is_topic_key
from newstide.subjects.index import keep_index
from newstide.subjects.subject import Subject, subjects_of
from newstide.workspace.folder import CHECKS_FILE, SETTINGS_FILE, Workspace
from newstide.workspace.series import Series

log = logging.getLogger(__name__)

_VERSION = 1  # raise it if the same checks would give other lines
_TERMS = 20


@dataclass(frozen=True)
class Subjects:
    """Each subject is learnt once, however many of its results are asked for."""

    workspace: Workspace
    series: Series

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.workspace, self.series.scores.selection.columns("id", "title"))

    @cached_property
    def all(self) -> dict[str, Subject]:
        return subjects_of(self.workspace, self.series.scores)

    @cached_property
    def answers(self) -> dict[str, Answers]:
        answers = {name: self.checks.of(name) for name in self.all}
        for name, own in answers.items():
            if own.unknown:
                log.warning(
                    f"{CHECKS_FILE} has {counted(own.unknown, 'row')} for {name!r} whose article "
                    "the study does not count. They are kept, and not used."
                )
        known = {name.lower() for name in self.all}
        for name in self.checks.subjects:
            if name.lower() not in known and not is_topic_key(name):
                log.warning(
                    f"{CHECKS_FILE} has answers for {name!r}, but {SETTINGS_FILE} has no such "
                    "subject. If you renamed it, rename it there too."
                )
        return answers

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """Each article's weight in each subject that has enough checks to be drawn."""
        found = {}
        for name, subject in self.all.items():
            if needed := subject.checks_needed(self.answers[name]):
                log.warning(
                    f"The subject {name!r} is not drawn until it has "
                    f"{counted(needed, 'more check')}. Give them with `newstide check`."
                )
            else:
                found[name] = subject.weights(self.answers[name])
        return found

    @cached_property
    def plain_lines(self) -> Lines:
        """The subjects as lines, without their terms, spikes and best articles."""
        return _lines(self.weights, len(self.series.period_of))

    @cached_property
    def lines(self) -> Lines | None:
        return self.lines_among(EVERY_ARTICLE)

    def lines_among(self, only: ArticleFilter) -> Lines | None:
        if not self.weights:
            return None
        lines, scores = self.plain_lines, self.series.scores
        directions = np.array([direction(scores.keywords, own) for own in self.weights.values()])
        best = [np.argsort(-own)[: min(_TERMS, np.count_nonzero(own))] for own in directions]
        table = lines.table.with_columns(
            pl.Series("terms", [scores.model.written_terms[at] for at in best], pl.List(pl.String)),
            pl.Series(
                "weights",
                [d[at] for d, at in zip(directions, best, strict=True)],
                pl.List(pl.Float64),
            ),
        )
        strength = lines.leading.multiply(lines.weights).multiply(
            scores.keywords @ directions.T + 1e-9
        )
        return self.series.described(replace(lines, table=table), strength.tocsc(), only)

    @property
    def stamp(self) -> object:
        """A value for the build's fingerprint, which changes with the subjects or the checks."""
        defined = list(self.workspace.settings.subjects.items())
        return defined and [_VERSION, space.VERSION, defined, self.checks.stamp]

    def keep_stores(self) -> None:
        """Keep the index and the features, if the study has them, true to its articles."""
        keep_index(self.workspace)
        space.keep_features(self.workspace, self.series.scores)


def query_line(workspace: Workspace, series: Series, query: str) -> Lines:
    subject = Subject(workspace, series.scores, query, SubjectSettings(query=query))
    log.info(f"The line counts the articles whose {subject.parts_read} matches.")
    return _lines({query: subject.allowed.astype(np.float32)}, len(subject.allowed), "query")


def line_of(name: str, weights: Floats) -> Lines:
    return _lines({name: weights}, len(weights))


def _lines(weights: dict[str, Floats], articles: int, kind: str = "subject") -> Lines:
    columns = np.array(list(weights.values()), np.float32).reshape(len(weights), articles).T
    lines = Lines.of_members(kind, list(weights), is_member(columns).astype(np.float32))
    matrix = sparse.csr_matrix(columns)
    return replace(lines, weights=matrix, top3=matrix)


def is_member(weights: Floats) -> Bools:
    """Mark the articles that a subject counts as its own, given their weights in it."""
    return weights >= MEMBER_WEIGHT


def direction(keywords: Sparse, weights: Floats) -> Floats:
    """How much more each term weighs in a line's articles than in the rest, or else 0."""
    inside, outside = (keywords.T @ side / max(side.sum(), 1) for side in (weights, 1 - weights))
    more: Floats = np.maximum(inside - outside, 0)
    return more
