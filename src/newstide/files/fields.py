"""Fill an article's fields from a table's chosen columns, and keep its other columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from newstide.extraction.notices import closing_of, repeated_closings, without_closing
from newstide.extraction.tags import without_markup
from newstide.files.cells import (
    as_text,
    composed,
    openings,
    tags_in,
    with_lists_joined,
    without_escapes,
)
from newstide.files.columns import Choice, date_parts
from newstide.files.plurals import counted
from newstide.files.proxies import without_proxy
from newstide.stores import extra

_LARGE_COLUMN = 100 * 2**20  # bytes; every command loads the other columns of all articles
_PROSE = ("title", "text", "summary")
# What newstide's own exports and backups derive from the fields.
_DERIVED = {"words", "text_kind", "date_precision", "queries", "origin", "precision", "digest"}


@dataclass
class Filled:
    fields: pl.DataFrame  # all but the date
    kept: list[str] = field(default_factory=list)  # the columns in `extra`
    notes: list[str] = field(default_factory=list)


def fill_fields(columns: Mapping[str, pl.Series], choice: Choice, is_table: bool) -> Filled:
    """`is_table` is False for downloads and documents, whose cells no program has printed."""
    rows = len(next(iter(columns.values())))

    def read(name: str, column: str) -> pl.Series:
        if name == "tags":
            return tags_in(columns[column])
        between = "\n\n" if name == "text" else "; "
        to_text = with_lists_joined if is_table and name != "id" else as_text
        text = to_text(columns[column], between)
        if name in ("id", "url"):
            return text if name == "id" else without_proxy(text)
        return composed(without_markup(without_escapes(text) if is_table else text))

    blank = pl.repeat(None, rows, dtype=pl.String, eager=True)
    fields = dict.fromkeys(_PROSE, blank)
    for name, own in choice.fields.items():
        if name != "date":
            fields[name] = pl.select(pl.coalesce(read(name, column) for column in own)).to_series()
    frame = pl.DataFrame(fields)
    # A second text column that says something else, such as a translation, is no mere stand-in.
    rivals = {
        column
        for column in choice.fields.get("text", [])[1:]
        if (_letters(read("text", column)) != _letters(frame["text"])).any()
    }
    for column in choice.shorter:
        frame = _with_shorter(frame, read("text", column))
    frame, cut = _with_cut_texts_as_abstracts(frame)
    filled = Filled(frame.with_columns(pl.col("title").str.replace_all(r"\s*\n\n\s*", " ")))
    if cut:
        filled.notes.append(
            f"a text that was cut short is kept as an abstract ({counted(cut, 'article')})."
        )
    _keep_the_rest(filled, columns, choice, rivals)
    return filled


def _letters(text: pl.Series) -> pl.Series:
    return text.str.replace_all(r"\s+", "")


def _with_shorter(frame: pl.DataFrame, shorter: pl.Series) -> pl.DataFrame:
    """A column of teasers gives the abstract, and the text where it has the only whole one."""
    size, own = pl.lit(shorter).str.len_chars(), pl.col("text").str.len_chars()
    is_text = (size > 2 * own.fill_null(0)) & (size > own.median() / 2)
    return frame.with_columns(
        text=pl.when(is_text).then(shorter).otherwise("text"),
        summary=pl.coalesce("summary", pl.when(~is_text).then(shorter)),
    )


def _with_cut_texts_as_abstracts(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    cut, trimmed = openings(frame["text"]), openings(frame["summary"])
    text = pl.col("text")
    outlet = pl.col("source") if "source" in frame.columns else pl.lit("")
    endings = frame.select(outlet=outlet, size=text.str.len_chars(), closing=closing_of(text))
    if (repeats := repeated_closings(endings)).any():
        bare = pl.when(repeats).then(without_closing(text))
        cut = frame.select(pl.coalesce(cut, bare)).to_series()
    # Abstracts often trail off, and then they have no notice to lose.
    has_notice = trimmed.is_not_null() & ~frame["summary"].str.contains(r"(?:…|\.\.\.)$")
    summary = trimmed.zip_with(has_notice.fill_null(False), frame["summary"]).replace("", None)
    if rows := cut.is_not_null().arg_true().to_list():
        both = [_joined(given, text) for given, text in zip(summary[rows], cut[rows], strict=True)]
        summary = summary.clone().scatter(rows, pl.Series(both, dtype=pl.String))
    whole = pl.when(pl.lit(cut).is_null()).then("text")
    return frame.with_columns(text=whole, summary=summary), len(rows)


def _joined(summary: str | None, opening: str) -> str | None:
    """Keep both, unless one is the beginning of the other."""
    if not summary or not opening.strip("…"):
        return summary or (opening if opening.strip("…") else None)
    shorter, longer = sorted([summary, opening], key=len)
    return longer if shorter.rstrip(".… ")[:60] in longer else f"{summary}\n\n{opening}"


def _keep_the_rest(
    filled: Filled, columns: Mapping[str, pl.Series], choice: Choice, rivals: set[str]
) -> None:
    taken = (choice.taken - rivals) | (
        _DERIVED if columns.keys() & {"text_kind", "digest"} else set()
    )
    if "date" in choice.fields:
        taken |= set(date_parts(columns, choice.fields["date"][0]))
    if "summary" not in choice.fields:
        taken |= set(choice.shorter[:1])
    kept = []
    for name, column in columns.items():
        if name in taken or not (text := with_lists_joined(column)).count():
            continue
        # An object's own column repeats its main value, such as `source.name`.
        twins = [name.rpartition(".")[0], *(path for path in taken if path.startswith(f"{name}."))]
        is_repeat = any(text.equals(as_text(columns[twin])) for twin in twins if twin in columns)
        if not is_repeat and not _is_row_numbers(text):
            kept.append(composed(text).alias(name))
    filled.kept = [column.name for column in kept]
    packed = extra.pack(pl.DataFrame(kept), len(filled.fields))
    filled.fields = filled.fields.with_columns(extra=packed)
    filled.notes += [
        f"the column {column.name} holds {size >> 20:,} MiB, which every command will load. If you "
        "do not need it, start a study from a file without it."
        for column in kept
        if (size := int(column.str.len_bytes().cast(pl.Int64).sum())) > _LARGE_COLUMN
    ]


def _is_row_numbers(column: pl.Series) -> bool:
    """R and pandas write them in a first column that has no name."""
    is_unnamed = re.fullmatch(r"\(column 1\)|Unnamed: 0|\.\.\.1|__index_level_0__", column.name)
    return bool(is_unnamed) and column.str.contains(r"^\d+(?:\.0)?$").all()
