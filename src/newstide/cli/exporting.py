"""Export tables."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.terminal import (
    OutputFormatOption,
    OutputOption,
    StudyOption,
    print_table,
)
from newstide.files.output import Format

commands = typer.Typer()


@commands.command()
def export(
    table: Annotated[
        str,
        typer.Argument(
            help="articles, excluded, topics, weights, timeline, spikes, best or changes."
        ),
    ],
    study: StudyOption = Path(),
    format: OutputFormatOption = None,
    output: OutputOption = None,
    with_text: Annotated[bool, typer.Option("--with-text", help="Add articles' text.")] = False,
    by: Annotated[str | None, typer.Option(help="Split the timeline by source or section.")] = None,
) -> None:
    """Print one of the study's tables."""
    found = newstide.Study(study).export(table, with_text, by, output=output, format=format)
    if not output:
        print_table(found, format or Format.CSV)
