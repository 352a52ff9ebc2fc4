"""Read a TOML file against a schema, and say on which line it is wrong."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from newstide.decoding import decode
from newstide.errors import NewstideError, refuse_newer

Schema = TypeVar("Schema", bound=BaseModel)
Place = Sequence[str | int]


_SYNTAX_ADVICE = "Text needs straight quotes, and dates look like 2001-09-11."


def read_toml(
    path: Path,
    schema: type[Schema],
    format_version: int | None = None,
    syntax_advice: str = _SYNTAX_ADVICE,
) -> Schema:
    text = decode(path.read_bytes(), path).text.replace("\u00a0", " ")  # as pasted from a page
    text = re.sub("\r\n?", "\n", text)
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise NewstideError(f"{path} is not valid TOML: {error}. {syntax_advice}") from None
    if format_version and isinstance(content.get("format"), int):
        refuse_newer(path, content["format"], format_version)
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        faults = dict.fromkeys(_explain(fault, schema, text, path) for fault in error.errors())
        raise NewstideError("\n".join(faults)) from None


def _explain(fault: ErrorDetails, schema: type[BaseModel], text: str, path: Path) -> str:
    line, key = _locate(fault["loc"], text)
    where = f"{path}, line {line}" if line else str(path)
    if fault["type"] == "missing":
        return f"{where}: `{fault['loc'][-1]}` is missing."
    if fault["type"] != "extra_forbidden":
        return f"{where}: `{key}`: {fault['msg'].removeprefix('Value error, ')}."
    *parents, key = (step for step in fault["loc"] if isinstance(step, str))
    known = list(_keys(schema))
    table: list[str] = []
    for step in parents:  # a name that the user chose, such as a subject's, is no table
        if any(tables == [*table, step] for tables, _ in known):
            table.append(step)
    beside = [name for tables, name in known if tables == table]
    homes = [".".join(tables) for tables, name in known if name == key]
    if homes:
        advice = f"It belongs under [{homes[0]}]." if homes[0] else "It belongs at the top."
        advice += f" This table takes {', '.join(f'`{name}`' for name in beside)}."
    else:
        advice = f"Did you mean `{get_close_matches(key.lower(), beside, 1, cutoff=0)[0]}`?"
    return f"{where}: there is no setting `{key}` here. {advice}"


def _keys(annotation: Any, tables: Sequence[str] = ()) -> Iterator[tuple[list[str], str]]:
    """Every key of a schema, with the tables that it stands in."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield list(tables), field.alias or name
            yield from _keys(field.annotation, [*tables, field.alias or name])
    for argument in get_args(annotation):
        yield from _keys(argument, tables)


def _locate(place: Place, text: str) -> tuple[int, str]:
    """The line and name of the deepest key of `place` that the file spells out."""
    lines = [line.partition("#")[0] for line in text.splitlines()]
    found, name = 0, ""
    for step, following in zip(place, [*place[1:], None], strict=True):
        key = re.escape(str(step))
        pattern = rf"""(?:^|[\[{{,.])\s*["']?{key}["']?\s*[=\].]"""
        hits = [
            number
            for number, line in enumerate(lines, 1)
            if isinstance(step, str) and number >= found and re.search(pattern, line)
        ]
        if hits:
            repeated = isinstance(following, int) and "[[" in lines[hits[0] - 1]
            position = min(int(following or 0), len(hits) - 1) if repeated else 0
            found, name = hits[position], str(step)
    return found, name
