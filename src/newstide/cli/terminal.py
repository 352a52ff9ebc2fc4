"""Tables to standard output; messages and progress to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from newstide import progress
from newstide.errors import NewstideError
from newstide.files.output import Format, printable, write_batches

if TYPE_CHECKING:
    import polars as pl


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


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Note: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        say(prefix + record.getMessage())


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress as bar
    from rich.console import Console

    columns = bar.SpinnerColumn(finished_text="✓"), "{task.description:<11}", bar.BarColumn()
    console = Console(file=sys.stderr)
    with bar.Progress(
        *columns, bar.TimeElapsedColumn(), console=console, redirect_stdout=False
    ) as bars:
        rows = {"starting": bars.add_task("starting", total=None)}

        def show(stage: str, done: float, total: float | None) -> None:
            if stage not in rows:
                bars.update(rows["starting"], completed=1, total=1)
                rows[stage] = bars.add_task(stage, total=None)
            bars.update(rows[stage], completed=done, total=total)

        with progress.listening(show):
            yield
        for row in rows.values():
            bars.update(row, completed=1, total=1)


def print_table(table: "pl.DataFrame", format: Format = Format.TABLE) -> None:
    with standard_output(format) as file:
        write_batches([table], format, file)


@contextmanager
def standard_output(format: Format) -> Iterator[BinaryIO]:
    if format in (Format.PARQUET, Format.XLSX) and sys.stdout.isatty():
        raise NewstideError(f"A .{format} file is not text. Name it with --output, or redirect it.")
    sys.stdout.flush()
    yield sys.stdout.buffer
    sys.stdout.flush()


def say_built(page: Path | str | None) -> None:
    if page:
        say(f"The site is at {page}")
