"""checks.csv: a person's answers to "Is this article about the subject?"."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl
from filelock import FileLock

from newstide.errors import NewstideError, refuse_newer
from newstide.files.spreadsheet import to_csv
from newstide.files.tables import name_columns, read_table
from newstide.stores.articles import digest
from newstide.stores.files import write_atomically
from newstide.workspace.folder import CHECKS_FILE, Workspace

FORMAT = 1
# `weight` and `drawn_from` describe an audit's draw, and are empty in the rows that train.
_COLUMNS = ("subject", "id", "answer", "title", "checked", "weight", "drawn_from", "format")
_SAID = {True: "yes", False: "no", None: "skip"}
_ANSWERS = {
    **dict.fromkeys("yes y true 1 1.0 wahr vrai verdadero ja oui sí si".split(), "yes"),
    **dict.fromkeys("no n false 0 0.0 falsch faux falso nein non".split(), "no"),
    "skip": "skip",
    "?": "skip",
    "": "",
}
_IS_AUDIT = (pl.col("weight") != "") | (pl.col("drawn_from") != "")
_ROUNDED_FROM = 1e11  # where Excel starts to show a number with an exponent


@dataclass(frozen=True)
class Answers:
    """One line's rows of checks.csv, for the articles that the study has.

    Each table has an article's `row`, its `answer` (null if skipped or not given), and `is_open`.
    """

    training: pl.DataFrame  # in the order given; an article that was asked again has two
    audit: pl.DataFrame  # also `weight` and `drawn_from`
    unknown: int  # how many rows name an article that the study does not count

    @property
    def latest(self) -> pl.DataFrame:
        """Each training article's last answer, unless a skip, and the `times` it was answered."""
        counted = self.training.with_columns(times=pl.col("answer").count().over("row"))
        return counted.unique("row", keep="last").drop_nulls("answer").sort("row")

    def without_last(self, count: int) -> "Answers":
        return replace(self, training=self.training.head(-count))


class Checks:
    """Reads and writes checks.csv. Every cell is kept as text, and a person's own columns stay."""

    def __init__(self, workspace: Workspace, articles: pl.DataFrame) -> None:
        self._articles = articles.select("id", "title").with_row_index("row")
        self.path = workspace.folder / CHECKS_FILE
        self._lock = FileLock(workspace.data / "checks.lock")
        self.table = self._read()

    @property
    def stamp(self) -> str:
        return digest(self.table.select(_COLUMNS).write_csv())

    @property
    def subjects(self) -> list[str]:
        return self.table["subject"].unique(maintain_order=True).to_list()

    def of(self, subject: str) -> Answers:
        own = self.table.filter(_is_about(subject)).select(_COLUMNS)
        rows = (
            own.join(self._articles, "id", "left", maintain_order="left")
            .select(
                "row",
                "drawn_from",
                answer=pl.col("answer").replace_strict({"yes": True, "no": False}, default=None),
                is_open=pl.col("answer") == "",
                weight=_number("weight"),
            )
            .with_columns(drawn_from=_number("drawn_from"))
        )
        known, is_audit = rows.drop_nulls("row"), pl.col("weight").is_not_null()
        audit = known.filter(is_audit).unique("row", keep="last", maintain_order=True)
        training = known.filter(~is_audit, ~pl.col("is_open")).join(
            audit, "row", "anti", maintain_order="left"
        )
        return Answers(training, audit, len(rows) - len(known))

    def add_audit(self, subject: str, drawn: pl.DataFrame) -> None:
        """Add the articles of an audit, unanswered: id, title, weight and drawn_from."""
        # A spreadsheet in another locale would misread a decimal point.
        whole = drawn.with_columns(pl.col("weight").round().cast(pl.Int64))
        self._change(lambda table: _with_rows(table, subject, whole))

    def answer(
        self, subject: str, answers: Mapping[str, bool | None], titles: Mapping[str, str]
    ) -> None:
        """An answer fills the article's row of an audit if it has one. Any other trains."""
        said, today = {id_: _SAID[answer] for id_, answer in answers.items()}, str(date.today())

        def change(table: pl.DataFrame) -> pl.DataFrame:
            drawn = _is_about(subject) & _IS_AUDIT & pl.col("id").is_in(list(said))
            audited = set(table.filter(drawn)["id"])
            rows = [(i, titles[i], a, today) for i, a in said.items() if i not in audited]
            names = dict.fromkeys(["id", "title", "answer", "checked"], pl.String)
            filled = _with_answer(table, drawn, pl.col("id").replace(said), today)
            return _with_rows(filled, subject, pl.DataFrame(rows, names, orient="row"))

        self._change(change)

    def take_back(self, subject: str, id_: str) -> None:
        """Remove the last answer about this article. An audit keeps it in its sample."""

        def change(table: pl.DataFrame) -> pl.DataFrame:
            own = _is_about(subject) & (pl.col("id") == id_)
            last = own & (own.cum_sum(reverse=True) == 1)
            return _with_answer(table, last, pl.lit(""), "").filter(~last | _IS_AUDIT)

        self._change(change)

    def _read(self) -> pl.DataFrame:
        return _with_true_ids(_read(self.path), self._articles)

    def _change(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        with self._lock:  # read it again, as another page or a person may have written since
            table = change(self._read())
            text = to_csv(table.with_columns(pl.all().replace("", None)))
            try:
                # Without the byte-order mark, Excel garbles accents.
                write_atomically(self.path, text.encode("utf-8-sig"))
            except PermissionError:
                raise NewstideError(
                    f"{self.path} cannot be written. If a spreadsheet has it open, close that."
                ) from None
            self.table = table


def topic_key(topic: int) -> str:
    """What stands in the `subject` column for a topic, whose name may change."""
    return f"topic {topic}"


def is_topic_key(subject: str) -> bool:
    return bool(re.fullmatch(r"topic \d+", subject.lower()))


def _is_about(subject: str) -> pl.Expr:
    return pl.col("subject").str.to_lowercase() == subject.strip().lower()


def _number(column: str) -> pl.Expr:
    return pl.col(column).str.replace(",", ".").cast(pl.Float64, strict=False)


def _with_rows(table: pl.DataFrame, subject: str, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(subject=pl.lit(subject), format=FORMAT).cast(pl.String)
    return pl.concat([table, rows], how="diagonal").fill_null("")


def _with_answer(table: pl.DataFrame, rows: pl.Expr, answer: pl.Expr, day: str) -> pl.DataFrame:
    return table.with_columns(
        answer=pl.when(rows).then(answer).otherwise("answer"),
        checked=pl.when(rows).then(pl.lit(day)).otherwise("checked"),
    )


def _with_true_ids(checks: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """Restore, by their titles, ids that a spreadsheet changed: 007 to 7, or to 1.23457E+18."""
    written = checks.select("id", "title", number=_number("id")).with_row_index("place")
    lost = written.drop_nulls("number").join(articles, "id", "anti")
    if lost.is_empty():
        return checks
    known = articles.select(pl.col("title").fill_null(""), true_id="id", true=_number("id"))
    rounding = pl.when(pl.col("true") >= _ROUNDED_FROM).then(1e-5 * pl.col("true")).otherwise(0)
    found = lost.join(known, "title").filter((pl.col("number") - pl.col("true")).abs() <= rounding)
    found = found.unique("place", keep="none").sort("place")
    return checks.with_columns(checks["id"].clone().scatter(found["place"], found["true_id"]))


def _read(path: Path) -> pl.DataFrame:
    if not path.exists() or not path.stat().st_size:
        return pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))
    read = read_table(path, _COLUMNS, options=False)
    for place, reason in read.rejected:
        raise NewstideError(f"{path}, {place}: {reason}. Put quotes around text that has a comma.")
    named = name_columns(read.rows.columns, {name: [name] for name in _COLUMNS}, {})
    if missing := [name for name in _COLUMNS[:3] if name not in named]:
        raise NewstideError(
            f"{path} has no `{missing[0]}` column. Its header starts: subject, id, answer."
        )
    table = read.rows.rename({column: name for name, column in named.items()})
    table = table.with_columns(pl.lit("").alias(name) for name in _COLUMNS if name not in named)
    table = table.cast(pl.String).fill_null("").with_columns(pl.col(_COLUMNS).str.strip_chars())
    refuse_newer(path, int(table.select(_number("format").max()).item() or FORMAT), FORMAT)
    answer = pl.col("answer").str.to_lowercase().replace_strict(_ANSWERS, default=None)
    faults = {
        "answer": (answer.is_null(), "write yes, no or skip"),
        "weight": (
            _IS_AUDIT & ~pl.col("weight").str.contains(r"^[1-9][0-9]*([.,]00?)?$"),
            "put back the whole number that the audit wrote",
        ),
        "subject": (pl.col("subject") == "", "write the subject's name"),
    }
    for column, (is_wrong, advice) in faults.items():
        for row in table.select(is_wrong).to_series().arg_true():
            cell = table[row, column]
            raise NewstideError(f"{path}, {read.places[row]}: `{column}` is {cell!r}; {advice}.")
    return table.with_columns(answer=answer)
