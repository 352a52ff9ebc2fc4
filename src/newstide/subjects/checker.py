"""Ask a person about articles, to teach a subject or to audit any line, and keep the answers."""

import logging
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from newstide.analysis.text_kinds import body
from newstide.errors import NewstideError
from newstide.files.plurals import counted
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.reports.current import current_series
from newstide.subjects.audit import answer_deviations, draw
from newstide.subjects.audited import NO_AUDIT, Audit
from newstide.subjects.checks import Answers, Checks, topic_key
from newstide.subjects.excerpts import matching_passages
from newstide.subjects.learner import Learnt
from newstide.subjects.lines import direction, is_member, line_of
from newstide.subjects.passages import relevant_passages
from newstide.subjects.questions import next_questions, span_means
from newstide.subjects.space import terms_of
from newstide.subjects.subject import Subject, subjects_of
from newstide.workspace.folder import SETTINGS_FILE, Workspace

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 10_000
_REPEAT_SHARE = 0.1  # at most this share of the questions are about answers that look wrong
_RECENT, _SETTLED, _LEAST_TO_SETTLE = 20, 0.1, 60
_LEAST_YESES = 5


@dataclass(frozen=True)
class Progress:
    checks: int
    yes: int
    needed: int  # the answers still needed before the subject is drawn
    movement: float | None  # how far the latest answers moved the line, as a share of its height
    settled: bool
    statement: str
    accuracy: str
    timeline: pl.DataFrame | None
    is_share: bool = True  # or else the line counts articles


class Checker:
    """Asks about one subject or topic. It is not safe to share between threads without a lock."""

    def __init__(self, workspace: Workspace, subject: str | int) -> None:
        self._workspace, self._series = workspace, current_series(workspace)
        self._articles = self._series.articles
        self._checks = Checks(workspace, self._articles)
        self._learnt: dict[str, Learnt] = {}
        self.kind: Literal["learnt", "query", "topic"]
        self._subject: Subject | None = None
        asked = str(subject).strip().casefold().removeprefix("subject:")
        for name, own in subjects_of(workspace, self._series.scores).items():
            if name.casefold() == asked:
                self._subject, self.name, self._key = own, name, name
                self.kind = "learnt" if own.is_learnt else "query"
                self.meaning = own.settings.about or own.settings.query or ""
                return
        self._column = self._find_topic(subject)
        topic = self._series.lines.table.row(self._column, named=True)
        self.kind, self.name, self._key = "topic", topic["name"], topic_key(topic["topic"])
        self.meaning = ", ".join(topic["terms"][:10])

    def _find_topic(self, asked: str | int) -> int:
        try:
            return self._series.find_line(self._series.lines, asked)
        except NewstideError as error:
            names = ", ".join(map(repr, self._workspace.settings.subjects))
            advice = f'To start a subject, add [subjects.NAME] and about = "…" to {SETTINGS_FILE}.'
            raise NewstideError(
                f"{error} {f'The subjects are {names}.' if names else advice}"
            ) from None

    def to_check(self, count: int, without: Collection[str] = ()) -> pl.DataFrame:
        """The articles whose answers would teach most. `without` has those already being asked."""
        _require_count(count)
        subject, answers = self._learnt_subject(), self._answers
        free = subject.allowed & ~self._articles["id"].is_in(list(without)).to_numpy()
        learnt, latest = self._learn(answers.latest), answers.latest
        repeats = 0 if subject.checks_needed(answers) else _repeats_due(answers.training, count)
        again = learnt.suspect[free[learnt.suspect]][:repeats]
        if not (len(latest) or subject.learner.match.any()):
            log.warning(
                f"No word of {self.meaning!r} is common enough in the articles to start from, so "
                "the first are drawn at random. Add words that they use to `about`, or a `query`."
            )
        rng = np.random.default_rng([zlib.crc32(self.meaning.encode()), len(answers.training)])
        eligible = free & ~self._already_asked(answers)
        if (originals := eligible & self._articles["copy_of"].is_null().to_numpy()).any():
            eligible = originals
        dense = subject.learner.features.dense
        fresh = next_questions(learnt, dense, self._spans, eligible, count - len(again), rng)
        rows = rng.permutation(np.concatenate([again, fresh]).astype(np.int64))
        return self._described(rows).with_columns(again=np.isin(rows, again))

    def to_audit(self, count: int) -> pl.DataFrame:
        """The audit's unanswered articles. More are drawn if there are fewer than `count`."""
        _require_count(count)
        answers = self._answers
        if (short := count - answers.audit["is_open"].sum()) > 0:
            if self._subject and (needed := self._subject.checks_needed(answers)):
                raise NewstideError(
                    f"{self.name!r} has no line to audit until it has "
                    f"{counted(needed, 'more check')}. Leave out --audit to give them."
                )
            weights, topics = self._weights(answers), self._series.weights
            deviations = answer_deviations(weights, topics, is_probability=self.kind == "learnt")
            # Fresh randomness, so that nobody can have chosen the sample.
            rng, eligible = np.random.default_rng(), ~self._already_asked(answers)
            rows, inverse = draw(self._counted(weights), deviations, eligible, int(short), rng)
            drawn = self._articles.select("id", "title")[rows]
            drawn = drawn.with_columns(weight=inverse, drawn_from=len(self._articles))
            self._checks.add_audit(self._key, drawn)
        rows = self._answers.audit.filter("is_open")["row"].head(count).to_numpy()
        return self._described(rows).with_columns(again=False)

    def answer(self, answers: Mapping[str, bool | None]) -> None:
        """None skips an article. Nothing is saved unless every answer can be."""
        answers = {str(id_): answer for id_, answer in answers.items()}
        asked = self._articles.with_row_index("place").filter(pl.col("id").is_in(list(answers)))
        titles = dict(asked.select("id", pl.col("title").fill_null("")).rows())
        for id_, answer in answers.items():
            if id_ not in titles:
                raise NewstideError(f"The study counts no article with the id {id_!r}.")
            if not (answer is None or isinstance(answer, bool | np.bool_)):
                raise NewstideError(f"The answer for {id_!r} is {answer!r}. Give True or False.")
        if self.kind != "learnt" and not set(asked["place"]) <= set(self._answers.audit["row"]):
            self._learnt_subject()
        self._checks.answer(self._key, answers, titles)

    def undo(self, id_: str) -> None:
        self._checks.take_back(self._key, id_)

    def preload(self) -> None:
        """Read now the files that drawing the line will need, since a build may replace them."""
        self._timeline(self.weights)

    def text(self, id_: str) -> str:
        found = self._workspace.articles.read([id_], with_text=True)
        return "".join(found.select(pl.coalesce("text", "summary", pl.lit(""))).to_series())

    def progress(self) -> Progress:
        answers = self._answers
        checks, yes = len(answers.latest), int(answers.latest["answer"].sum())
        if self._subject and (needed := self._subject.checks_needed(answers)):
            said = f"The line is drawn after {counted(needed, 'more answer')}."
            return Progress(checks, yes, needed, None, False, said, NO_AUDIT, None)
        weights = self._weights(answers)
        timeline, movement = self._timeline(weights), None
        if self.kind == "learnt" and checks >= 2 * _RECENT:
            moved = self._spans @ (weights - self._weights(answers.without_last(_RECENT)))
            movement = float(np.abs(moved).sum() / max((self._spans @ weights).sum(), 1e-9))
        settled = movement is not None and movement < _SETTLED
        settled = settled and checks >= _LEAST_TO_SETTLE and yes >= _LEAST_YESES
        said = _statement(checks, yes, movement, settled) if self.kind == "learnt" else ""
        audited = Audit(answers, self._counted(weights)).record()["statement"]
        is_share = self._series.settings.denominator != "none"
        return Progress(checks, yes, 0, movement, settled, said, audited, timeline, is_share)

    @property
    def weights(self) -> Floats:
        """Each article's weight in the line, by the answers so far."""
        return self._weights(self._answers)

    @property
    def volume(self) -> Ints:
        """The number of articles in each period of the line."""
        return self._series.periods["articles"].to_numpy()

    @property
    def _answers(self) -> Answers:
        return self._checks.of(self._key)

    def _learnt_subject(self) -> Subject:
        if self._subject and self._subject.is_learnt:
            return self._subject
        advice = "give it an `about`" if self._subject else "add a subject with an `about`"
        raise NewstideError(
            f"{self.name!r} is a {self.kind}, so answers teach it nothing. Measure its accuracy "
            f"with --audit N, or {advice} in {SETTINGS_FILE}."
        )

    def _learn(self, latest: pl.DataFrame) -> Learnt:
        if (key := latest.write_csv()) not in self._learnt:
            recent = list(self._learnt.items())[-_RECENT - 1 :]
            self._learnt = dict([*recent, (key, self._learnt_subject().learn(latest))])
        return self._learnt[key]

    def _weights(self, answers: Answers) -> Floats:
        if not self._subject:
            column: Floats = self._series.lines.weights[:, self._column].toarray().ravel()
            return column
        if self._subject.is_learnt:
            return self._subject.with_answers(self._learn(answers.latest), answers.latest)
        return self._subject.weights(answers)

    def _counted(self, weights: Floats) -> Bools:
        if self._subject:
            return is_member(weights)
        leading: Bools = self._series.lines.leading[:, self._column].toarray().ravel() > 0
        return leading

    def _already_asked(self, answers: Answers) -> Bools:
        asked = np.zeros(len(self._articles), bool)
        asked[pl.concat([answers.training["row"], answers.audit["row"]]).to_numpy()] = True
        return asked

    def _timeline(self, weights: Floats) -> pl.DataFrame:
        return self._series.timeline(line_of(self.name, weights)).drop("topic", "name")

    def _described(self, rows: Ints) -> pl.DataFrame:
        shown = self._articles.select("id", "date", "title", "source", "url")[rows]
        stored = self._workspace.articles.read(shown["id"].to_list(), with_text=True)
        stored = shown.select("id").join(stored, "id", "left", maintain_order="left")
        scores, subject = self._series.scores, self._subject
        toward = direction(scores.keywords, self.weights)
        toward = toward / max(toward.max(), 1e-9) + self._own_terms
        texts = stored.select(pl.coalesce(body("full"), "summary")).to_series()
        passages = relevant_passages(scores.model, texts, toward)
        if subject and subject.query and not subject.is_learnt:
            matched = matching_passages(stored, subject.query)
            passages = matched.zip_with(pl.Series(subject.allowed[rows]), passages)
        return shown.with_columns(passages.alias("passage"))

    @cached_property
    def _spans(self) -> Sparse:
        return span_means(self._series.period_of)

    @cached_property
    def _own_terms(self) -> Floats:
        terms: Floats = terms_of(self._series.scores, self.meaning).toarray().ravel()
        return terms


def _repeats_due(training: pl.DataFrame, count: int) -> int:
    """Return how many of the next `count` questions may be about articles already answered."""
    repeated = len(training) - training["row"].n_unique()
    due = max(int(_REPEAT_SHARE * (len(training) + count)) - repeated, 0)
    return min(due, max(int(_REPEAT_SHARE * count), 1), count - 1 or 1)


def _require_count(count: int) -> None:
    if (
        isinstance(count, bool)
        or not isinstance(count, int | np.integer)
        or not 1 <= count <= _MOST_AT_ONCE
    ):
        raise NewstideError(f"Ask for 1 to {_MOST_AT_ONCE:,} articles at a time, not {count!r}.")


def _statement(checks: int, yes: int, movement: float | None, settled: bool) -> str:
    if yes < _LEAST_YESES:
        return (
            f"Only {yes} of {checks} answers are yes, so the line rests mostly on the words of "
            "`about`. Go on, or try words that the articles use."
        )
    if movement is None or checks < _LEAST_TO_SETTLE:
        return f"The line is still rough. It takes {_LEAST_TO_SETTLE} answers or more to settle."
    moved = f"The last {_RECENT} answers moved the line by {movement:.0%} of its height."
    return f"{moved} {'It has settled, so you can stop and audit it.' if settled else 'Go on.'}"
