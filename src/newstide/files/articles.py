"""Turn a file's own columns into articles."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import polars as pl
import polars.selectors as cs

from newstide.errors import NewstideError
from newstide.files.dates import read_dates
from newstide.files.folders import read_folder
from newstide.files.ids import with_ids
from newstide.files.options import ImportOptions
from newstide.files.tables import Table, column_of_values, name_columns, plain_name, read_table
from newstide.stores.articles import complete, digest
from newstide.stores.exclusions import Reason, Rejection

log = logging.getLogger(__name__)

MAX_ARTICLE_CHARACTERS = 5_000_000

# Each field's usual headers, the likeliest first.
HEADERS = {
    "id": ["id", "article id", "doc id", "document id", "uri", "guid"],
    "date": [
        *("date", "pub date", "published", "publication date", "publish date", "published at"),
        *("date published", "published date", "published on", "datetime", "timestamp"),
        *("created at", "created", "year"),
    ],
    "title": ["title", "headline", "heading", "article title"],
    "text": [
        *("text", "body", "content", "transcript", "full text", "body text", "article text"),
        *("article body", "article", "story"),
    ],
    "url": ["url", "link", "web url", "article url", "permalink", "href"],
    "source": ["source", "outlet", "publication", "publisher", "newspaper"],
    "section": ["section", "section name", "category", "desk", "news desk"],
    "speaker": ["speaker", "main speaker"],
    "summary": ["summary", "abstract", "description", "snippet", "lead paragraph"],
    "tags": ["tags", "keywords"],
}
_PLAIN = {"\r\n?": "\n", r"[\x00\u{a0}]": " "}
_NO_DATE = r"(?i)^(?:|n/?a|nan|nat|null|none|unknown|undated|-)$"


@dataclass(frozen=True)
class Incoming:
    articles: pl.DataFrame  # ARTICLE, `where` each one stands, and whether its id is `by_content`
    rejected: list[Rejection]
    rejected_ids: list[str]  # of those rejected rows that have one
    digest: str | None = None  # of the file's bytes


def read_articles(path: Path, options: ImportOptions) -> Incoming:
    if path.is_dir():
        return articles_of(read_folder(path, options.encoding), path.resolve().name, options)
    expected = [*options.columns.values(), *(name for names in HEADERS.values() for name in names)]
    table = read_table(path, expected, options.encoding)
    try:
        return replace(articles_of(table, path.name, options), digest=digest(path.read_bytes()))
    except NewstideError as error:
        raise NewstideError(f"{path}: {error}") from None


def articles_of(table: Table, file_name: str, options: ImportOptions) -> Incoming:
    if table.rows.is_empty():
        faults = "".join(f" ({place}: {reason})" for place, reason in table.rejected[:1])
        raise NewstideError(f"There are no rows to import{faults}. Check the file.")
    named = name_columns(table.rows.columns, HEADERS, options.columns)
    if not named.keys() & {"text", "title", "summary", "url"}:
        raise NewstideError(
            f"No column holds the text; the columns are {', '.join(table.rows.columns)[:300]}. "
            "Name it with --text-column."
        )
    _warn_of_missing(named, table, file_name)
    columns = {name: _field_column(name, table.rows, named) for name in named}
    fields = [_field(name, column) for name, column in columns.items() if name != "date"]
    given = pl.DataFrame(fields).with_columns(origin=pl.lit("import"))
    if "date" in named:
        given = given.hstack(_dates(columns["date"], table.places, file_name, options))
    length = pl.max_horizontal(cs.string().str.len_chars())
    too_long = given.select(length > MAX_ARTICLE_CHARACTERS).to_series()
    given = given.with_columns(pl.when(~too_long).then(cs.string()))
    articles = complete(given).with_columns(
        where=f"{file_name}, " + pl.Series(table.places, dtype=pl.String),
        reason=pl.when(too_long)
        .then(pl.lit(f"longer than the limit of {MAX_ARTICLE_CHARACTERS:,} characters"))
        .when(pl.all_horizontal(pl.col("text", "title", "summary", "url").is_null()))
        .then(pl.lit("no text")),
    )
    rejected = [(f"{file_name}, {place}", reason) for place, reason in table.rejected]
    unusable = articles.drop_nulls("reason")
    rejected += [(where, Reason(cause)) for where, cause in unusable["where", "reason"].iter_rows()]
    usable = with_ids(articles.filter(pl.col("reason").is_null()).drop("reason"))
    return Incoming(usable, rejected, unusable["id"].drop_nulls().to_list())


def _warn_of_missing(named: Mapping[str, str], table: Table, file_name: str) -> None:
    unused = [column for column in table.rows.columns if column not in named.values()]
    for name in ("text", "date"):
        if name not in named and unused:
            log.warning(
                f"{file_name} has no {name} column. If it is one of {', '.join(unused)[:200]}, "
                f"import again with --{name}-column."
            )


def _field_column(name: str, rows: pl.DataFrame, named: Mapping[str, str]) -> pl.Series:
    """Join the columns that hold one field, as sheets and JSON records may differ in its name."""
    column = rows[named[name]]
    if column.dtype.is_nested() and column.dtype != pl.List(pl.String):
        column = column_of_values(column.to_list()).alias(column.name)
    free = [other for other in rows.iter_columns() if other.name not in named.values()]
    if name == "date" and plain_name(column.name) == "year":
        parts = {plain_name(other.name): other for other in free}
        written = [
            column,
            *(parts[part] for part in takewhile(parts.__contains__, ("month", "day"))),
        ]
        cells = [
            pl.lit(part).cast(pl.String).str.strip_suffix(".0").replace("", None)
            for part in written
        ]
        joined = pl.concat_str(
            [cell.str.zfill(2) for cell in cells], separator="-", ignore_nulls=True
        )
        return pl.select(joined.alias(column.name)).to_series()
    for other in free:
        usual = plain_name(other.name) in map(plain_name, HEADERS[name])
        if usual and other.dtype == column.dtype and (other.is_null() | column.is_null()).all():
            column = column.zip_with(column.is_not_null(), other)
    return column


def _field(name: str, column: pl.Series) -> pl.Series:
    if name == "tags":
        if isinstance(column.dtype, pl.List):
            return column.cast(pl.List(pl.String)).alias(name)
        cells = column.cast(pl.String)
        return pl.Series(name, [_split_tags(cell) for cell in cells], pl.List(pl.String))
    if column.dtype == pl.List(pl.String):
        column = column.list.join("\n\n" if name == "text" else "; ")
    elif column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String).alias(name)
    for found, plain in _PLAIN.items():
        if text.str.contains(found).any():  # the search is far cheaper than the copy
            text = text.str.replace_all(found, plain)
    return text.str.strip_chars().replace("", None)


def _split_tags(cell: str | None) -> list[str] | None:
    """Read tags from "a; b", "a, b", or a list as JSON or Python prints it."""
    if cell and cell.startswith("["):
        quoted = re.findall(r"""("(?:[^"\\]|\\.)*")|'([^']*)'""", cell)
        tags = [json.loads(double, strict=False) if double else single for double, single in quoted]
    else:
        tags = re.split("[;|]" if re.search("[;|]", cell or "") else ",", cell or "")
    return [tag.strip() for tag in tags if tag.strip()] or None


def _dates(
    column: pl.Series, places: Sequence[str], file_name: str, options: ImportOptions
) -> pl.DataFrame:
    if column.dtype.is_nested():
        raise NewstideError(f"{column.name} holds no dates. Name another with --date-column.")
    dates = read_dates(column, options.date_format)
    written = ~column.cast(pl.String).str.strip_chars().str.contains(_NO_DATE).fill_null(True)
    unread = (written & dates["date"].is_null()).arg_true()
    if len(unread):
        example = f"{places[unread[0]]} has {str(column[unread[0]])[:60]!r}"
        if len(unread) > written.sum() / 2:
            raise NewstideError(
                f"Most of the column {column.name} cannot be read as dates: {example}. "
                "Give a pattern with --date-format, or another column with --date-column."
            )
        log.warning(f"{file_name}: {len(unread):,} unreadable dates count as undated; {example}.")
    return dates
