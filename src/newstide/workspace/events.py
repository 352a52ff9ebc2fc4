"""events.csv: dates of a person's own choosing, which figures and the site mark."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.dates import AmbiguousDatesError, read_dates
from newstide.files.output import printable
from newstide.files.tables import name_columns, read_table
from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

EVENTS_FILE = "events.csv"
_HEADERS = {
    "date": ["date", "day", "when", "event date", "month", "year", "start"],
    "label": ["label", "event", "name", "title", "what", "description", "note"],
}
_SPANS = {"year": "1y", "quarter": "1q", "month": "1mo"}
_MOST_EVENTS = 300  # a longer file of this name is more likely a corpus, and must not be published
_EXAMPLE = "2001-09-11,The attacks"


@dataclass(frozen=True, order=True)
class Event:
    """An event that is dated only by its month or year lasts for all of it."""

    first: date
    last: date
    label: str


def read_events(workspace: Workspace) -> list[Event]:
    """In order of date. A study without the file has none."""
    path = workspace.folder / EVENTS_FILE
    if not path.exists():
        return []
    table = read_table(path, [*_HEADERS["date"], *_HEADERS["label"]], options=False)
    if not table.rows.width:
        return []
    if len(table.rows) > _MOST_EVENTS:
        log.warning(
            f"No events are marked, since {path} has {len(table.rows):,} rows and at most "
            f"{_MOST_EVENTS} can be. Shorten it or, if it holds something else, rename it."
        )
        return []
    named = name_columns(table.rows.columns, _HEADERS, {})
    if len(named) < len(_HEADERS):
        raise NewstideError(
            f"{path} needs the line `date,label` above its events, which are written as "
            f"{_EXAMPLE}. If it holds something else, rename it."
        )
    for place, reason in table.rejected:
        raise NewstideError(
            f"{path}, {place}: {reason}. Give each event a date and a label, and put quotes around "
            "one that has a comma."
        )
    written, labels = (table.rows[named[name]].cast(pl.String).fill_null("") for name in _HEADERS)
    events = set()
    for place, cell, span, label in zip(
        table.places, written, _spans(path, written).rows(), labels, strict=True
    ):
        if span[0] is None:
            raise NewstideError(
                f"{path}, {place}: {cell!r} is not a date, or is over ten years ahead. Write it as "
                "2001-09-11, 2001-09 or 2001."
            )
        if not (label := " ".join(printable(label).split())):
            raise NewstideError(f"{path}, {place}: the label is blank. Write it as {_EXAMPLE}.")
        events.add(Event(span[0], span[1], label))
    return sorted(events)


def events_record(workspace: Workspace) -> dict[str, list[dict[str, str]]]:
    """The events as the methods record has them. The site reads them there."""
    events = read_events(workspace)
    return {"events": [{"from": f"{e.first}", "to": f"{e.last}", "label": e.label} for e in events]}


def _spans(path: Path, written: pl.Series) -> pl.DataFrame:
    try:
        dates = read_dates(written)
    except AmbiguousDatesError as error:
        cause = str(error).partition(". ")[0]
        raise NewstideError(f"{path}: {cause}. Write them as 2001-09-11.") from None
    span = pl.col("precision").replace_strict(_SPANS, default="1d")
    return dates.select("date", last=pl.col("date").dt.offset_by(span).dt.offset_by("-1d"))
