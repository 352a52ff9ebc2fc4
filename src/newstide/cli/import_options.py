"""The options that `import`, `run` and `remove` share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

_FIELDS = ("text", "title", "date", "id", "url", "source", "section", "summary", "tags", "speaker")


class OnConflict(StrEnum):
    STOP = "stop"
    SKIP = "skip"
    REPLACE = "replace"
    KEEP_BOTH = "keep-both"


def _option(name: str, help: str, kind: Any = str | None, default: Any = None) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(help=help)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    on_conflict = _option(
        "on_conflict", "If a known id comes with other content.", OnConflict, OnConflict.STOP
    )
    return with_reading_options(command, on_conflict)


def with_reading_options(
    command: Callable[..., None], *more: inspect.Parameter
) -> Callable[..., None]:
    """Give a command the options, which reach it as the fields of ImportOptions in `**options`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        columns = {field: name for field in _FIELDS if (name := given.pop(f"{field}_column"))}
        if "on_conflict" in given:
            given["on_conflict"] = given["on_conflict"].value
        command(**given, columns=columns)

    *own, _ = inspect.signature(command).parameters.values()
    added = [
        *(_option(f"{field}_column", f"The column that holds the {field}.") for field in _FIELDS),
        _option("encoding", "The files' encoding, if newstide detects it wrongly."),
        _option("pattern", 'Read fields from paths, as in "{source}_{n}_{year}.txt".'),
        _option("date_format", "dmy, mdy, ymd, or a pattern such as %d/%m/%Y."),
        *more,
    ]
    gathered.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    gathered.__annotations__ = {item.name: item.annotation for item in [*own, *added]}
    return gathered
