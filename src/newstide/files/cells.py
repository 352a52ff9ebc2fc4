"""Read cells as R, pandas and scrapers fill them: with marks for nothing, lists and objects."""

import ast
import html
import json
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from newstide.extraction.notices import may_be_cut, opening_of
from newstide.files.records import cell_text, column_of_lists, column_of_values, nested_columns
from newstide.files.tables import Table

_MISSING = [
    *("", "NA", "NaN", "nan", "None", "NULL", "null", "N/A", "#N/A", "NaT", "<NA>", "\\N"),
    *("[]", "{}", "character(0)", "list()", "[Removed]"),
]
_PLAIN = {"\r\n?": "\n", r"[\x00\u{a0}]": " "}
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4,8})>|_x00[01][0-9A-Fa-f]_")
_ITEM = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
# As JSON, Python, NumPy or R prints it.
_LIST_OF_TEXTS = re.compile(rf"(?:[\[({{]|c\(|list\()\s*+(?:{_ITEM}[,\s]*+)++[\])}}]", re.DOTALL)
_MAY_BE_LIST = r"""^(?:[\[({]|c\(|list\()\s*["'{]"""
_NAME_KEYS = ("name", "value", "webTitle", "title", "label", "term", "tag", "text", "display_name")
_ROUND_LENGTHS = (100, 140, 150, 200, 250, 255, 256, 260, 280, 300, 400, 500, 512, 1000, 1024)


def as_text(column: pl.Series, between: str = "; ") -> pl.Series:
    """A column as trimmed text, with null for an empty cell. `between` joins a list's items."""
    if column.dtype.is_nested() and column.dtype != pl.List(pl.String):
        column = column_of_values(column.to_list()).alias(column.name)
    if column.dtype == pl.List(pl.String):
        column = column.list.join(between)
    elif column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif column.dtype == pl.Binary:
        texts = [(cell and cell.decode(errors="replace")) or None for cell in column]
        column = pl.Series(column.name, texts, pl.String)
    elif column.dtype in (pl.Duration, pl.Object):
        column = column_of_values(column.to_list()).alias(column.name)
    text = column.cast(pl.String)
    for found, plain in _PLAIN.items():
        if text.str.contains(found).any():  # the search is far cheaper than the copy
            text = text.str.replace_all(found, plain)
    text = _stripped(text)
    return _null_where(text, text == "")


def _stripped(text: pl.Series) -> pl.Series:
    """As `strip_chars`, but where few cells need it, the others are not copied."""
    rows = (text.str.contains(r"^\s") | text.str.contains(r"\s$")).arg_true()
    if len(rows) > len(text) / 8:  # the copies would lie in memory beside the originals
        return text.str.strip_chars()
    return text.clone().scatter(rows, text[rows].str.strip_chars()) if len(rows) else text


def tidy_columns(table: Table) -> dict[str, pl.Series]:
    """Each column with null for the marks of nothing, and a column for each path into an object."""
    columns: dict[str, pl.Series] = {}
    for column in table.rows:
        if column.dtype.is_nested() and column.dtype != pl.List(pl.String):
            parts = dict(nested_columns(column.name, column.to_list()))
        elif column.dtype == pl.String:
            parts = _with_objects_unpacked(column)
        else:
            parts = {column.name: column}
        for name, part in parts.items():
            if name == column.name or name not in table.rows.columns:
                columns[name] = _without_marks(part.alias(name), table)
    for name, column in columns.items():
        # An object with no main value is all in its paths.
        if column.dtype == pl.String and any(other.startswith(f"{name}.") for other in columns):
            columns[name] = _null_where(column, column.str.starts_with("{"))
    return columns


def _without_marks(column: pl.Series, table: Table) -> pl.Series:
    if column.dtype != pl.String:
        return column
    bare = _stripped(column)
    missing = bare.is_in(_MISSING)
    if table.quoted is None:  # in a column of codes, "NA" is Namibia or North America
        is_codes = bare.str.contains("^[A-Z]{2}$")
        if is_codes.all() and bare.drop_nulls().n_unique() > 1:
            return column
    elif words := [place for place, name in table.quoted if name == column.name]:
        missing &= ~pl.Series(table.places).is_in(words)
    return _null_where(column, missing)


def _null_where(column: pl.Series, condition: pl.Series) -> pl.Series:
    rows = condition.arg_true()
    return column.clone().scatter(rows, None) if len(rows) else column


def _with_objects_unpacked(column: pl.Series) -> dict[str, pl.Series]:
    rows = column.str.contains(r"""^\s*\{\s*u?["']""").arg_true()
    printed = zip(rows, (_literal(cell.strip()) for cell in column[rows]), strict=True)
    if not (objects := {row: value for row, value in printed if isinstance(value, dict)}):
        return {column.name: column}
    values = [objects.get(row, cell) for row, cell in enumerate(column)]
    return dict(nested_columns(column.name, values))


def _literal(cell: str) -> Any:
    """The value that JSON or Python printed, or None. Nothing is evaluated."""
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # of a backslash that escapes nothing
            return _value_of(ast.parse(cell, mode="eval").body) if len(cell) < 10**6 else None
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return None


def _value_of(node: ast.expr | None) -> Any:
    """Unlike `ast.literal_eval`, this takes pandas's `nan` and `Timestamp('2020-01-06')`."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.Constant(value=bytes() as data):
            return data.decode(errors="replace")
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_value_of(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value_of(k)): _value_of(v) for k, v in zip(keys, values, strict=True)}
        case ast.Name(id="nan" | "NaT"):
            return None
        case ast.Call(args=[first]):
            return _value_of(first)
        case ast.Call():
            return ast.unparse(node)
    raise ValueError("not a literal")


def list_in(cell: str) -> list[str] | None:
    """The items of a cell that is a printed list of texts or objects. Otherwise None."""
    if _LIST_OF_TEXTS.fullmatch(cell):
        quoted = re.findall(_ITEM, cell, re.DOTALL)
        items = [(_literal(item) if "\\" in item else None) or item[1:-1] for item in quoted]
    elif not (cell.startswith("[") and isinstance(items := _literal(cell), list)):
        return None
    return [name for item in items if (name := _name_of(item))]


def _name_of(item: Any) -> str | None:
    if isinstance(item, dict):
        item = next((item[key] for key in _NAME_KEYS if item.get(key)), item)
    return (cell_text(item) or "").strip() or None


def composed(text: pl.Series) -> pl.Series:
    """A Mac may write "é" as two characters, which would make one outlet two."""
    # In UTF-8 the combining marks open with these bytes, which are found faster than a pattern.
    raw = text.cast(pl.Binary).bin
    has_mark = raw.contains(b"\xcc") | raw.contains(b"\xcd") | raw.contains(b"\xe3\x82")
    return _changed(text, has_mark, partial(unicodedata.normalize, "NFC"))


def without_escapes(text: pl.Series) -> pl.Series:
    """Read Python's b'...', R's <U+2019>, and the _x000D_ that pandas takes from Excel."""
    text = _changed(text, text.str.contains(r"""^b["']"""), _from_bytes)
    escaped = text.str.contains(_ESCAPE.pattern)
    return _changed(text, escaped, lambda cell: _ESCAPE.sub(_character, cell).strip())


def _from_bytes(cell: str) -> str:
    value = _literal(cell)
    return value.strip() if isinstance(value, str) else cell


def _character(escape: re.Match[str]) -> str:
    return html.unescape(f"&#x{escape[1]};") if escape[1] else " "


def with_lists_joined(column: pl.Series, between: str = "; ") -> pl.Series:
    """As `as_text`, but a list that was printed into a cell is read as one."""
    if column.dtype == pl.List(pl.String):
        column = _named_items(column)
    text = as_text(column, between)
    listed = text.str.contains(_MAY_BE_LIST)
    return _changed(text, listed, lambda cell: between.join(list_in(cell) or [cell]))


def _named_items(lists: pl.Series) -> pl.Series:
    if not lists.explode().str.starts_with("{").any():
        return lists
    named = [
        [
            _name_of((item.startswith("{") and _literal(item)) or item) or ""
            for item in items
            if item
        ]
        for items in (cell or [] for cell in lists.to_list())
    ]
    return column_of_lists(named).alias(lists.name)


def _changed(column: pl.Series, chosen: pl.Series, change: Callable[[str], str]) -> pl.Series:
    if not len(rows := chosen.arg_true()):
        return column
    return column.clone().scatter(rows, pl.Series([change(cell) for cell in column[rows]]))


def tags_in(column: pl.Series) -> pl.Series:
    """Read tags from "a; b", "a, b", "[a, b]" or a printed list."""
    if column.dtype == pl.List(pl.String):
        return _named_items(column)
    return column_of_lists([cell and _tags(cell) for cell in as_text(column)])


def _tags(cell: str) -> list[str]:
    if re.match(_MAY_BE_LIST, cell) and (items := list_in(cell)) is not None:
        return items
    if cell.startswith("[") and cell.endswith("]"):
        return [tag for part in split_tags(cell[1:-1]) if (tag := part.strip("\"'"))]
    return split_tags(cell)


def split_tags(cell: str) -> list[str]:
    parts = re.split("[;|]" if re.search("[;|]", cell) else ",", cell)
    return [tag for part in parts if (tag := part.strip())]


def openings(texts: pl.Series) -> pl.Series:
    """What there is of each text that was cut short, without its notice. Null for a whole text."""
    sizes = texts.str.len_chars()
    rows = may_be_cut(texts).arg_true()
    found = {
        row: opening
        for row, text in zip(rows, texts[rows], strict=True)
        if (opening := opening_of(text))
    }
    # A whole text may trail off. It was cut if many are, or if it is far shorter than the rest.
    if len(found) < texts.count() / 5:
        usual = float(sizes.cast(pl.Float64).median() or 0)  # type: ignore[arg-type]
        found = {row: o for row, o in found.items() if o.is_sure or sizes[row] < usual / 3}
    cut = pl.Series(texts.name, [None] * len(texts), pl.String)
    if found:
        cut.scatter(list(found), pl.Series([opening.text for opening in found.values()]))
    longest = sizes.max()
    if isinstance(longest, int) and longest in _ROUND_LENGTHS:  # as in a database's field
        at_limit = (sizes >= longest - 1) & ~texts.str.contains(r"""[.!?"”]$""")
        if texts.filter(at_limit).n_unique() >= max(3, texts.count() / 3):
            cut = cut.zip_with(cut.is_not_null() | ~at_limit.fill_null(False), texts + "…")
    return cut
