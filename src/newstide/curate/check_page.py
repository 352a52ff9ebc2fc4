"""What the `check` page asks, and how its answers reach checks.csv."""

import logging
import shlex
from dataclasses import dataclass
from typing import Any

import polars as pl

from newstide.curate.requests import AboutQuestion, Answer, CheckReplies, CheckReply
from newstide.curate.server import Routes
from newstide.errors import NewstideError
from newstide.explorer.cards import written_date
from newstide.explorer.opening import usual_window
from newstide.numeric.arrays import Ints
from newstide.subjects.checker import Checker
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

# Enough to go on with while the subject learns; more would be chosen by an older model.
_AHEAD, _BATCH = 15, 5
_SENT = 50  # of the queue, and of the latest answers
_BELONGS = {"yes": True, "no": False, "skip": None}


@dataclass(eq=False)
class _Question:
    """One showing of an article. An article that is asked about again has two."""

    number: int
    id: str
    shown: dict[str, Any]
    answer: Answer | None = None

    def as_json(self) -> dict[str, Any]:
        return self.shown | {"number": self.number, "answer": self.answer}


class CheckPage:
    """Holds the queue of questions, so that a reloaded page or a second tab sees the same one."""

    command = "check"

    def __init__(self, workspace: Workspace, subject: str | int, audit: int | None = None) -> None:
        if audit is not None and audit < 1:
            raise NewstideError(f"An audit needs at least one article, not {audit}.")
        self._workspace, self._checker, self._audit = workspace, Checker(workspace, subject), audit
        self._asked = str(subject)  # a topic's name may be another line's too
        self._questions: list[_Question] = []
        self._queue: list[_Question] = []
        self._answered: list[_Question] = []
        self._saved_keys: set[str] = set()
        self._revision = 0

    def routes(self) -> Routes:
        return {
            "POST update": lambda _: self.update(),
            "POST answer": lambda body: self.answer(CheckReplies.model_validate_json(body)),
            "POST text": lambda body: self.text(AboutQuestion.model_validate_json(body)),
        }

    def start(self) -> str:
        log.info("Choosing articles. This takes longest the first time.")
        if self._audit:
            self._enqueue(self._checker.to_audit(self._audit))
        else:
            self._enqueue(self._checker.to_check(_AHEAD))
        self._checker.preload()
        return f"{'Audit' if self._audit else 'Check'} {self._checker.name!r}"

    def stop(self) -> str:
        if self._audit and self._queue:
            rest = f"newstide check {shlex.quote(self._asked)} --audit {len(self._queue)}"
            return f"Stopped after {len(self._answered)} of {len(self._questions)}. Go on: {rest}"
        progress = self._checker.progress()
        said = progress.accuracy if self._audit else progress.statement
        return f"Stopped. {said} `newstide build` brings the site up to date."

    def update(self) -> dict[str, Any]:
        """Learn from the answers so far, and fill the queue."""
        checker = self._checker
        # A query or a topic's terms would tell an auditor how the line decides.
        subject = {"name": checker.name, "about": checker.kind == "learnt" and checker.meaning}
        if self._audit:
            accuracy = None if self._queue else checker.progress().accuracy
            return self._state() | subject | {"audit": len(self._questions), "accuracy": accuracy}
        if (room := _AHEAD - len(self._queue)) >= _BATCH:
            self._enqueue(checker.to_check(room, [question.id for question in self._queue]))
        progress = checker.progress()
        line = None if progress.timeline is None else _points(progress.timeline, checker.volume)
        return self._state() | subject | {"progress": vars(progress) | {"timeline": line}}

    def answer(self, request: CheckReplies) -> dict[str, Any]:
        for reply in request.replies:
            if reply.key not in self._saved_keys:
                self._save(reply)
                self._saved_keys.add(reply.key)
        return self._state()

    def text(self, request: AboutQuestion) -> dict[str, Any]:
        return {"text": self._checker.text(self._question(request).id)}

    def _save(self, reply: CheckReply) -> None:
        """A second answer to one question, as from another tab, replaces the first."""
        question = self._question(reply)
        if question.answer:
            # Only an article's last answer can be taken back.
            question = next(q for q in reversed(self._answered) if q.id == question.id)
            self._checker.undo(question.id)
            self._answered.remove(question)
            self._queue.insert(0, question)
            question.answer = None
        if reply.answer:
            self._checker.answer({question.id: _BELONGS[reply.answer]})
            self._queue.remove(question)
            self._answered.append(question)
            question.answer = reply.answer

    def _question(self, request: AboutQuestion) -> _Question:
        if request.question not in range(len(self._questions)):
            raise NewstideError("No such article was shown.")
        return self._questions[request.question]

    def _enqueue(self, articles: pl.DataFrame) -> None:
        stored = self._workspace.articles.read(articles["id"].to_list())
        bylines = stored.select("id", "speaker", written_date())
        shown = articles.drop("date", "speaker", strict=False)
        shown = shown.join(bylines, "id", "left", maintain_order="left")
        if self._audit:  # the passage is the model's choice, so an auditor gets the whole text
            shown = shown.drop("passage", "again")
        for row in shown.to_dicts():
            self._questions.append(question := _Question(len(self._questions), row["id"], row))
            self._queue.append(question)

    def _state(self) -> dict[str, Any]:
        self._revision += 1  # responses can overtake each other
        return {
            "revision": self._revision,
            "queue": [question.as_json() for question in self._queue[:_SENT]],
            "recent": [question.as_json() for question in self._answered[-_SENT:]],
            "answered": len(self._answered),
        }


def _points(timeline: pl.DataFrame, volume: Ints) -> list[dict[str, Any]]:
    """Leave out stray dates far from the rest, as the site does."""
    first, last = usual_window(volume)
    values = pl.col("smoothed", "low", "high").fill_nan(None).round(6)
    return timeline[first : last + 1].select("period", values).to_dicts()
