"""A table's fields as they were written: under the plainest headers, with no cell cleaned.

Ids rest on this reading, so a better way to clean cells or choose columns changes none of them.
"""

import json
import re
from collections.abc import Mapping

import polars as pl

from newstide.errors import NewstideError
from newstide.files.cells import as_text, split_tags
from newstide.files.columns import date_column
from newstide.files.dates import read_dates
from newstide.files.headers import HEADERS, plain_name
from newstide.files.ids import WRITTEN
from newstide.files.records import column_of_lists, column_of_values
from newstide.files.tables import name_columns
from newstide.stores.articles import digest


def as_written(
    rows: pl.DataFrame, chosen: Mapping[str, str], articles: pl.DataFrame, dated_by: str | None
) -> pl.DataFrame:
    """Returns WRITTEN. `articles` are the rows as cleaned, with dates from `dated_by`."""
    plain = set(map(plain_name, rows.columns))
    named = name_columns(
        rows.columns, HEADERS, {name: c for name, c in chosen.items() if plain_name(c) in plain}
    )
    fields: dict[str, pl.Series] = {}
    for name, header in named.items():
        column = _with_its_other_names(name, rows, named)
        if name == "date":
            fields[name] = articles["date"] if header == dated_by else _dates(rows, header)
        elif name == "tags":
            fields[name] = _tags(column)
        elif name == "text":
            fields["digest"] = _digests(as_text(column, "\n\n"), articles)
        else:
            fields[name] = as_text(column)
    return pl.select(
        pl.lit(fields[name]).alias(column)
        if (name := column.removeprefix("written_")) in fields
        else pl.repeat(None, len(rows), dtype=kind).alias(column)
        for column, kind in WRITTEN.items()
    )


def _with_its_other_names(name: str, rows: pl.DataFrame, named: Mapping[str, str]) -> pl.Series:
    column = rows[named[name]]
    if column.dtype.is_nested() and column.dtype != pl.List(pl.String):
        column = column_of_values(column.to_list())
    usual = set(map(plain_name, HEADERS[name]))
    for other in rows:
        is_other_name = other.name not in named.values() and plain_name(other.name) in usual
        if (
            is_other_name
            and other.dtype == column.dtype
            and (other.is_null() | column.is_null()).all()
        ):
            column = column.zip_with(column.is_not_null(), other)
    return column


def _dates(rows: pl.DataFrame, header: str) -> pl.Series:
    try:
        return read_dates(as_text(date_column(rows.to_dict(), header)))["date"]
    except NewstideError:
        return pl.repeat(None, len(rows), dtype=pl.Date, eager=True)


def _digests(texts: pl.Series, articles: pl.DataFrame) -> pl.Series:
    digests = articles["digest"].clone()
    if len(rows := texts.ne_missing(articles["text"]).arg_true()):
        digests.scatter(
            rows, pl.Series([text and digest(text) for text in texts[rows]], dtype=pl.String)
        )
    return digests


def _tags(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List(pl.String):
        return column
    cells = as_text(column)
    return column_of_lists(
        [cell and (_quoted if cell[0] == "[" else split_tags)(cell) for cell in cells]
    )


def _quoted(cell: str) -> list[str]:
    found = re.findall(r"""("(?:[^"\\]|\\.)*+")|'([^']*+)'""", cell[:10_000])
    try:
        tags = [json.loads(double, strict=False) if double else single for double, single in found]
    except ValueError:
        return []
    return [tag.strip().encode(errors="replace").decode() for tag in tags if tag.strip()]
