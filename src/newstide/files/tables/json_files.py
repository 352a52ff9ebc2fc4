"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from newstide.errors import NewstideError
from newstide.files.output import file_kind
from newstide.files.records import columns_of_records, records_in
from newstide.files.tables.table import Table
from newstide.stores.exclusions import Reason

Record = tuple[str, Any]  # its place, and the JSON value


def json_records(text: str, path: Path) -> list[Record]:
    try:
        found = records_in(json.loads(text))
    except (ValueError, RecursionError) as error:
        if file_kind(path) == ".json" and not re.match(r"\s*\{.*\}\s*\n\s*\{", text):
            raise NewstideError(f"{path} is not valid JSON: {error}. Mend that place.") from None
        lines = enumerate(io.StringIO(text, newline=None), 1)
        return [record for n, line in lines if line.strip() for record in _json_line(n, line)]
    return [(f"record {number}", record) for number, record in enumerate(found, 1)]


def _json_line(number: int, line: str) -> list[Record]:
    """A line may hold a whole reply of an API."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        value = None
    found = records_in(value) if isinstance(value, dict) else [None]
    if len(found) == 1:
        return [(f"line {number}", found[0])]
    return [(f"line {number}, record {n}", record) for n, record in enumerate(found, 1)]


def from_records(records: Iterable[Record]) -> Table:
    rows, places, rejected = [], [], []
    for place, record in records:
        if isinstance(record, dict):
            rows.append(record)
            places.append(place)
        else:
            rejected.append((place, Reason("not a JSON object")))
    if rows and all(isinstance(row.get("headline"), dict) for row in rows):
        from newstide.files.nyt_records import table_of_records

        return Table(table_of_records(rows), places, rejected)
    try:
        columns = columns_of_records(rows)
    except RecursionError:
        raise NewstideError("The records are nested too deeply. Flatten them.") from None
    return Table(pl.DataFrame(columns), places, rejected)
