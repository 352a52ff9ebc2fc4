"""Tables to standard output; messages and progress to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from newstide import progress
from newstide.errors import NewstideError
from newstide.files.output import Format, printable, write_batches

if TYPE_CHECKING:
    import polars as pl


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
