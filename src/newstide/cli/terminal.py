"""Tables to standard output; messages and progress to standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newstide import progress
from newstide.errors import NewstideError

if TYPE_CHECKING:
    import polars as pl


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


StudyOption = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the table.")]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to this file, not standard output.")
]


def printable(text: str) -> str:
    """Without the control characters by which a headline could command the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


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


def print_table(
    table: "pl.DataFrame", format: Format = Format.TABLE, output: Path | None = None
) -> None:
    if format is Format.PARQUET and output is None and sys.stdout.isatty():
        raise NewstideError("Parquet is not text. Name a file with --output, or redirect it.")
    content = _render(table, format)
    if output:
        from newstide.stores.files import write_atomically

        write_atomically(output, content)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.flush()


def _render(table: "pl.DataFrame", format: Format) -> bytes:
    import io

    from newstide.files.spreadsheet import to_csv

    if format is Format.PARQUET:
        table.write_parquet(buffer := io.BytesIO())
        return buffer.getvalue()
    if format is Format.JSON:
        return f"{table.write_json()}\n".encode()
    return (to_csv(table) if format is Format.CSV else _aligned(table)).encode()


def _aligned(table: "pl.DataFrame") -> str:
    """One line a row, so that `grep` works."""
    rows = [table.columns, *([_cell(value) for value in row] for row in table.iter_rows())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "".join(f"{line}\n" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return " ".join(printable(text).split())
