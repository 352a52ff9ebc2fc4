"""The rows that an import left out, kept as notes in the article store."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from newstide.errors import refuse_newer
from newstide.stores.articles import ArticleStore

FORMAT = 2
_NOTES = "import-exclusions"
_SCHEMA = pl.Schema(dict.fromkeys(("where", "cause", "reason"), pl.String()))


class Reason(NamedTuple):
    """Why a row was left out. Rows are counted by `cause`; `detail` is about this row alone."""

    cause: str
    detail: str | None = None

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause


Rejection = tuple[str, Reason]  # where the row is, and why it was left out


def read_exclusions(store: ArticleStore) -> pl.DataFrame:
    """Returns each row's `where`, its `cause`, and the whole `reason` as a person reads it."""
    rows = [
        (where, reason.cause, str(reason))
        for _, note in sorted(store.notes(_NOTES).items())
        for where, reason in _rejections(note)
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def write_exclusions(store: ArticleStore, by_file: Mapping[str, Sequence[Rejection]]) -> None:
    """Replace what was recorded for each of these files."""
    store.write_notes(
        _NOTES,
        {
            file: {"format": FORMAT, "rows": rows} if rows else None
            for file, rows in by_file.items()
        },
    )


def _rejections(note: Any) -> list[Rejection]:
    if isinstance(note, list):  # format 1 joined the cause and the detail in one string
        return [(where, Reason(*joined.split(": ", 1))) for where, joined in note]
    refuse_newer("The record of an import", note["format"], FORMAT)
    return [(where, Reason(*reason)) for where, reason in note["rows"]]
