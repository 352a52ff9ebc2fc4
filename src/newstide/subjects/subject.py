"""One subject of a study: each article's weight in it, by its query and its checks."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.numeric.arrays import Bools, Floats
from newstide.settings.schema import SubjectSettings
from newstide.subjects.checks import Answers, is_topic_key
from newstide.subjects.index import PART_NAMES, current_index
from newstide.subjects.learner import Learner, Learnt
from newstide.subjects.query import Query, parse
from newstide.subjects.space import article_features
from newstide.workspace.folder import SETTINGS_FILE, Workspace
from newstide.workspace.scores import Scores

log = logging.getLogger(__name__)

LEAST_CHECKS = 20  # with fewer, a line's level is often several times too high
LEAST_WEIGHT = 0.01


def parsed_query(name: str, settings: SubjectSettings) -> Query | None:
    try:
        return parse(settings.query) if settings.query else None
    except NewstideError as error:
        raise NewstideError(f"{SETTINGS_FILE}, subject {name!r}: {error}") from None


@dataclass(frozen=True)
class Subject:
    workspace: Workspace
    scores: Scores
    name: str
    settings: SubjectSettings

    @property
    def is_learnt(self) -> bool:
        return self.settings.about is not None

    @cached_property
    def query(self) -> Query | None:
        return parsed_query(self.name, self.settings)

    @cached_property
    def allowed(self) -> Bools:
        """The articles that match the query, in the kind of text that the study models.

        Searching every full text that happens to be stored would raise the line where more are.
        """
        selection = self.scores.selection
        if not self.query:
            return np.ones(selection.facts["selected"], bool)
        ids = current_index(self.workspace).matching(self.query, selection.facts["text_kind"])
        matches = selection.column("id").is_in(ids.implode())
        if not matches.any():
            log.warning(f"No article's {self.parts_read} matches {self.settings.query}.")
        return matches.to_numpy()

    @property
    def parts_read(self) -> str:
        """What its query reads of an article, in words."""
        return PART_NAMES[self.scores.selection.facts["text_kind"]]

    @cached_property
    def learner(self) -> Learner:
        stored = article_features(self.workspace, self.scores)
        match = stored.match(self.scores, self.settings.about or "")
        return Learner(stored.features, match, self.allowed)

    def learn(self, latest: pl.DataFrame) -> Learnt:
        """`latest` is as `Answers.latest`."""
        return self.learner.learn(*(latest[name].to_numpy() for name in ("row", "answer", "times")))

    def checks_needed(self, answers: Answers) -> int:
        """How many more answers it needs before it is drawn."""
        if not self.is_learnt:
            return 0
        asked = answers.training["row"].unique().to_numpy()
        left = self.allowed.sum() - self.allowed[asked].sum()
        missing = LEAST_CHECKS - len(answers.latest)
        # A narrow query can run out of matches to ask about.
        return int(np.clip(missing, 0, left)) if len(answers.latest) or not len(asked) else missing

    def weights(self, answers: Answers) -> Floats:
        if not self.is_learnt:
            return self.allowed.astype(np.float32)
        return self.with_answers(self.learn(answers.latest), answers.latest)

    def with_answers(self, learnt: Learnt, latest: pl.DataFrame) -> Floats:
        """An article that a person has answered for counts as they said."""
        weights = learnt.probabilities.round(4).astype(np.float32)
        weights[latest["row"].to_numpy()] = latest["answer"].to_numpy()
        return weights * (self.allowed & (weights >= LEAST_WEIGHT))


def subjects_of(workspace: Workspace, scores: Scores) -> dict[str, Subject]:
    """Those of study.toml. Each needs a name that checks.csv can tell from any other."""
    defined, seen = workspace.settings.subjects, {""}
    for name in defined:
        if name != name.strip() or name.casefold() in seen or is_topic_key(name):
            raise NewstideError(
                f"{SETTINGS_FILE}: rename the subject {name!r}. A name must differ from the others "
                'by more than its case, have no space at either end, and not be like "topic 3".'
            )
        seen.add(name.casefold())
    return {name: Subject(workspace, scores, name, own) for name, own in defined.items()}
