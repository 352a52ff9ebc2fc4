"""What the audits in checks.csv say of a study's lines, as a table and in words."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from newstide.files.plurals import counted
from newstide.numeric.arrays import Bools
from newstide.subjects.audit import Estimate, LineAccuracy, accuracy
from newstide.subjects.checks import Answers, topic_key
from newstide.subjects.lines import Subjects, is_member

_MEASURES = ("precision", "recall", "share")
_ENDS = {"": "value", "_low": "low", "_high": "high"}
NO_AUDIT = "It has not been audited."


@dataclass(frozen=True)
class Audit:
    answers: Answers
    counted: Bools  # the articles that the line counts as its own

    @property
    def size(self) -> int:
        return self.answers.audit["answer"].count()

    def accuracy(self) -> LineAccuracy:
        sample, said = self.answers.audit.drop_nulls("answer"), np.full(len(self.counted), np.nan)
        for part in (self.answers.latest, sample):
            said[part["row"].to_numpy()] = part["answer"].to_numpy()
        return accuracy(self.counted, said, sample["row"].to_numpy(), sample["weight"].to_numpy())

    def record(self) -> dict[str, Any]:
        """The figures, which are None where the answers say nothing, and their `statement`."""
        found = self.accuracy() if self.size else None
        figures = {
            name + suffix: getattr(getattr(found, name), end) if found else math.nan
            for name in _MEASURES
            for suffix, end in _ENDS.items()
        }
        return {
            "checks": len(self.answers.latest),
            "audited": self.size,
            **{name: None if math.isnan(x) else round(x, 5) for name, x in figures.items()},
            "statement": self._statement(found) if found else NO_AUDIT,
        }

    def _statement(self, found: LineAccuracy) -> str:
        audit = self.answers.audit
        said = (
            f"An audit of {counted(self.size, 'article')}, drawn at random and never trained on, "
            f"gives a precision of {_percent(found.precision)}, a recall of "
            f"{_percent(found.recall)}, and a corrected share of all articles of "
            f"{_percent(found.share)}; the intervals are 95%."
        )
        if unanswered := len(audit) - self.size:
            said += f" It leaves out {unanswered:,} more that were drawn but not answered."
        drawn_from = audit.select(pl.min("drawn_from")).item()
        if drawn_from and drawn_from != len(self.counted):
            said += (
                f" It was drawn from {drawn_from:,.0f} articles, not today's {len(self.counted):,}."
            )
        return said


def _percent(estimate: Estimate) -> str:
    def shown(value: float) -> str:
        return f"{100 * value:.{0 if value >= 0.1 or not value else 1 if value >= 0.005 else 2}f}"

    if math.isnan(estimate.value):
        return "unknown size"
    return f"{shown(estimate.value)}% ({shown(estimate.low)} to {shown(estimate.high)})"


def accuracy_records(subjects: Subjects) -> list[dict[str, Any]]:
    """One for each subject that is drawn, and for each kept topic that has an audit."""
    series, records = subjects.series, []
    for name, weights in subjects.weights.items():
        audit = Audit(subjects.answers[name], is_member(weights))
        records.append({"kind": "subject", "line": name, "name": name, **audit.record()})
    checked = {name.lower() for name in subjects.checks.subjects}
    for column, (topic, name, keep) in enumerate(series.topics["topic", "name", "keep"].rows()):
        if keep and topic_key(topic) in checked:
            answers = subjects.checks.of(topic_key(topic))
            audit = Audit(answers, series.leading[:, column].toarray().ravel() > 0)
            records.append({"kind": "topic", "line": topic, "name": name, **audit.record()})
    return records


def accuracy_table(subjects: Subjects) -> pl.DataFrame:
    """A subject that is not drawn yet has only its counts."""
    records = accuracy_records(subjects) + [
        {"name": name, "checks": len(answers.latest), "audited": answers.audit["answer"].count()}
        for name, answers in subjects.answers.items()
        if name not in subjects.weights
    ]
    rows = [
        row | {"subject": row["name"], "topic": row["line"] if row.get("kind") == "topic" else None}
        for row in records
    ]
    schema: dict[str, Any] = {"subject": pl.String}
    schema |= dict.fromkeys(["topic", "checks", "audited"], pl.Int64)
    schema |= {name + suffix: pl.Float64 for name in _MEASURES for suffix in _ENDS}
    return pl.DataFrame(rows, schema)


def subjects_record(subjects: Subjects) -> dict[str, Any]:
    """The subjects' part of the methods record. One that is not drawn is not published at all."""
    described = []
    for name in subjects.weights:
        subject, checks = subjects.all[name], len(subjects.answers[name].latest)
        own = subject.settings
        matches = f"the articles whose {subject.parts_read} matches the query {own.query}"
        statement = f"The subject “{name}” counts {matches}."
        if own.about:
            statement = (
                f"The subject “{name}” was learnt by logistic regression from the words "
                f"“{own.about}” and {counted(checks, 'checked article')}"
                f"{f', among {matches}' if own.query else ''}. An article's weight is its "
                "probability of belonging."
            )
        entry = {"name": name, **own.model_dump(), "checks": checks}
        described.append(entry | {"statement": statement})
    return {"subjects": described, "accuracy": accuracy_records(subjects)}
