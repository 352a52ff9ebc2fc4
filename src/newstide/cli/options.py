"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from newstide.errors import NewstideError
from newstide.files.output import Format

StudyOption = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the table.")]
OutputFormatOption = Annotated[
    Format | None, typer.Option("--format", help="By default CSV, or what --output's name ends in.")
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to this file, not standard output.")
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
BrowserOption = Annotated[bool, typer.Option(help="Open the page in a browser.")]


def day_option(name: str, help: str) -> Any:
    return typer.Option(name, metavar="DATE", help=help)


FromOption = Annotated[
    str | None, day_option("--from", "Only articles from this day, month or year on.")
]
ToOption = Annotated[
    str | None, day_option("--to", "Only articles through this day, month or year.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="COLUMN=VALUE", help="Only articles with this value; may be repeated."
    ),
]
ByOption = Annotated[
    str | None, typer.Option("--by", metavar="COLUMN", help="Split by this column's values.")
]


def filter_arguments(
    where: list[str] | None, first: str | None, last: str | None
) -> dict[str, Any]:
    """--where, --from and --to, as the keyword arguments that methods of `Study` take."""
    conditions: dict[str, list[str]] = {}
    for condition in where or []:
        column, equals, value = condition.partition("=")
        if not equals:
            raise NewstideError(f"--where is {condition!r}. Write it as in section=Sport.")
        conditions.setdefault(column.strip().lower(), []).append(value)
    return {"where": conditions, "first": first, "last": last}


def topic_counts(topics: str | None) -> list[int]:
    """Read the value of a --topics option, such as "10,15,20"."""
    counts = [] if topics is None else re.split(r"[\s,;]+", topics.strip(" ,"))
    if not all(map(str.isdecimal, counts)):
        raise NewstideError(f"--topics is {topics!r}. Write whole numbers, as in 10,15,20.")
    return list(map(int, counts))
