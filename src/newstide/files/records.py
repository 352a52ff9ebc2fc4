"""Find the records in a JSON value, and lay their nested fields out as columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from newstide.errors import NewstideError
from newstide.files.headers import is_wrapper, usual_field

MAX_COLUMNS = 2_000
_MAX_DEPTH = 6
_MAIN_KEYS = ("value", "main", "text", "rendered", "$date", "$oid", "name")  # of a nested object
_ENVELOPES = ("response", "docs", "articles", "data", "items", "records", "results", "rows")


def records_in(whole: Any) -> list[Any]:
    """The records, bare or in the envelopes that an API, pandas or an export puts around them."""
    items = whole if isinstance(whole, list) else [whole]
    found = [record for item in items for record in _unwrapped(item, 0)]
    if len(found) == 1 and isinstance(found[0], dict) and not _article_field_count(found):
        # No name is known, so the records are the list that makes up most of the file.
        longest = max(_lists_in(found[0], 0), key=_size, default=[])
        return longest if _is_most_of(longest, found[0]) else found
    return found


def _lists_in(value: Mapping[str, Any], depth: int) -> Iterator[list[Any]]:
    for inner in value.values():
        if isinstance(inner, dict) and depth < _MAX_DEPTH:
            yield from _lists_in(inner, depth + 1)
        elif isinstance(inner, list) and len(inner) > 1 and isinstance(inner[0], dict):
            yield inner


def _size(value: Any) -> int:
    return len(str(value))


def _is_most_of(records: list[Any], whole: Any) -> bool:
    return bool(records) and 2 * _size(records) > _size(whole)


def _unwrapped(value: Any, depth: int) -> list[Any]:
    if depth > _MAX_DEPTH or not isinstance(value, dict | list):
        return [value]
    if isinstance(value, list):
        if not any(isinstance(item, dict) for item in value) and not depth:
            return [value]
        return [record for item in value for record in _unwrapped(item, depth + 1)]
    own = _fields_of(value)
    if "text" in own and len(own) > 1:
        return [value]
    if rows := _pandas_rows(value):
        return rows
    for key in _ENVELOPES:
        if isinstance(value.get(key), dict | list):
            inner = _unwrapped(value[key], depth + 1)
            if not own - {"id"} or _article_field_count(inner) > len(own):
                return inner
    if "text" in own or ("title" in own and own & {"date", "url"}):
        return [value]
    # Records may be keyed by their ids, or listed under each query or day.
    parts = {k: _unwrapped(v, depth + 1) for k, v in value.items() if isinstance(v, dict | list)}
    parts = {key: part for key, part in parts.items() if _article_field_count(part[:20]) and part}
    found = [record for part in parts.values() for record in part]
    # An article's pictures and links have addresses too.
    is_articles = any(_fields_of(r) & {"title", "text"} for r in found[:20] if isinstance(r, dict))
    if not is_articles or any(isinstance(v, str) and len(v) > 500 for v in value.values()):
        return [value]
    best = max(parts.values(), key=_article_field_count)
    shape = _fields_of(next(record for record in best if isinstance(record, dict)))
    alike = [key for key, part in parts.items() if _is_alike(part, shape)]
    if len(alike) > 1 and not own and not any(map(_names_a_part, alike)):
        return [_keyed(record, key) for key in alike for record in parts[key]]
    is_listed = not any(best[0] is part for part in value.values())
    is_richer = len(shape) > len(own) and not any(usual_field(key) for key in alike if own)
    return best if is_listed and is_richer else [value]


def _names_a_part(key: str) -> bool:
    return bool(usual_field(key)) or is_wrapper(key)


def _keyed(record: Any, key: str) -> Any:
    return {"key": key} | record if isinstance(record, dict) else record


def _is_alike(records: Sequence[Any], shape: set[str]) -> bool:
    return any(isinstance(r, dict) and 2 * len(_fields_of(r) & shape) > len(shape) for r in records)


def _fields_of(record: Mapping[str, Any], prefix: str = "") -> set[str]:
    """The fields of an article that a record holds, directly or one level down."""
    found = set()
    for key, value in record.items():
        usual = usual_field(prefix + key)
        if isinstance(value, dict):
            if not prefix and key not in _ENVELOPES:
                found |= _fields_of(value, f"{key}.")
            has_main = any(main in value for main in _MAIN_KEYS)
            if usual and has_main and (usual[0] == "text" or not is_wrapper(key)):
                found.add(usual[0])
        elif usual and value and not isinstance(value, list):
            found.add(usual[0])
    return found


def _article_field_count(records: Sequence[Any]) -> int:
    fields = (_fields_of(record) for record in records if isinstance(record, dict))
    return sum(len(found) for found in fields if found & {"text", "title", "summary", "url"})


def _pandas_rows(value: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Read a table that is stored by column, as `to_json` does by default, or "split"."""
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        return []
    columns = list(value.values())
    if not any(usual_field(key) and key not in _ENVELOPES for key in value):
        return []
    if all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        if any(key in _MAIN_KEYS or usual_field(key) for key in columns[0]):
            return []
        return [{name: column[row] for name, column in value.items()} for row in columns[0]]
    if len(columns) > 1 and all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def columns_of_records(records: Sequence[Mapping[str, Any]]) -> dict[str, pl.Series]:
    """Each key is a column, and so is each path into a nested object, such as `fields.byline`."""
    names = dict.fromkeys(name for record in records for name in record)
    if len(names) > MAX_COLUMNS:
        raise NewstideError(f"The records have more than the limit of {MAX_COLUMNS:,} fields.")
    columns: dict[str, pl.Series] = {}
    for name in names:
        for path, column in nested_columns(name, [record.get(name) for record in records]):
            if path == name or (path not in names and len(columns) < MAX_COLUMNS):
                columns[cell_text(path) or ""] = column
    return columns


def nested_columns(
    name: str, values: Sequence[Any], depth: int = 0
) -> Iterator[tuple[str, pl.Series]]:
    yield name, column_of_values(values)
    keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    # An object with very many keys, such as a count of each word, is one value.
    if depth < _MAX_DEPTH and len(keys) <= 100:
        for key in keys:
            inner = [value.get(key) if isinstance(value, dict) else None for value in values]
            yield from nested_columns(f"{name}.{key}", inner, depth + 1)


def column_of_values(values: Sequence[Any]) -> pl.Series:
    """Returns a column of text, or of lists of text if any value is a list."""
    if not any(isinstance(value, list) for value in values):
        return pl.Series([cell_text(value) for value in values], dtype=pl.String)
    lists = (value if isinstance(value, list) else [value] for value in values)
    return column_of_lists([list(filter(None, map(cell_text, items))) for items in lists])


def column_of_lists(lists: Sequence[Sequence[str] | None]) -> pl.Series:
    """An empty list is null. Polars decodes JSON far faster than it converts Python's lists."""
    cells = [json.dumps(items) if items else None for items in lists]
    return pl.Series(cells, dtype=pl.String).str.json_decode(pl.List(pl.String))


def cell_text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case str():  # JSON can spell half of a surrogate pair, which UTF-8 cannot
            return value if value.isascii() else value.encode(errors="replace").decode()
        case float() if value != value:
            return None
        case float() if value.is_integer():
            return str(int(value))
        case dict() if key := next((key for key in _MAIN_KEYS if key in value), None):
            return cell_text(value[key])
        case dict() | list():
            return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)
