"""Turn a file, a folder or a zip into articles, and say how it was read."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
import polars.selectors as cs

from newstide.errors import NewstideError
from newstide.files.as_written import as_written
from newstide.files.cells import as_text, tags_in, tidy_columns
from newstide.files.columns import Choice, choose_columns, date_column, refuse_unknown_fields
from newstide.files.dates import AmbiguousDatesError, check_date_format, read_dates
from newstide.files.fields import Filled, fill_fields
from newstide.files.folders import Batch, Gathered, gather
from newstide.files.headers import HEADERS, plain_name, usual_field
from newstide.files.ids import WRITTEN, with_ids
from newstide.files.options import ImportOptions
from newstide.files.plurals import counted
from newstide.files.tables import Table, is_data, name_columns
from newstide.stores import extra
from newstide.stores.articles import complete, digest
from newstide.stores.exclusions import Reason, Rejection

MAX_ARTICLE_CHARACTERS = 5_000_000
_NO_DATE = r"(?i)^(?:|n/?a|nan|nat|null|none|unknown|undated|-)$"
_DAYS_OF_R = r"^(?:1\d|2[0-2])\d{3}$"  # 1997 to 2032 in R, and 1927 to 1962 in a spreadsheet

Note = tuple[int, str]  # a level of logging, and the message


@dataclass(frozen=True)
class Incoming:
    # ARTICLE, WRITTEN, `where` each one stands, whether its id is `by_content`, and whether it is
    # `from_database`, whose id tells it from all others however a download is laid out.
    articles: pl.DataFrame
    rejected: list[Rejection]
    rejected_ids: list[str]  # of those rejected rows that have one
    digest: str | None = None  # of the file's bytes
    notes: list[Note] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)  # their paths within a folder


def read_articles(
    path: Path,
    options: ImportOptions,
    language: str | None = None,
    only: Sequence[str] | None = None,
) -> Incoming:
    """`language` is the study's, which settles the few names of months that are ambiguous."""
    refuse_unknown_fields(options.columns)
    check_date_format(options.date_format)
    try:
        gathered = gather(path, options, only)
        try:
            incoming = _articles(gathered, path.resolve().name, options, language)
        except NewstideError as error:
            raise NewstideError(f"{path}: {error}") from None
        return incoming if path.is_dir() else replace(incoming, digest=digest(path.read_bytes()))
    except MemoryError:
        raise NewstideError(f"{path} is too large for the memory. Import it in parts.") from None


def articles_of(table: Table, file_name: str, options: ImportOptions) -> Incoming:
    return _articles(Gathered([Batch("table", table, [""])]), file_name, options, None)


def _articles(found: Gathered, name: str, options: ImportOptions, language: str | None) -> Incoming:
    parts, unreadable = [], list(found.unreadable)
    rejected: list[Rejection] = []
    notes = [(logging.INFO, _of_encoding(*pair)) for pair in found.encodings.items()]
    chosen = _chosen_in_each(found.batches, options.columns)
    for batch, columns in zip(found.batches, chosen, strict=True):
        label = _label(batch, name)
        rejected += batch.table.rejected
        notes += [(logging.WARNING, f"{name}: {note}") for note in batch.table.notes]
        if unused := [f"--{field}-column" for field in options.columns if field not in columns]:
            notes.append((logging.INFO, f"{label}: {', '.join(unused)} names no column here."))
        if batch.table.rows.is_empty():
            if batch.kind == "table" and batch.files != [""]:
                unreadable += [
                    (file, Reason("unreadable", "it has no rows.")) for file in batch.files
                ]
            continue
        try:
            part = _BatchReader(batch, label, columns, options, language)
        except NewstideError as error:
            if batch.files == [""]:
                raise
            if isinstance(error, AmbiguousDatesError) or len(found.batches) == 1:
                raise NewstideError(f"in {batch.files[0]}: {error}") from None
            unreadable += [(file, Reason("unreadable", str(error))) for file in batch.files]
        else:
            parts.append(part.articles)
            notes += part.notes
    if not parts:
        faults = "".join(f" ({place}: {why})" for place, why in [*unreadable, *rejected][:1])
        raise NewstideError(f"There are no rows to import{faults}. Check the file.")
    notes += [(logging.WARNING, warning) for warning in found.warnings]
    notes += _of_unreadable(unreadable, name)
    articles = pl.concat(parts).with_columns(where=f"{name}, " + pl.col("where"))
    rejected = [(f"{name}, {place}", reason) for place, reason in [*unreadable, *rejected]]
    unusable = articles.drop_nulls("reason")
    rejected += [(where, Reason(cause)) for where, cause in unusable["where", "reason"].iter_rows()]
    usable = with_ids(articles.filter(pl.col("reason").is_null()).drop("reason"))
    downloads = [
        file for batch in found.batches if batch.kind == "download" for file in batch.files
    ]
    return Incoming(usable, rejected, unusable["id"].drop_nulls().to_list(), None, notes, downloads)


def _chosen_in_each(batches: Sequence[Batch], chosen: Mapping[str, str]) -> list[Mapping[str, str]]:
    """In a mix of files, a column that the user names counts for those that have it."""
    own = []
    for batch in batches:
        headers = batch.table.rows.columns if batch.kind != "documents" else []
        plain = set(map(plain_name, headers))
        own.append(
            {
                name: column
                for name, column in chosen.items()
                if plain & {plain_name(column), plain_name(column.partition(".")[0])}
            }
        )
    # Tables are asked for a column that no file has, so that the error lists their headers.
    lacking = {name: c for name, c in chosen.items() if not any(name in found for found in own)}
    if lacking and len(tables := [batch for batch in batches if batch.kind == "table"]) < len(
        batches
    ):
        if tables:
            name, column = next(iter(lacking.items()))
            raise NewstideError(f"No table has a column {column!r}. Check --{name}-column.")
        return [*own]
    return [found | lacking for found in own]


def _label(batch: Batch, name: str) -> str:
    if len(batch.files) > 1:
        return f"{name}, {counted(len(batch.files), 'file')} such as {batch.files[0]}"
    return f"{name}, {batch.files[0]}" if batch.files[0] else name


def _of_encoding(encoding: str, files: Sequence[Path]) -> str:
    others = f" and {counted(len(files) - 1, 'other file')}" if len(files) > 1 else ""
    return f"Read {files[0].name}{others} as {encoding}. --encoding names another encoding."


def _of_unreadable(unreadable: Sequence[Rejection], name: str) -> list[Note]:
    notes = [f"{name}, {place} was left out: {why.detail}" for place, why in unreadable[:5]]
    if len(unreadable) > 5:
        more = counted(len(unreadable) - 5, "more file")
        notes.append(f"{name}: {more} could not be read. `newstide export excluded` lists them.")
    return [(logging.WARNING, note) for note in notes]


class _BatchReader:
    """Reads a batch into `articles`, each with the `reason` why it is unusable, and `notes`."""

    def __init__(
        self,
        batch: Batch,
        label: str,
        chosen: Mapping[str, str],
        options: ImportOptions,
        language: str | None,
    ) -> None:
        self._batch, self._label, self._language = batch, label, language
        self._date_format = None if batch.kind == "download" else options.date_format
        self.notes: list[Note] = []
        table = batch.table
        has_header = batch.kind != "table" or not _opens_with_data(batch, chosen)
        self._table = table = table if has_header else _with_header_as_row(table)
        own_extra = table.rows.schema.get("extra") == extra.EXTRA  # as in a removal's backup
        if own_extra:
            table = replace(
                table, rows=table.rows.drop("extra").hstack(extra.unpack(table.rows["extra"]))
            )
        if batch.kind == "table":
            columns = tidy_columns(table)
            choice = choose_columns(columns, chosen, has_header)
        else:
            columns = table.rows.to_dict()
            named = name_columns(list(columns), {name: [name] for name in HEADERS}, chosen)
            choice = Choice({name: [column] for name, column in named.items()})
        if not choice.fields.keys() & {"text", "title", "summary", "url"}:
            raise NewstideError(
                f"No column holds the text; the columns are {', '.join(columns)[:300]}. "
                "Name it with --text-column."
            )
        filled = fill_fields(columns, choice, batch.kind == "table")
        given = self._with_dates(filled.fields, columns, choice)
        articles = self._checked(self._with_fields_from_paths(given))
        if batch.kind == "download":
            written = pl.DataFrame(schema=WRITTEN).clear(len(articles))
        else:
            dated_by = choice.fields.get("date", [None])[0]
            written = as_written(table.rows, chosen, articles, dated_by)
        self.articles = articles.hstack(written).with_columns(
            from_database=batch.kind == "download"
        )
        self._describe(choice, filled, has_header)

    def _with_dates(
        self, given: pl.DataFrame, columns: Mapping[str, pl.Series], choice: Choice
    ) -> pl.DataFrame:
        if "date" not in choice.fields:
            return given.with_columns(date=pl.lit(None, pl.Date), precision=pl.lit(None, pl.String))
        own = [as_text(date_column(columns, name)) for name in choice.fields["date"]]
        is_typed = columns[choice.fields["date"][0]].dtype.is_temporal()
        column = pl.select(pl.coalesce(own)).to_series()
        return given.hstack(self._dates(column, None if is_typed else self._date_format))

    def _dates(self, column: pl.Series, date_format: str | None) -> pl.DataFrame:
        dates = read_dates(column, date_format, self._language)
        written = ~column.str.contains(_NO_DATE).fill_null(True)
        unread = (written & dates["date"].is_null()).arg_true()
        if len(unread):
            example = f"{self._table.places[unread[0]]} has {column[unread[0]][:60]!r}"
            if len(unread) > written.sum() / 2 and self._batch.kind == "table":
                raise NewstideError(
                    f"Most of the column {column.name} cannot be read as dates: {example}. "
                    "Give a pattern with --date-format, or another column with --date-column."
                )
            self._warn(f"{len(unread):,} unreadable dates count as undated; {example}.")
        if not date_format and column.count() and column.str.contains(_DAYS_OF_R).all():
            first = column.is_not_null().arg_true()[0]
            self._warn(
                f"{column[first]} was read as a spreadsheet's number for {dates['date'][first]}. "
                "R counts days from 1970: if it wrote the file, save the dates with as.Date()."
            )
        return dates

    def _with_fields_from_paths(self, given: pl.DataFrame) -> pl.DataFrame:
        """What --pattern read fills the blanks."""
        if (paths := self._batch.from_paths) is None:
            return given
        if len(paths) < len(given):  # the header was a row
            paths = pl.concat([paths[:1], paths])
        for column in paths.select(cs.by_name(*HEADERS, require_all=False)):
            if column.name == "date":
                dates = self._dates(column, self._date_format)
                given = given.with_columns(
                    pl.when(pl.col("date").is_null())
                    .then(part)
                    .otherwise(part.name)
                    .alias(part.name)
                    for part in dates
                )
            else:
                values = tags_in(column) if column.name == "tags" else column
                own = [column.name] if column.name in given.columns else []
                given = given.with_columns(pl.coalesce(*own, values).alias(column.name))
        others = extra.pack(paths.drop(*HEADERS, strict=False), len(given))
        return given.with_columns(extra=extra.merge(others, given["extra"]))

    def _checked(self, given: pl.DataFrame) -> pl.DataFrame:
        length = pl.max_horizontal(cs.string().str.len_chars())
        too_long = given.select(length > MAX_ARTICLE_CHARACTERS).to_series().fill_null(False)
        if too_long.any():
            given = given.with_columns(pl.when(~too_long).then(cs.string()))
        is_empty = pl.all_horizontal(pl.col("text", "title", "summary", "url").is_null())
        return complete(given.with_columns(origin=pl.lit("import"))).with_columns(
            where=pl.Series(self._table.places, dtype=pl.String),
            reason=pl.when(too_long)
            .then(pl.lit(f"longer than the limit of {MAX_ARTICLE_CHARACTERS:,} characters"))
            .when(is_empty)
            .then(pl.lit("no text")),
        )

    def _warn(self, message: str) -> None:
        self.notes.append((logging.WARNING, f"{self._label}: {message}"))

    def _describe(self, choice: Choice, filled: Filled, has_header: bool) -> None:
        """Say which column became what, and what is missing."""
        kind, rows = self._batch.kind, len(self.articles)
        if kind == "table":
            fields = dict(choice.fields)
            if choice.shorter and "summary" not in fields:
                fields["summary"] = choice.shorter
            read = ", ".join(
                f"{name} from {' or '.join(fields[name])}"
                + " (by its content)" * (name in choice.by_content)
                for name in HEADERS
                if name in fields
            )
            read = f"{counted(rows, 'row')}{'' if has_header else ' and no header'}; {read}"
        elif kind == "download":
            read = f"{counted(rows, 'article')} from {self._batch.database}"
        else:
            read = f"{counted(rows, 'document')}, each one article"
        kept = f"; also kept: {', '.join(filled.kept)}" if filled.kept else ""
        self.notes.insert(0, (logging.INFO, f"{self._label}: {read}{kept}."))
        for note in filled.notes:
            self._warn(note)
        if kind == "download" and (textless := self.articles["text"].null_count()):
            self._warn(f"{counted(textless, 'article')} came without a full text.")
        undated = self.articles["date"].null_count()
        if kind == "table":
            for name in ("text", "date"):
                is_missing = name not in choice.fields and (name == "text" or undated == rows)
                if is_missing and filled.kept:
                    self._warn(
                        f"there is no {name} column. If it is one of {', '.join(filled.kept)[:200]}"
                        f", import again with --{name}-column."
                    )
            if undated == rows and not filled.kept:
                self._warn("there are no dates, so these articles stay off the timeline.")
        elif undated:
            advice = ' If the paths hold dates, read them as with --pattern "{source}_{year}.txt".'
            self._warn(
                f"{counted(undated, 'article')} without a date will stay off the timeline."
                + advice * (kind == "documents")
            )


def _opens_with_data(batch: Batch, chosen: Mapping[str, str]) -> bool:
    headers = batch.table.rows.columns
    is_named = any(column in headers for column in chosen.values())
    is_text = batch.table.quoted is not None and len(batch.files) == 1
    return (
        is_text
        and not is_named
        and sum(map(bool, map(usual_field, headers))) < 2
        and is_data(headers)
    )


def _with_header_as_row(table: Table) -> Table:
    cells = pl.Series(table.rows.columns).str.replace(r" ?\(column \d+\)$", "")
    names = [f"column {number}" for number in range(1, len(cells) + 1)]
    first = pl.DataFrame([cells.to_list()], names, orient="row")
    rows = pl.concat([first, table.rows.rename(dict(zip(table.rows.columns, names, strict=True)))])
    return replace(table, rows=rows, places=["the first row", *table.places])
