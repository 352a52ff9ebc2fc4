"""Fit, and look at the topics."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption
from newstide.cli.starting import defer_numpy_extras
from newstide.cli.terminal import print_table, progress_bars, say, say_built
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def fit(
    study: StudyOption = Path(),
    restore: Annotated[bool, typer.Option("--restore", help="Go back to the last model.")] = False,
    extend: Annotated[
        int | None,
        typer.Option(metavar="N", help="Keep every topic, and add N for what they explain poorly."),
    ] = None,
) -> None:
    """Fit the topics again, and carry their names across."""
    with progress_bars():
        page = newstide.Study(study).fit(restore, extend)
    say_built(page)


@commands.command()
def classify(
    text: Annotated[str, typer.Argument(help="Any text, or - for standard input.")],
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Show a text's top three topics."""
    defer_numpy_extras()
    found = newstide.Study(study).classify(sys.stdin.read() if text == "-" else text)
    if found.is_empty():
        say("The text has no topic: none of its words is a term of a kept topic.")
    print_table(found, format)
